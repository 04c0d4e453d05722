#include "cuda/device.h"
#include "ops/color/lab.h"

VISUM_KERNEL(lab_table, lab_table_args, LAB_THREADS, 1)
{
    args.table[visum_global_thread()] = lab_table_entry((int32_t)visum_global_thread());
}
