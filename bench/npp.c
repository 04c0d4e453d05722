/* Running NPP, and its statistics and copies. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "npp.h"

/* How far a peer's floats may be from ours, as a fraction of the input's largest magnitude. */
#define PEER_TOLERANCE 1e-5

enum { OLDEST_NPP = 11, NEWEST_NPP = 14 };

static void *open_library(const char *name)
{
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
    void *library = NULL;
    for (int i = 0; i < VISUM_COUNT(folders); i++)
        for (int release = NEWEST_NPP; release >= OLDEST_NPP && !library; release--) {
            char path[128];
            snprintf(path, sizeof path, "%slib%s.so.%d", folders[i], name, release);
            library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
        }
    return library;
}

npp_function find_function(const npp_run *run, void *library, const char *stem, const char *layout)
{
    const char *type = visum_type_name(run->ring->work->spec.type);
    char name[128];
    snprintf(name, sizeof name, "%s_%s%c_%s_Ctx", stem, type + 1, type[0], layout);
    npp_function function = NULL;
    *(void **)&function = dlsym(library, name);
    return function;
}

static bool allocate_buffer(npp_run *run, npp_function find_size)
{
    size_t size = 0; /* older releases write only an int */
    if (!find_size ||
        ((int (*)(npp_size, size_t *, npp_context))find_size)(run->size, &size, run->context) < 0)
        return false;
    require(visum_image_alloc(&run->buffer, visum_stream_allocator(run->ring->stream), VISUM_U8,
                              (int64_t)size + 1, 1, 1, 1));
    return true;
}

static bool prepare_mean_stddev(npp_run *run, void *library)
{
    const visum_bench_case *spec = &run->ring->work->spec;
    if (spec->channels != 1 && (spec->channels != 3 || spec->masked))
        return false;
    const char *layout = spec->channels == 3 ? "C3CR" : spec->masked ? "C1MR" : "C1R";
    run->function = find_function(run, library, "nppiMean_StdDev", layout);
    return run->function &&
           allocate_buffer(run,
                           find_function(run, library, "nppiMeanStdDevGetBufferHostSize", layout));
}

static int call_mean_stddev(const npp_run *run, const operands *slot)
{
    typedef int gray(void *, int, npp_size, void *, double *, double *, npp_context);
    typedef int masked(void *, int, void *, int, npp_size, void *, double *, double *, npp_context);
    typedef int channel(void *, int, npp_size, int, void *, double *, double *, npp_context);
    const visum_image *src = &slot->inputs[0], *mask = &slot->inputs[1];
    const int step = (int)src->row_stride;
    double *mean = slot->outputs[0].data, *stddev = slot->outputs[1].data;
    if (mask->data)
        return ((masked *)run->function)(src->data, step, mask->data, (int)mask->row_stride,
                                         run->size, run->buffer.data, mean, stddev, run->context);
    if (src->channels == 1)
        return ((gray *)run->function)(src->data, step, run->size, run->buffer.data, mean, stddev,
                                       run->context);
    int status = 0;
    for (int c = 0; c < src->channels && status >= 0; c++)
        status = ((channel *)run->function)(src->data, step, run->size, c + 1, run->buffer.data,
                                            mean + c, stddev + c, run->context);
    return status;
}

bool find_for_channels(npp_run *run, void *library, const char *stem)
{
    const int64_t channels = run->ring->work->spec.channels;
    run->function = find_function(run, library, stem, channels == 1 ? "C1R" : "C3R");
    return run->function && (channels == 1 || channels == 3);
}

static bool prepare_transpose(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiTranspose");
}

static int call_transpose(const npp_run *run, const operands *slot)
{
    typedef int transpose(void *, int, void *, int, npp_size, npp_context);
    const visum_image *src = slot->inputs, *dst = slot->outputs;
    return ((transpose *)run->function)(src->data, (int)src->row_stride, dst->data,
                                        (int)dst->row_stride, run->size, run->context);
}

static bool prepare_flip(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiMirror");
}

