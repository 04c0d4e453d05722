/* Every operation, on every instruction set and the GPU, against its reference. It knows them only
 * by their descriptors. docs/testing.md describes the arguments. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cases.h"
#include "support/devices.h"
#include "support/graphs.h"
#include "support/guarded.h"
#include "support/kernels.h"
#include "support/poison.h"

enum { MAX_DEVICES = 8, MAX_FAILURES = 10, MAX_EXTRA_ROUNDS = 40 };

typedef struct device {
    const char *name;
    visum_stream *stream;
    int64_t fast_paths, foreign_paths; /* traced for the present operation */
} device;

static struct {
    const char *op_name; /* NULL for all */
    int64_t seed, rounds, only_case, expression;
    double scale;
    bool lists, replays;
} settings = {.seed = 1, .only_case = -1, .expression = -1, .scale = 1};

static device devices[MAX_DEVICES];
static int device_count, failures;
static case_record present;

/* For the operations whose kernels are written at run time, and so have no records. */
static case_record small_generated[MAX_TESTED_OPS];

/* What is running, ready to print even from a signal handler. */
static char case_text[4096], step_text[256];

static void print_position(void)
{
    if (write(STDERR_FILENO, step_text, strlen(step_text)) < 0 ||
        write(STDERR_FILENO, case_text, strlen(case_text)) < 0)
        _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    print_position();
    signal(number, SIG_DFL);
    raise(number);
}

static void report_crashes(void)
{
    signal(SIGABRT, on_crash);
#if VISUM_TESTS_ASAN
    __sanitizer_set_death_callback(print_position);
#else
    const int others[] = {SIGSEGV, SIGILL, SIGFPE};
    for (int i = 0; i < VISUM_COUNT(others); i++)
        signal(others[i], on_crash);
#endif
}

VISUM_PRINTF(1, 2) static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    print_position();
    failures++;
}

static bool is_gpu(const device *on)
{
    return visum_stream_gpu(on->stream) >= 0;
}

/* From a size that fills some blocks, and is still quick under a sanitizer. */
static double distance_from_small(const case_record *of)
{
    return fabs(log((double)of->elements / 20000));
}

static void keep_if_nearer(case_record *kept)
{
    if (!kept->elements || distance_from_small(&present) < distance_from_small(kept))
        *kept = present;
}

static void note_path(void *context, const char *path)
{
    device *on = context;
    kernel_record *kernel = is_gpu(on) ? find_kernel_record(path) : NULL;
    const bool is_generated = is_gpu(on) && strcmp(path, "expression") == 0;
    if (kernel)
        kernel->launched = kernel->launched_by[present.op] = true;
    if (kernel || is_generated)
        keep_if_nearer(kernel ? &kernel->small_case : &small_generated[present.op]);
    if (kernel || is_generated || strcmp(path, on->name + strlen("cpu:")) == 0)
        on->fast_paths++;
    else
        on->foreign_paths++;
}

/* One case's operands on one device. */
typedef struct placed_case {
    const test_case *source;
    device *on;
    guarded_image in[VISUM_MAX_OPERANDS], out[VISUM_MAX_OPERANDS];
    visum_image first_results[VISUM_MAX_OPERANDS];
} placed_case;

static guarded_image place_operand(device *on, const case_operand *operand, bool is_input)
{
    if (!operand->values.data)
        return (guarded_image){0};
    return guarded_create(on->stream, &operand->where,
                          is_gpu(on) ? operand->gpu_memory : VISUM_MEMORY_PAGEABLE,
                          is_input ? &operand->values : initial_contents(operand));
}

static placed_case place_case(const test_case *source, device *on)
{
    placed_case placed = {source, on};
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        placed.in[i] = place_operand(on, &source->in[i], true);
        if (i || !source->in_place)
            placed.out[i] = place_operand(on, &source->out[i], false);
    }
    return placed;
}

static void remove_case(placed_case *placed)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        guarded_destroy(&placed->in[i]);
        guarded_destroy(&placed->out[i]);
        visum_image_free(&placed->first_results[i]);
    }
}

static const guarded_image *output_of(const placed_case *placed, int index)
{
    return index == 0 && placed->source->in_place ? &placed->in[0] : &placed->out[index];
}

