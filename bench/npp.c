/* NPP as a peer. It is opened at run time and declared here, so the benchmark needs no toolkit. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

/* How far a peer's floats may be from ours, as a fraction of the input's largest magnitude. */
#define PEER_TOLERANCE 1e-5

enum { OLDEST_NPP = 11, NEWEST_NPP = 14 };

typedef struct npp_size {
    int width, height;
} npp_size;

typedef struct npp_context {
    cu_stream stream;
    int device, multiprocessors, multiprocessor_threads, block_threads;
    size_t block_shared_bytes;
    int major, minor;
    unsigned stream_flags;
    int reserved;
} npp_context;

/* NPP's functions differ in their parameters, so each is cast where it is called. */
typedef void (*npp_function)(void);

/* One row's use of NPP. */
typedef struct npp_run {
    const rotation *ring;
    const struct npp_peer *peer;
    npp_context context;
    npp_size size;
    npp_function function;
    visum_image buffer;
} npp_run;

typedef struct npp_peer {
    const char *operation, *library;
    /* Finds the function and its buffer. Returns false if NPP has none for the case. */
    bool (*prepare)(npp_run *run, void *library);
    int (*call)(const npp_run *run, const operands *slot);
} npp_peer;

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

/* The function STEM_TYPE_LAYOUT_Ctx for the row's type, or NULL. */
static npp_function find_function(const npp_run *run, void *library, const char *stem,
                                  const char *layout)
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

/* For a function that takes one or three channels. */
static bool find_for_channels(npp_run *run, void *library, const char *stem)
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

static const npp_peer peers[] = {
    {"mean_stddev", "nppist", prepare_mean_stddev, call_mean_stddev},
    {"transpose", "nppidei", prepare_transpose, call_transpose},
    {"flip", "nppig", prepare_flip, call_flip},
    {"split", "nppidei", prepare_split, call_split},
    {"merge", "nppidei", prepare_merge, call_merge},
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
    to->npp_agrees = rotation_agrees(ring, ring->count - 1, PEER_TOLERANCE);
}

void measure_npp(measurements *to, const rotation *ring, const method *how)
{
    const visum_bench_case *spec = &ring->work->spec;
    for (int i = 0; i < VISUM_COUNT(peers); i++) {
        if (strcmp(peers[i].operation, ring->work->op->info.name) != 0 || spec->batch > 1)
            continue;
        void *library = npp_version() ? open_library(peers[i].library) : NULL;
        if (!library)
            continue;
        npp_run run = {ring, &peers[i], describe_stream(ring->stream),
                       .size = {(int)spec->width, (int)spec->height}};
        if (peers[i].prepare(&run, library))
            measure_peer(to, &run, how);
        require(visum_image_free(&run.buffer));
    }
}