static int call_flip(const npp_run *run, const operands *slot)
{
    typedef int mirror(void *, int, void *, int, npp_size, int, npp_context);
    static const int axes[] = {1, 0, 2}; /* NPP names the axis, not the direction */
    const visum_flip_options *options = (const void *)&run->ring->work->options.options;
    const visum_image *src = slot->inputs, *dst = slot->outputs;
    return ((mirror *)run->function)(src->data, (int)src->row_stride, dst->data,
                                     (int)dst->row_stride, run->size, axes[options->direction],
                                     run->context);
}

static bool prepare_split(npp_run *run, void *library)
{
    run->function = find_function(run, library, "nppiCopy", "C3P3R");
    return run->function;
}

static int call_split(const npp_run *run, const operands *slot)
{
    typedef int split(void *, int, void **, int, npp_size, npp_context);
    const visum_image *src = slot->inputs, *dsts = slot->outputs;
    void *planes[] = {dsts[0].data, dsts[1].data, dsts[2].data};
    return ((split *)run->function)(src->data, (int)src->row_stride, planes, (int)dsts->row_stride,
                                    run->size, run->context);
}

static bool prepare_merge(npp_run *run, void *library)
{
    run->function = find_function(run, library, "nppiCopy", "P3C3R");
    return run->function && run->ring->work->spec.channels == 1;
}

static int call_merge(const npp_run *run, const operands *slot)
{
    typedef int merge(void **, int, void *, int, npp_size, npp_context);
    const visum_image *srcs = slot->inputs, *dst = slot->outputs;
    void *planes[] = {srcs[0].data, srcs[1].data, srcs[2].data};
    return ((merge *)run->function)(planes, (int)srcs->row_stride, dst->data, (int)dst->row_stride,
                                    run->size, run->context);
}

/* For the reductions of an image with no mask and no other. */
static bool prepare_reduction(npp_run *run, void *library, const char *stem,
                              const char *buffer_stem)
{
    const visum_bench_case *spec = &run->ring->work->spec;
    const char *layout = spec->channels == 3 ? "C3R" : "C1R";
    if (spec->masked || spec->paired || (spec->channels != 1 && spec->channels != 3))
        return false;
    run->function = find_function(run, library, stem, layout);
    return run->function && allocate_buffer(run, find_function(run, library, buffer_stem, layout));
}

static bool prepare_min_max(npp_run *run, void *library)
{
    return prepare_reduction(run, library, "nppiMinMaxIndx", "nppiMinMaxIndxGetBufferHostSize");
}

static int call_min_max(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, npp_size, void *, void *, void *, void *, void *,
                         npp_context);
    const visum_image *src = &slot->inputs[0], *out = slot->outputs;
    return ((function *)run->function)(src->data, (int)src->row_stride, run->size, out[0].data,
                                       out[1].data, out[2].data, out[3].data, run->buffer.data,
                                       run->context);
}

static visum_type min_max_type(const npp_run *run, int index)
{
    return index < 2 ? run->ring->work->spec.type : VISUM_S32;
}

static bool prepare_sum(npp_run *run, void *library)
{
    return prepare_reduction(run, library, "nppiSum", "nppiSumGetBufferHostSize");
}

static int call_sum(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, npp_size, void *, double *, npp_context);
    const visum_image *src = &slot->inputs[0];
    return ((function *)run->function)(src->data, (int)src->row_stride, run->size, run->buffer.data,
                                       slot->outputs[0].data, run->context);
}

static visum_type always_f64(const npp_run *run, int index)
{
    (void)run, (void)index;
    return VISUM_F64;
}

static visum_type always_s32(const npp_run *run, int index)
{
    (void)run, (void)index;
    return VISUM_S32;
}

static bool prepare_count_nonzero(npp_run *run, void *library)
{
    const visum_bench_case *spec = &run->ring->work->spec;
    return spec->type == VISUM_U8 && spec->channels == 1 &&
           prepare_reduction(run, library, "nppiCountInRange", "nppiCountInRangeGetBufferHostSize");
}