static bool call(const placed_case *placed, visum_stream *stream, bool with_data)
{
    visum_image views[2][VISUM_MAX_OPERANDS];
    const visum_image *operands[2][VISUM_MAX_OPERANDS];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
            views[side][i] = (side ? output_of(placed, i) : &placed->in[i])->image;
            operands[side][i] = views[side][i].data ? &views[side][i] : NULL;
            views[side][i].data = with_data ? views[side][i].data : NULL;
        }
    }
    const visum_status status = visum_op_run(&placed->source->op->info, stream, operands[0],
                                             operands[1], &placed->source->options.options);
    if (status < 0)
        fail("%s", visum_last_error());
    return status >= 0;
}

static void compare(const char *name, const visum_image *result, const visum_image *expected,
                    const char *whose, double tolerance)
{
    const int64_t at = first_difference(result, expected, tolerance);
    const int64_t pixel = at / result->channels, row = pixel / result->width;
    if (at >= 0)
        fail("%s has %.17g, and %s %.17g, at x %" PRId64 ", y %" PRId64 ", channel %" PRId64
             " of image %" PRId64 "; the tolerance is %g",
             name, visum_load_double(result->data, at, result->type), whose,
             visum_load_double(expected->data, at, result->type), pixel % result->width,
             row % result->height, at % result->channels, row / result->height, tolerance);
}

/* Even a bounded operation must repeat its own bytes. Leaves the outputs as they first were. */
static void check_results(placed_case *placed)
{
    const test_case *source = placed->source;
    for (int i = source->in_place; i < source->op->info.input_count; i++)
        if (placed->in[i].block && !guarded_read(&placed->in[i], NULL))
            fail("%s, or memory around it, was written", source->op->inputs[i].name);
    for (int i = 0; i < source->op->info.output_count; i++) {
        const char *name = source->op->outputs[i].name;
        visum_image result = dense_host_image(&source->out[i].values);
        if (!guarded_read(output_of(placed, i), &result))
            fail("memory around %s was written", name);
        guarded_reset(output_of(placed, i));
        if (placed->first_results[i].data) {
            compare(name, &result, &placed->first_results[i], "the run before had", 0);
            visum_image_free(&result);
        } else {
            compare(name, &result, &source->out[i].values, "the reference", case_tolerance(source));
            placed->first_results[i] = result;
        }
    }
}

static void run_directly(placed_case *placed)
{
    if (call(placed, placed->on->stream, true))
        check_results(placed);
}

static void run_as_graph(placed_case *placed)
{
    visum_stream *stream = placed->on->stream;
    begin_capture(stream);
    const bool captured = call(placed, stream, true);
    const test_graph graph = end_capture(stream);
    for (int replay = 0; replay < 2 && captured; replay++) {
        replay_graph(stream, graph);
        check_results(placed);
    }
    destroy_graph(stream, graph);
}

static size_t count_scratch(const placed_case *placed, bool with_data)
{
    visum_stream *counter = NULL;
    must(visum_stream_create_counting(&counter, placed->on->name));
    call(placed, counter, with_data);
    const size_t size = visum_stream_scratch_peak(counter);
    visum_stream_destroy(counter);
    return size;
}

/* In exactly the block that a counting stream gives, which starts as junk. */
static void run_in_counted_block(placed_case *placed, void (*run)(placed_case *),
                                 random_state *random)
{
    visum_stream *stream = placed->on->stream;
    const size_t size = count_scratch(placed, true);
    const visum_image bytes = visum_dense_image(VISUM_U8, visum_max((int64_t)size, 1), 1, 1, 1);
    layout where = dense_layout(&bytes);
    where.offset = random_between(random, 0, where.offset);
    guarded_image block =
        guarded_create(stream, &where, visum_stream_allocator(stream)->memory, NULL);
    must(visum_stream_set_scratch(stream, block.image.data, size));
    run(placed);
    must(visum_stream_set_scratch(stream, NULL, 0));
    visum_image left = dense_host_image(&bytes);
    if (!guarded_read(&block, &left))
        fail("memory around the %zu bytes of scratch was written", size);
    visum_image_free(&left);
    guarded_destroy(&block);
}

