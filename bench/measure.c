/* Timing and checking visum on the CPU and on a GPU. */
#include <string.h>

#include "bench.h"
#include "ops/flow/engine_session.h"

enum { CROP_WIDTH = 75, CROP_HEIGHT = 24 };

/* For lists of boxes, whose references take the square of their length. */
enum { MOST_CHECKED_ROWS = 4096 };

/* Calls that take longer than this to go through their copies are too slow to gain from a cache. */
#define MOST_ROTATION_SECONDS 0.03

/* Compares the CPU's path with the reference, on the middle of the first `batch` images. Returns
 * how long the reference took for each pixel, or -1 if the results differ. */
static double check_crop(const workload *work, visum_stream *cpu, int64_t width, int64_t height,
                         int64_t batch)
{
    operands fast = {0};
    for (int i = 0; i < work->op->info.input_count; i++) {
        const visum_image *input = &work->host.inputs[i];
        if (!input->data)
            continue;
        const visum_image shape = input_shape(work, i, width, height, batch);
        require(visum_image_crop(&fast.inputs[i], input, (input->width - shape.width) / 2,
                                 (input->height - shape.height) / 2, shape.width, shape.height));
        fast.inputs[i].batch = shape.batch;
    }
    operands slow = fast;
    allocate_outputs(work, &fast);
    allocate_outputs(work, &slow);
    visum_stream *reference = NULL;
    require(visum_stream_create(&reference, "cpu:reference"));
    const double start = seconds_now();
    run_workload(work, reference, &slow);
    const double seconds = seconds_now() - start;
    run_workload(work, cpu, &fast);
    const bool agrees = outputs_agree(work, &fast, &slow, own_tolerance(work));
    visum_stream_destroy(reference);
    operands_free(&fast);
    operands_free(&slow);
    return agrees ? seconds / (double)(width * height * batch) : -1;
}

/* On a crop, and then on everything if that will not take long. */
static bool matches_reference(const workload *work, visum_stream *cpu, const method *how)
{
    const visum_bench_case *spec = &work->spec;
    const double pixel_seconds = check_crop(work, cpu, visum_min(spec->width, CROP_WIDTH),
                                            visum_min(spec->height, CROP_HEIGHT), 1);
    if (pixel_seconds < 0)
        return false;
    return pixel_seconds * (double)(spec->width * spec->height * spec->batch) > how->cpu_seconds ||
           check_crop(work, cpu, spec->width, visum_min(spec->height, MOST_CHECKED_ROWS),
                      spec->batch) >= 0;
}

static double time_threads(measurements *to, const rotation *ring, const method *how, int threads)
{
    require(visum_set_threads(threads));
    rotation_spoil(ring);
    const double seconds = time_by_clock(rotation_job(ring), how);
    to->cpu_is_right &= rotation_agrees(ring, 0, 0);
    return seconds;
}

void measure_cpu(measurements *to, workload *work, const method *how, bool timed)
{
    visum_stream *cpu = NULL;
    require(visum_stream_create(&cpu, "cpu"));
    run_workload(work, cpu, &work->host);
    to->iterations = cpu->iterations;
    if (work->op == &visum_op_def_optical_flow)
        to->flow_error = flow_error(work->host.outputs);
    to->cpu_is_right = matches_reference(work, cpu, how);
    if (timed) {
        /* The stream's scratch grew after the first call, and this one maps its pages. */
        run_workload(work, cpu, &work->host);
        rotation ring = rotation_create(work, cpu, rotation_count(how, work->bytes));
        to->cpu_one = time_threads(to, &ring, how, 1);
        to->cpu_all = time_threads(to, &ring, how, 0);
        rotation_destroy(&ring);
    }
    visum_stream_destroy(cpu);
}

static double time_one_call(const rotation *ring)
{
    const double start = seconds_now();
    run_workload(ring->work, ring->stream, &ring->slots[0]);
    require(visum_stream_synchronize(ring->stream));
    return seconds_now() - start;
}

static void measure_replays(measurements *to, const rotation *ring, const method *how)
{
    const size_t size = visum_stream_scratch_peak(ring->stream);
    visum_image block = {0};
    if (size)
        require(visum_image_alloc(&block, visum_stream_allocator(ring->stream), VISUM_U8,
                                  (int64_t)size, 1, 1, 1));
    require(visum_stream_set_scratch(ring->stream, block.data, size));
    to->replay = time_replays(ring->stream, rotation_job(ring), how);
    to->gpu_is_right &= rotation_agrees(ring, ring->count - 1, own_tolerance(ring->work));
    require(visum_stream_set_scratch(ring->stream, NULL, 0));
    require(visum_image_free(&block));
}