static int call_count_nonzero(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, npp_size, int *, uint8_t, uint8_t, void *, npp_context);
    const visum_image *src = &slot->inputs[0];
    return ((function *)run->function)(src->data, (int)src->row_stride, run->size,
                                       slot->outputs[0].data, 1, 255, run->buffer.data,
                                       run->context);
}

/* For the default bins, which are 256 and span the type. */
static bool prepare_histogram(npp_run *run, void *library)
{
    typedef int sizer(npp_size, int, size_t *, npp_context);
    const visum_bench_case *spec = &run->ring->work->spec;
    const npp_function find_size =
        find_function(run, library, "nppiHistogramEvenGetBufferSize", "C1R");
    size_t size = 0;
    if (spec->options || spec->masked || spec->channels != 1 || spec->type == VISUM_S16 ||
        !find_size || ((sizer *)find_size)(run->size, 257, &size, run->context) < 0)
        return false;
    require(visum_image_alloc(&run->buffer, visum_stream_allocator(run->ring->stream), VISUM_U8,
                              (int64_t)size + 1, 1, 1, 1));
    run->function = find_function(run, library, "nppiHistogramEven", "C1R");
    return run->function;
}

static int call_histogram(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, npp_size, int *, int, int, int, void *, npp_context);
    const visum_image *src = &slot->inputs[0];
    return ((function *)run->function)(
        src->data, (int)src->row_stride, run->size, slot->outputs[0].data, 257, 0,
        src->type == VISUM_U8 ? 256 : 65536, run->buffer.data, run->context);
}

/* NPP makes a table of squares only together with one of sums, which goes to the buffer. */
static bool prepare_integral(npp_run *run, void *library)
{
    const workload *work = run->ring->work;
    const visum_integral_kind kind = ((const visum_integral_options *)&work->options.options)->kind;
    const bool squares = kind == VISUM_INTEGRAL_SQUARES;
    if (work->spec.type != VISUM_U8 || work->spec.channels != 1 || kind == VISUM_INTEGRAL_TILTED ||
        work->host.outputs[0].type != (squares ? VISUM_F64 : VISUM_S32))
        return false;
    *(void **)&run->function =
        dlsym(library, squares ? "nppiSqrIntegral_8u32s64f_C1R_Ctx" : "nppiIntegral_8u32s_C1R_Ctx");
    if (squares)
        require(visum_image_alloc(&run->buffer, visum_stream_allocator(run->ring->stream),
                                  VISUM_S32, work->spec.width + 1, work->spec.height + 1, 1, 1));
    return run->function;
}

static int call_integral(const npp_run *run, const operands *slot)
{
    typedef int sums(void *, int, void *, int, npp_size, int, npp_context);
    typedef int both(void *, int, void *, int, void *, int, npp_size, int, double, npp_context);
    const visum_image *src = &slot->inputs[0], *dst = &slot->outputs[0];
    if (!run->buffer.data)
        return ((sums *)run->function)(src->data, (int)src->row_stride, dst->data,
                                       (int)dst->row_stride, run->size, 0, run->context);
    return ((both *)run->function)(src->data, (int)src->row_stride, run->buffer.data,
                                   (int)run->buffer.row_stride, dst->data, (int)dst->row_stride,
                                   run->size, 0, 0, run->context);
}

static const npp_peer peers[] = {
    {"min_max", "nppist", prepare_min_max, call_min_max, min_max_type},
    {"sum", "nppist", prepare_sum, call_sum, always_f64},
    {"count_nonzero", "nppist", prepare_count_nonzero, call_count_nonzero, always_s32},
    {"histogram", "nppist", prepare_histogram, call_histogram, always_s32},
    {"integral", "nppist", prepare_integral, call_integral},
    {"mean_stddev", "nppist", prepare_mean_stddev, call_mean_stddev},
    {"transpose", "nppidei", prepare_transpose, call_transpose},
    {"flip", "nppig", prepare_flip, call_flip},
    {"split", "nppidei", prepare_split, call_split},
    {"merge", "nppidei", prepare_merge, call_merge},
    {0},
};