static bool can_be_captured(const placed_case *placed)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++)
        if ((placed->in[i].block && placed->in[i].image.memory == VISUM_MEMORY_PAGEABLE) ||
            (placed->out[i].block && placed->out[i].image.memory == VISUM_MEMORY_PAGEABLE))
            return false;
    return true;
}

static void run_once(placed_case *placed, bool in_graph, bool in_block, random_state *random)
{
    static const int thread_counts[] = {1, 2, 3, 7};
    const int threads = thread_counts[random_between(random, 0, VISUM_COUNT(thread_counts) - 1)];
    must(visum_set_threads(threads));
    snprintf(step_text, sizeof step_text, "  on %s with %d threads%s%s\n", placed->on->name,
             threads, in_graph ? ", in a graph" : "", in_block ? ", in counted scratch" : "");
    if (count_scratch(placed, false) < count_scratch(placed, true))
        fail("a dry run on images with no data counts too little scratch");
    if (in_block)
        run_in_counted_block(placed, in_graph ? run_as_graph : run_directly, random);
    else
        (in_graph ? run_as_graph : run_directly)(placed);
}

static void run_on_device(const test_case *source, device *on)
{
    random_state random = source->random;
    if (is_gpu(on) && standin())
        standin()->schedule = random.counter;
    placed_case placed = place_case(source, on);
    const int failures_before = failures;
    const int64_t paths_before = on->fast_paths;

    /* A graph comes first, so that some kernels are first loaded under capture. */
    const bool in_graph = is_gpu(on) && can_be_captured(&placed) && random_one_in(&random, 3);
    const bool needs_block = in_graph && !on->stream->device.context->pool;
    if (in_graph)
        run_once(&placed, true, needs_block || random_one_in(&random, 2), &random);
    if (failures == failures_before)
        run_once(&placed, false, false, &random);
    if (failures == failures_before && !in_graph && random_one_in(&random, 2))
        run_once(&placed, false, true, &random);

    if (is_gpu(on) && on->fast_paths == paths_before && !(source->op->flags & VISUM_OP_MOVES))
        fail("no kernel was launched");
    remove_case(&placed);
}

static void run_reference(const test_case *source)
{
    snprintf(step_text, sizeof step_text, "  in the reference\n");
    must(visum_set_threads(0));
    compute_reference(source);
}

/* The stand-in's two GPUs are slow, so they share the cases. */
static bool has_turn(const device *on, const test_case *source)
{
    if (is_gpu(on) && standin() && !standin_can_run(source->op))
        return false;
    if (!is_gpu(on) || !standin() || visum_gpu_count() == 1)
        return true;
    return visum_stream_gpu(on->stream) == (source->random.counter % 3 == 0);
}

/* Returns whether the operation took the case. */
static bool run_case(const visum_op_def *op, int64_t index)
{
    test_case drawn;
    const bool taken = draw_case(&drawn, op, (uint64_t)settings.seed, index, settings.scale);
    if (taken) {
        present.index = index;
        present.elements = element_count(&drawn.in[0].values);
        snprintf(case_text, sizeof case_text,
                 "  test_differential %s --seed %" PRId64 " --scale %g --case %" PRId64 "\n",
                 op->info.name, settings.seed, settings.scale, index);
        if (!visum_op_find(op->info.name))
            visum_append(case_text, sizeof case_text, "  of %s\n", op->info.details);
        describe_case(&drawn, case_text, sizeof case_text);
        run_reference(&drawn);
        for (int i = 0; i < device_count; i++)
            if (has_turn(&devices[i], &drawn))
                run_on_device(&drawn, &devices[i]);
    }
    free_case(&drawn);
    case_text[0] = step_text[0] = 0;
    return taken;
}

static void check_paths(const visum_op_def *op, device *on)
{
    if (on->foreign_paths)
        fail("%s took a path on %s that belongs to another device", op->info.name, on->name);
    const bool may_run = !is_gpu(on) || !standin() || standin_can_run(op);
    if (may_run && !on->fast_paths &&
        !(op->flags & (VISUM_OP_MOVES | (is_gpu(on) ? 0 : VISUM_OP_SCALAR))))
        fail("%s never took the fast path of %s", op->info.name, on->name);
    on->fast_paths = on->foreign_paths = 0;
}

