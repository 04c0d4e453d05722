/* visum-bench: times and checks the benchmark cases of every operation. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

static const char usage[] =
    "usage: visum-bench [OPTION...] [FILTER...]\n"
    "Runs the rows whose names, such as \"mean_stddev: f32\", contain any FILTER; or all rows.\n"
    "\n"
    "  --device NAME    time only \"cpu\", or only the GPU \"cuda\" or \"cuda:N\"\n"
    "  --photo FILE     make the inputs from this photograph\n"
    "  --shape WxH[xC[xN]]  another size, and perhaps channel and batch count; drops the targets\n"
    "  --type TYPE      another element type, such as u16; drops the targets\n"
    "  --quick          check the results with hardly any timing\n"
    "  --json           print a JSON object for the machine, and one for each row\n"
    "  --dump FOLDER    write each row's operands there\n";

enum { EXIT_USAGE = 2 };

typedef struct settings {
    const char *device, *photo, *dump;
    char *const *filters; /* ended by NULL */
    int64_t shape[4];     /* 0 where the case's own holds */
    visum_type type;      /* -1 likewise */
    bool json;
    method how;
} settings;

static _Noreturn void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "visum-bench: %s \"%s\"\n", problem, text);
    exit(EXIT_USAGE);
}

static void parse_shape(int64_t shape[4], const char *text)
{
    const char *rest = text;
    for (int i = 0; i < 4; i++) {
        char *end = NULL;
        shape[i] = strtoll(rest, &end, 10);
        if (shape[i] < 1 || (*end && *end != 'x'))
            break;
        if (!*end && i > 0)
            return;
        rest = end + (*end == 'x');
    }
    refuse("--shape must be like 640x480 or 640x480x3, not", text);
}

static visum_type parse_type(const char *text)
{
    for (visum_type type = 0; visum_type_name(type); type++)
        if (strcmp(visum_type_name(type), text) == 0)
            return type;
    refuse("there is no type", text);
}

static settings parse_arguments(int count, char **arguments)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"photo", required_argument, NULL, 'p'},
                                            {"shape", required_argument, NULL, 's'},
                                            {"type", required_argument, NULL, 't'},
                                            {"dump", required_argument, NULL, 'o'},
                                            {"quick", no_argument, NULL, 'q'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    settings chosen = {.device = "auto", .type = -1, .how = {320000000, 0.004, 0.7}};
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'd': chosen.device = optarg; break;
        case 'p': chosen.photo = optarg; break;
        case 's': parse_shape(chosen.shape, optarg); break;
        case 't': chosen.type = parse_type(optarg); break;
        case 'o': chosen.dump = optarg; break;
        case 'q': chosen.how = (method){1, 0, 0}; break;
        case 'j': chosen.json = true; break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: fputs(usage, stderr); exit(EXIT_USAGE);
        }
    }
    chosen.filters = arguments + optind;
    return chosen;
}

static bool is_chosen(const settings *chosen, const visum_op *op, const visum_bench_case *spec)
{
    char name[128];
    snprintf(name, sizeof name, "%s: %s", op->name, spec->label);
    for (char *const *filter = chosen->filters; *filter; filter++)
        if (strstr(name, *filter))
            return true;
    return !chosen->filters[0];
}

static visum_bench_case adjust_case(const settings *chosen, visum_bench_case spec)
{
    int64_t *const sizes[] = {&spec.width, &spec.height, &spec.channels, &spec.batch};
    for (int i = 0; i < VISUM_COUNT(sizes) && chosen->shape[i]; i++)
        *sizes[i] = chosen->shape[i];
    if (chosen->type >= 0)
        spec.type = chosen->type;
    if (chosen->shape[0] || chosen->type >= 0)
        spec.gpu_target = spec.host_target = spec.cpu_target = 0;
    return spec;
}

static bool measure_row(measurements *to, const settings *chosen, workload *work,
                        const visum_device_info *gpu)
{
    if (uses_engine(work))
        return measure_engine(to, work, &chosen->how, gpu ? gpu->name : "cpu");
    measure_cpu(to, work, &chosen->how, !gpu || strcmp(chosen->device, "auto") == 0);
    if (gpu)
        measure_gpu(to, work, &chosen->how, gpu->name);
    return true;
}

typedef struct inputs_and_devices {
    visum_image photo;
    const visum_device_info *cpu, *gpu; /* the second is NULL if there is none */
} inputs_and_devices;

/* Returns whether every result was right. */
static bool run_row(const settings *chosen, const visum_op_def *op, visum_bench_case spec,
                    const inputs_and_devices *with, int *rows)
{
    workload work;
    measurements got = {0};
    bool is_right = true;
    if (workload_create(&work, op, spec, &with->photo) &&
        measure_row(&got, chosen, &work, with->gpu)) {
        if (!*rows)
            print_machine(with->cpu, with->gpu, chosen->json);
        if (chosen->dump)
            dump_operands(&work, chosen->dump, *rows);
        is_right = print_row(&work, &got, chosen->json);
        ++*rows;
    } else {
        fprintf(stderr, "visum-bench: skipped a row: %s\n", visum_last_error());
    }
    workload_destroy(&work);
    return is_right;
}

/* The operations of the table, and then expressions, each of which replaces the one before. */
static const visum_op_def *find_rows(int index, const visum_bench_case **rows,
                                     visum_expression **expression)
{
    static const struct {
        const char *text;
        visum_bench_case rows[2];
    } expressions[] = {
        {"count(abs(a - b) > 25)",
         {{"difference, threshold, count", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 8.5,
           .cpu_target = 1}}},
        {"min(max(abs(a - b), c) + a, 200) & b",
         {{"a chain of five", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 2}}},
    };
    const visum_op_def *op = benchmarked_operation(index);
    *rows = op ? op->bench : NULL;
    for (int i = 0; !op && benchmarked_operation(i); i++)
        index--;
    visum_expression_destroy(*expression);
    *expression = NULL;
    if (op || index >= VISUM_COUNT(expressions))
        return op;
    require(visum_expression_create(expression, expressions[index].text));
    *rows = expressions[index].rows;
    return visum_op_def_of(visum_expression_op(*expression));
}

int main(int count, char **arguments)
{
    const settings chosen = parse_arguments(count, arguments);
    visum_device_info cpu = {sizeof cpu}, device = {sizeof device};
    require(visum_device_describe(&cpu, "cpu"));
    require(visum_device_describe(&device, chosen.device));
    if (device.gpu < 0 && strchr(chosen.device, ':'))
        refuse("VISUM_CPU chooses the instruction set, not --device", chosen.device);
    inputs_and_devices with = {load_photo(chosen.photo), &cpu, device.gpu >= 0 ? &device : NULL};

    int rows = 0;
    bool any_chosen = false, all_right = true;
    visum_expression *expression = NULL;
    const visum_bench_case *spec = NULL;
    const visum_op_def *op = NULL;
    for (int i = 0; (op = find_rows(i, &spec, &expression)); i++) {
        for (; spec && spec->label; spec++) {
            if (!is_chosen(&chosen, &op->info, spec))
                continue;
            any_chosen = true;
            all_right &= run_row(&chosen, op, adjust_case(&chosen, *spec), &with, &rows);
        }
    }
    require(visum_image_free(&with.photo));
    if (!any_chosen)
        refuse("no row's name contains", chosen.filters[0]);
    return rows && all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