const char *npp_version(void)
{
    static char text[48];
    void *core = open_library("nppc");
    const int *(*get_version)(void) = NULL;
    *(void **)&get_version = core ? dlsym(core, "nppGetLibVersion") : NULL;
    if (!get_version)
        return NULL;
    const int *version = get_version();
    snprintf(text, sizeof text, "%d.%d.%d", version[0], version[1], version[2]);
    return text;
}

static int device_attribute(const visum_gpu *gpu, int attribute)
{
    int value = 0;
    require(VISUM_CU(cuDeviceGetAttribute, &value, attribute, gpu->handle));
    return value;
}

static npp_context describe_stream(const visum_stream *stream)
{
    enum { BLOCK_THREADS = 1, BLOCK_SHARED_BYTES = 8, MULTIPROCESSOR_THREADS = 39 };
    const visum_gpu *gpu = stream->device.context->gpu;
    return (npp_context){.stream = stream->native,
                         .device = gpu->index,
                         .multiprocessors = gpu->multiprocessors,
                         .multiprocessor_threads = device_attribute(gpu, MULTIPROCESSOR_THREADS),
                         .block_threads = device_attribute(gpu, BLOCK_THREADS),
                         .block_shared_bytes = (size_t)device_attribute(gpu, BLOCK_SHARED_BYTES),
                         .major = gpu->capability / 10,
                         .minor = gpu->capability % 10,
                         .stream_flags = VCU_STREAM_NON_BLOCKING};
}

static void call_slot(const void *context, int64_t index)
{
    const npp_run *run = context;
    run->peer->call(run, &run->ring->slots[index % run->ring->count]);
}

/* NPP has written each output of the last slot as a plain array of its own type. */
static bool retyped_outputs_agree(const npp_run *run)
{
    const workload *work = run->ring->work;
    bool agrees = true;
    for (int i = 0; i < work->op->info.output_count; i++) {
        const visum_image *ours = &work->host.outputs[i];
        visum_image theirs;
        require(visum_image_alloc_like(&theirs, NULL, ours));
        require(visum_copy(run->ring->stream, &run->ring->slots[run->ring->count - 1].outputs[i],
                           &theirs));
        const double limit = ours->type == VISUM_F64 ? PEER_TOLERANCE * work->scale : 0;
        for (int64_t x = 0; x < ours->width; x++)
            agrees &= fabs(visum_load_double(theirs.data, x, run->peer->output_type(run, i)) -
                           visum_load_double(ours->data, x, ours->type)) <= limit;
        require(visum_image_free(&theirs));
    }
    return agrees;
}

static void measure_peer(measurements *to, npp_run *run, const method *how)
{
    const rotation *ring = run->ring;
    rotation_spoil(ring);
    const int status = run->peer->call(run, &ring->slots[0]);
    if (status < 0) {
        fprintf(stderr, "visum-bench: NPP refused %s with status %d\n", run->peer->operation,
                status);
        return;
    }
    to->npp = time_launches(ring->stream, (job){call_slot, run, ring->count}, how);
    to->npp_agrees = run->peer->output_type
                         ? retyped_outputs_agree(run)
                         : rotation_agrees(ring, ring->count - 1, PEER_TOLERANCE);
}

static const npp_peer *find_peer(const npp_peer *peer, const char *operation)
{
    while (peer->operation && strcmp(peer->operation, operation) != 0)
        peer++;
    return peer->operation ? peer : NULL;
}

void measure_npp(measurements *to, const rotation *ring, const method *how)
{
    const visum_bench_case *spec = &ring->work->spec;
    const npp_peer *peer = find_peer(peers, ring->work->op->info.name);
    peer = peer ? peer : find_peer(npp_image_peers, ring->work->op->info.name);
    void *library = peer && spec->batch == 1 && npp_version() ? open_library(peer->library) : NULL;
    if (!library)
        return;
    npp_run run = {ring, peer, describe_stream(ring->stream),
                   .size = {(int)spec->width, (int)spec->height}};
    if (peer->prepare(&run, library))
        measure_peer(to, &run, how);
    require(visum_image_free(&run.buffer));
}