static void run_rounds(const visum_op_def *op, int64_t first_round, int64_t rounds)
{
    if (is_gpu(&devices[0]) && standin() && !standin_can_run(op))
        return;
    const int failures_before = failures;
    const int64_t first = first_round * cases_in_round(op), count = rounds * cases_in_round(op);
    int64_t taken = 0;
    for (int64_t i = 0; i < count && failures - failures_before < MAX_FAILURES; i++)
        taken += run_case(op, first + i);
    if (failures == failures_before && taken < count / 2)
        fail("%s refused most of its own trials: %s", op->info.name, visum_last_error());
    for (int i = 0; i < device_count; i++)
        check_paths(op, &devices[i]);
    printf("%s: %" PRId64 " cases, %d failures\n", op->info.name, taken,
           failures - failures_before);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* test_fill.c and test_engine.c account for the kernels that no reference describes. The stand-in
 * runs no expression. */
static bool is_idle(const kernel_record *kernel)
{
    return !kernel->launched && !starts_with(kernel->name, "fill_") &&
           !starts_with(kernel->name, "engine_") &&
           !(standin() &&
             (starts_with(kernel->name, "expression_") || starts_with(kernel->name, "normalize_")));
}

/* Kernels are of one family if their modules' names agree up to the first digit. */
static bool are_related(const kernel_record *a, const kernel_record *b)
{
    return strncmp(a->module->name, b->module->name, strcspn(a->module->name, "0123456789")) == 0;
}

/* A family is taken to serve the operations that have launched any of it; if none has, any. */
static bool may_launch(int op, const kernel_record *kernel)
{
    bool claimed = false;
    for (const kernel_record *other = kernel_records(); other->module; other++) {
        if (other->launched_by[op] && are_related(kernel, other))
            return true;
        claimed |= other->launched && are_related(kernel, other);
    }
    return !claimed;
}

static bool may_launch_idle_kernel(int op)
{
    for (const kernel_record *kernel = kernel_records(); kernel->module; kernel++)
        if (is_idle(kernel) && may_launch(op, kernel))
            return true;
    return false;
}

/* Some kernels take only rare cases, so further rounds are drawn until each has run. */
static void launch_every_kernel(void)
{
    for (int extra = 0; extra < MAX_EXTRA_ROUNDS; extra++)
        for (present.op = 0; tested_op(present.op) && !failures; present.op++)
            if (may_launch_idle_kernel(present.op))
                run_rounds(tested_op(present.op), visum_max(settings.rounds, 4) + extra, 1);
    if (failures)
        return;
    for (const kernel_record *kernel = kernel_records(); kernel->module; kernel++)
        if (is_idle(kernel))
            fail("no case launched kernel %s of module %s", kernel->name, kernel->module->name);
}

static void run_chosen(const visum_op_def *op)
{
    if (settings.only_case >= 0 && !run_case(op, settings.only_case))
        fail("%s", visum_last_error());
    const bool is_thorough =
        is_gpu(&devices[device_count - 1]) && !standin() && standin_can_run(op);
    if (settings.only_case < 0)
        run_rounds(op, 0, settings.rounds ? settings.rounds : is_thorough ? 4 : 1);
}

static int first_expression(void)
{
    int count = 0;
    while (visum_op_at(count))
        count++;
    return count;
}

static bool is_chosen(int op)
{
    return (!settings.op_name || strcmp(settings.op_name, tested_op(op)->info.name) == 0) &&
           (settings.expression < 0 || op == first_expression() + settings.expression);
}

static void run_operations(void)
{
    int chosen = 0;
    for (present.op = 0; tested_op(present.op); present.op++)
        if (is_chosen(present.op)) {
            run_chosen(tested_op(present.op));
            chosen++;
        }
    if (!chosen)
        fail("the arguments choose no operation");
    if (!settings.op_name && is_gpu(&devices[device_count - 1]))
        launch_every_kernel();
}

static void list_kernel(const char *name, const case_record *small)
{
    if (small->elements)
        printf("launched %s %d %" PRId64 "\n", name, small->op, small->index);
    else
        printf("idle %s\n", name);
}

static void list_kernels(void)
{
    for (const kernel_record *kernel = kernel_records(); kernel->module; kernel++)
        list_kernel(kernel->name, &kernel->small_case);
    for (int op = 0; op < MAX_TESTED_OPS; op++)
        if (small_generated[op].elements)
            list_kernel("expression", &small_generated[op]);
}

static bool has_launched(const char *name, int op)
{
    const kernel_record *kernel = find_kernel_record(name);
    return kernel ? kernel->launched : small_generated[op].elements > 0;
}

/* `line` is the rest of one that list_kernel() has printed. */
static void replay_line(char *line)
{
    const char *name = line;
    line = strchr(line, ' ');
    if (line)
        *line++ = 0;
    const int op = line ? (int)strtol(line, &line, 10) : -1;
    if (op < 0 || op >= MAX_TESTED_OPS || !tested_op(op)) {
        fail("the line of %s names no operation", name);
        return;
    }
    const int64_t index = strtoll(line, NULL, 10);
    if (op != present.op || index != present.index || !present.elements) {
        present.op = op;
        run_case(tested_op(op), index);
    }
    if (!has_launched(name, op))
        fail("case %" PRId64 " of %s did not launch %s", index, tested_op(op)->info.name, name);
}

static void replay_list(void)
{
    int count = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);)
        if (starts_with(line, "launched ")) {
            replay_line(line + strlen("launched "));
            count++;
        }
    if (!count)
        fail("the input lists no kernel");
    printf("%d kernels, %d failures\n", count, failures);
}

