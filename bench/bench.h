/* What the parts of the benchmark share. docs/benchmark.md describes its method. */
#ifndef VISUM_BENCH_BENCH_H
#define VISUM_BENCH_BENCH_H

#include <visum/visum.h>

#include "core/op.h"
#include "support/option_text.h"

/* How long and how large a measurement is. */
typedef struct method {
    int64_t rotation_bytes;
    double batch_seconds; /* at least */
    double cpu_seconds;   /* after which no further batch starts on the CPU */
} method;

enum { BATCHES = 7 };

/* The operands of one call. An input that is absent has no data. */
typedef struct operands {
    visum_image inputs[VISUM_MAX_OPERANDS], outputs[VISUM_MAX_OPERANDS];
} operands;

/* One case of one operation. It points into itself, so it cannot be copied. */
typedef struct workload {
    const visum_op_def *op;
    visum_cascade *cascade; /* which owns `op`, for detect */
    visum_bench_case spec;
    parsed_options options;
    operands host; /* the outputs are the CPU's results */
    double scale;  /* the largest magnitude in the first input */
    int64_t bytes; /* of all the operands */
} workload;

/* Times are in seconds for one call, and 0 where nothing was timed. */
typedef struct measurements {
    double cpu_one, cpu_all;
    double first_call, plain, replay, floor, to_host, npp;
    double flow_error;  /* for optical_flow, in pixels */
    int64_t iterations; /* that TV-L1 ran */
    bool cpu_is_right, gpu_is_right, npp_agrees;
} measurements;

/* photo.c */

/* `path` is NULL for the photograph that is built in. */
visum_image load_photo(const char *path);

/* Tiles the photograph over `image`, with seeded noise. */
void paint_photo(const visum_image *image, const visum_image *photo, uint64_t seed);

/* The same, with far less. */
void paint_video_frame(const visum_image *image, const visum_image *photo, uint64_t seed);

/* The same, as 255 where that is bright and 0 elsewhere. */
void paint_mask(const visum_image *mask, const visum_image *photo, uint64_t seed);

/* The integral image of such a photograph in u8, or of its squares. */
void paint_integral(const visum_image *table, const visum_image *photo, visum_integral_kind kind);

/* The x (axis 0) or the y of a lens's barrel distortion. */
void paint_map(const visum_image *map, int axis);

/* Boxes lie in clusters, with about as much room for each whatever their number. */
void paint_boxes(const visum_image *boxes, int64_t in_a_cluster);
void paint_scores(const visum_image *scores);

/* motion.c */

void paint_flow(const visum_image *flow);

/* That flow leads from the first to the second. */
void paint_frames(const visum_image *first, const visum_image *second, const visum_image *photo);
void paint_points(const visum_image *points, const visum_image *frame);

/* The mean distance from that flow. */
double flow_error(const visum_image *flow);

/* workload.c */

/* Its rows need a GPU, and have no result on the CPU to agree with. */
bool uses_engine(const workload *work);

/* Ends the program after an error. */
void require(visum_status status);

/* Of input `index`, if the row's images had this size. */
visum_image input_shape(const workload *work, int index, int64_t width, int64_t height,
                        int64_t batch);

/* False, with a message, if the operation refuses the type or the shape, or lacks its cascade. */
bool workload_create(workload *work, const visum_op_def *op, visum_bench_case spec,
                     const visum_image *photo);
void workload_destroy(workload *work);
void operands_free(operands *all);

/* Allocates the outputs for the inputs, in pageable memory. */
void allocate_outputs(const workload *work, operands *all);

void run_workload(const workload *work, visum_stream *stream, const operands *all);

/* Whether the outputs, in host memory, differ by at most `tolerance` of the workload's scale. */
bool outputs_agree(const workload *work, const operands *a, const operands *b, double tolerance);
double own_tolerance(const workload *work);

/* Copies of a workload's operands, which calls take in turn so that no cache holds them. */
typedef struct rotation {
    const workload *work;
    visum_stream *stream;
    operands all; /* the copies, as one batch */
    operands *slots;
    int64_t count;
} rotation;

rotation rotation_create(const workload *work, visum_stream *stream, int64_t count);
void rotation_destroy(rotation *ring);
int64_t rotation_count(const method *how, int64_t bytes);

/* Overwrites the outputs, so that a call that writes nothing cannot pass. */
void rotation_spoil(const rotation *ring);

/* Whether the outputs of a slot agree with the CPU's results. */
bool rotation_agrees(const rotation *ring, int64_t slot, double tolerance);

/* timing.c */

/* Something to time: call number `index` of a series. */
typedef struct job {
    void (*call)(const void *context, int64_t index);
    const void *context;
    int64_t period; /* calls in one rotation */
    /* If set, it is called before a graph's replays, so that the results are then theirs. */
    void (*spoil)(const void *context);
} job;

job rotation_job(const rotation *ring);
double seconds_now(void);
double time_by_clock(job task, const method *how);
double time_launches(visum_stream *stream, job task, const method *how);
double time_replays(visum_stream *stream, job task, const method *how);

/* floor.c: the best time of a plain copy that reads and writes `bytes` in all. */
double time_floor(visum_stream *stream, int64_t bytes, const method *how);

/* measure.c */

/* Leaves the CPU's results in the workload, which measure_gpu() needs, even if it is not `timed`.
 */
void measure_cpu(measurements *to, workload *work, const method *how, bool timed);
void measure_gpu(measurements *to, const workload *work, const method *how, const char *device);

/* In place of both. Returns false, with a message, if the GPU has no engine. */
bool measure_engine(measurements *to, workload *work, const method *how, const char *device);

/* npp.c */

/* NULL if NPP is not installed. */
const char *npp_version(void);
void measure_npp(measurements *to, const rotation *ring, const method *how);

/* report.c */

/* `gpu` is NULL if there is none. */
void print_machine(const visum_device_info *cpu, const visum_device_info *gpu, bool json);

/* Returns whether every result was right. */
bool print_row(const workload *work, const measurements *got, bool json);

/* Writes the operands to FOLDER/ROW-NAME.raw, with no padding. */
void dump_operands(const workload *work, const char *folder, int row);

/* split.c */

/* The library's operations, and then those that its table lacks. NULL past the end. */
const visum_op_def *benchmarked_operation(int32_t index);

#endif
