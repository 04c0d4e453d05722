/* The floor: the best of the driver's copy and of a plain kernel in several shapes. Its launches
 * never overlap, since targets are scaled by it. */
#include "floor.h"

#include <math.h>

#include "bench.h"

#ifdef PTX_PATH
__asm__(".pushsection .rodata\n.globl floor_ptx\n.hidden floor_ptx\n"
        "floor_ptx: .incbin \"" PTX_PATH "\"\n.byte 0\n.popsection");
extern const char floor_ptx[];
#else
static const char floor_ptx[] = "";
#endif

static const visum_module floor_module = {"bench_floor", floor_ptx};

typedef struct copying {
    visum_stream *stream;
    visum_image pairs; /* a source row and a destination row for each slot */
    int32_t loads;     /* 0 for the driver's copy */
} copying;

static void copy_pair(const void *context, int64_t index)
{
    const copying *copy = context;
    const int64_t slot = index % copy->pairs.batch;
    const floor_args args = {visum_element_at(&copy->pairs, slot, 0, 0, 0),
                             visum_element_at(&copy->pairs, slot, 1, 0, 0),
                             visum_row_bytes(&copy->pairs), copy->loads};
    visum_call call;
    visum_call_begin(&call, copy->stream, "floor");
    if (copy->loads) {
        const int64_t blocks = visum_div_up(args.size / 16, (int64_t)copy->loads * FLOOR_THREADS);
        cu_function kernel = NULL;
        require(visum_module_find_kernel(&kernel, &copy->stream->device.context->modules, call.gpu,
                                         &floor_module, "bench_floor"));
        require(VISUM_CU(cuLaunchKernel, kernel, (unsigned)blocks, 1, 1, FLOOR_THREADS, 1, 1, 0,
                         visum_stream_native(copy->stream), (void *[]){(void *)&args}, NULL));
    } else {
        require(VISUM_CU(cuMemcpyAsync, visum_cu_pointer(args.dst), visum_cu_pointer(args.src),
                         (size_t)args.size, visum_stream_native(copy->stream)));
    }
    require(visum_call_end(&call));
}

double time_floor(visum_stream *stream, int64_t bytes, const method *how)
{
    static const double pattern[16] = {3, 141, 59, 26, 53, 58, 97, 93, 238, 46, 26, 43, 38, 32, 79};
    copying copy = {stream};
    require(visum_image_alloc(&copy.pairs, visum_stream_allocator(stream), VISUM_U8,
                              visum_div_up(bytes, 32), 2, 16, rotation_count(how, bytes)));
    require(visum_fill(stream, &copy.pairs, pattern, VISUM_COUNT(pattern)));
    double best = INFINITY;
    for (; copy.loads <= FLOOR_MAX_LOADS; copy.loads = visum_max32(2 * copy.loads, 1))
        best = fmin(best, time_replays(stream, (job){copy_pair, &copy, copy.pairs.batch}, how));
    require(visum_image_free(&copy.pairs));
    return best;
}