static _Noreturn void explain_usage(void)
{
    fputs("usage: test_differential [OPERATION [--case N]] [--expression N] "
          "[--seed N] [--rounds N] [--scale X] [--list-kernels] [--replay]\n",
          stderr);
    exit(2);
}

static void read_arguments(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        const char *name = arguments[i];
        if (visum_op_find(name) || strcmp(name, "evaluate") == 0) {
            settings.op_name = name;
            continue;
        }
        if (strcmp(name, "--list-kernels") == 0) {
            settings.lists = true;
            continue;
        }
        if (strcmp(name, "--replay") == 0) {
            settings.replays = true;
            continue;
        }
        const double value = ++i < count ? strtod(arguments[i], NULL) : -1;
        if (value >= 0 && strcmp(name, "--case") == 0 && settings.op_name)
            settings.only_case = (int64_t)value;
        else if (value >= 0 && strcmp(name, "--expression") == 0)
            settings.expression = (int64_t)value;
        else if (value >= 0 && strcmp(name, "--seed") == 0)
            settings.seed = (int64_t)value;
        else if (value >= 1 && strcmp(name, "--rounds") == 0)
            settings.rounds = (int64_t)value;
        else if (value > 0 && strcmp(name, "--scale") == 0)
            settings.scale = value;
        else
            explain_usage();
    }
}

static void open_devices(void)
{
    for (const char *const *name = test_devices(); *name; name++) {
        if (strcmp(*name, "cpu:reference") == 0)
            continue;
        device *on = &devices[device_count++];
        *on = (device){.name = *name, .stream = open_stream(*name)};
        on->stream->trace = note_path;
        on->stream->trace_context = on;
        printf("%s%s ", *name, is_gpu(on) && standin() ? " (stand-in)" : "");
    }
    printf("against the reference, with seed %" PRId64 "\n", settings.seed);
}

static void close_devices(void)
{
    release_tested_ops();
    for (int i = 0; i < device_count; i++)
        visum_stream_destroy(devices[i].stream);
    if (standin() &&
        memcmp(&standin()->live, &(standin_resources){0}, sizeof(standin_resources)) != 0)
        fail("resources of the driver have leaked");
}

int main(int count, char **arguments)
{
    read_arguments(count, arguments);
    choose_devices(ON_CPU | ON_GPU);
    report_crashes();
    open_devices();
    (settings.replays ? replay_list : run_operations)();
    if (settings.lists)
        list_kernels();
    close_devices();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
