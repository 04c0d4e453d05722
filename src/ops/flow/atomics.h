/* For steps whose threads meet, on either device. */
#ifndef VISUM_OPS_FLOW_ATOMICS_H
#define VISUM_OPS_FLOW_ATOMICS_H

#include "core/portable.h"

/* Returns the old value. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
VISUM_INLINE uint32_t count_one(uint32_t *counter)
{
#ifdef VISUM_CUDA_DEVICE_H
    return visum_atomic_add32(counter, 1);
#else
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
VISUM_INLINE void raise_to(uint64_t *greatest, uint64_t value)
{
#ifdef VISUM_CUDA_DEVICE_H
    visum_atomic_max64(greatest, value);
#else
    uint64_t old = __atomic_load_n(greatest, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(greatest, &old, value, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

#endif