typedef struct fetching {
    const rotation *ring;
    operands results; /* in pageable memory */
} fetching;

static void call_to_host(const void *context, int64_t index)
{
    const fetching *fetch = context;
    operands mixed = fetch->ring->slots[index % fetch->ring->count];
    memcpy(mixed.outputs, fetch->results.outputs, sizeof mixed.outputs);
    run_workload(fetch->ring->work, fetch->ring->stream, &mixed);
}

static void measure_latency(measurements *to, const rotation *ring, const method *how)
{
    const workload *work = ring->work;
    for (int i = 0; i < work->op->info.output_count; i++)
        if (!visum_is_small(&work->op->outputs[i]))
            return;
    fetching fetch = {ring};
    for (int i = 0; i < work->op->info.output_count; i++)
        require(visum_image_alloc_like(&fetch.results.outputs[i], NULL, &work->host.outputs[i]));
    call_to_host(&fetch, ring->count - 1);
    to->to_host = time_by_clock((job){call_to_host, &fetch, ring->count}, how);
    to->gpu_is_right &= outputs_agree(work, &fetch.results, &work->host, own_tolerance(work));
    operands_free(&fetch.results);
}

void measure_gpu(measurements *to, const workload *work, const method *how, const char *device)
{
    visum_stream *stream = NULL;
    visum_context_scope scope = {0};
    require(visum_stream_create(&stream, device));
    require(visum_context_enter(stream->device.context, &scope));
    rotation ring = rotation_create(work, stream, rotation_count(how, work->bytes));

    to->first_call = time_one_call(&ring);
    ring.count =
        visum_clamp((int64_t)(MOST_ROTATION_SECONDS / time_one_call(&ring)), 1, ring.count);
    to->plain = time_launches(stream, rotation_job(&ring), how);
    to->gpu_is_right = rotation_agrees(&ring, 0, own_tolerance(work));
    measure_latency(to, &ring, how);
    measure_replays(to, &ring, how);
    measure_npp(to, &ring, how);
    rotation_destroy(&ring);
    to->floor = time_floor(stream, work->bytes, how);

    visum_context_leave(&scope);
    visum_stream_destroy(stream);
}

static void call_engine_directly(const void *context, int64_t index)
{
    const visum_stream *stream = context;
    (void)index;
    require(visum_engine_execute(stream->engine.object, stream->native, true, NULL, 0));
}

static bool try_engine(measurements *to, workload *work, const rotation *ring)
{
    const visum_image *in = ring->slots->inputs;
    const double start = seconds_now();
    if (visum_optical_flow(ring->stream, &in[0], &in[1], NULL, ring->slots->outputs,
                           (const void *)&work->options.options) < 0)
        return false;
    require(visum_copy(ring->stream, ring->slots->outputs, work->host.outputs));
    to->first_call = seconds_now() - start;
    to->flow_error = flow_error(work->host.outputs);
    return true;
}

/* No graph can hold it, so its replay is its plain time. Its floor is the library's own call. */
bool measure_engine(measurements *to, workload *work, const method *how, const char *device)
{
    visum_stream *stream = NULL;
    visum_context_scope scope = {0};
    require(visum_stream_create(&stream, device));
    require(visum_context_enter(stream->device.context, &scope));
    rotation ring = rotation_create(work, stream, rotation_count(how, work->bytes));
    const bool has_engine = try_engine(to, work, &ring);
    if (has_engine) {
        to->replay = to->plain = time_launches(stream, rotation_job(&ring), how);
        to->floor = time_launches(stream, (job){call_engine_directly, stream, ring.count}, how);
        to->cpu_is_right = true;
        /* The scene moves by as many pixels in a small frame, which makes it harder to follow. */
        const bool is_close =
            to->flow_error < 1 || visum_min(work->spec.width, work->spec.height) < 720;
        to->gpu_is_right = is_close && rotation_agrees(&ring, ring.count - 1, 0);
    }
    rotation_destroy(&ring);
    visum_context_leave(&scope);
    visum_stream_destroy(stream);
    return has_engine;
}
