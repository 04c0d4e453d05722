/* The output: a table, or one JSON object on each line; and the operands, for other programs. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

static void print_json_text(const char *key, const char *text)
{
    printf("\"%s\": \"", key);
    for (; *text; text++)
        printf(*text == '"' || *text == '\\' || (unsigned char)*text < ' ' ? "\\u%04x" : "%c",
               *text);
    printf("\", ");
}

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

void print_machine(const visum_device_info *cpu, const visum_device_info *gpu, bool json)
{
    const char *npp = gpu ? npp_version() : NULL;
    if (json) {
        printf("{");
        print_json_text("visum", visum_version());
        print_json_text("cpu", cpu->model);
        print_json_text("instruction_set", cpu->architecture);
        print_json_text("gpu", gpu ? gpu->model : "");
        print_json_text("npp", npp ? npp : "");
        printf("\"gpu_index\": %d, \"driver\": %d, \"threads\": %d}\n", gpu ? gpu->gpu : -1,
               gpu ? gpu->driver_version : 0, cpu->processors);
        return;
    }
    printf("visum %s; %s, %s, %d threads; %s; NPP %s\n", visum_version(), cpu->model,
           cpu->architecture, cpu->processors, gpu ? gpu->model : "no GPU", npp ? npp : "not used");
    printf("%-36s%10s%10s%10s%10s%10s%10s%10s %10s%10s  result\n", "microseconds", "floor",
           "replay", "target", "plain", "to host", "1st call", "NPP", "1 thread", "all");
}

static void print_json_list(const visum_list *list)
{
    printf("[");
    for (int64_t i = 0; i < list->count; i++)
        printf("%s%.17g", i ? ", " : "", list->values[i]);
    printf("]");
}

static void print_json_matrix(const visum_matrix *matrix)
{
    printf("[");
    for (int64_t row = 0; row < matrix->rows; row++) {
        printf("%s", row ? ", " : "");
        print_json_list(&(visum_list){matrix->values + row * matrix->columns, matrix->columns});
    }
    printf("]");
}

static void print_json_options(const workload *work)
{
    printf("\"options\": {");
    const char *joint = "";
    visum_cascade_info cascade = {sizeof cascade};
    if (work->cascade && visum_cascade_describe(work->cascade, &cascade) >= 0)
        print_json_text("cascade", cascade.path);
    for (int i = 0; i < work->op->info.option_count; i++) {
        const visum_option *option = &work->op->options[i];
        const void *field = work->options.options.bytes + option->offset;
        printf("%s\"%s\": ", joint, option->name);
        if (option->kind == VISUM_OPTION_LIST)
            print_json_list(field);
        else if (option->kind == VISUM_OPTION_MATRIX)
            print_json_matrix(field);
        else if (option->kind == VISUM_OPTION_PAIR)
            printf("[%d, %d]", ((const int32_t *)field)[0], ((const int32_t *)field)[1]);
        else if (option->kind == VISUM_OPTION_REAL)
            printf("%.17g", *(const double *)field);
        else if (option->kind != VISUM_OPTION_CHOICE)
            printf("%d", *(const int32_t *)field);
        else
            printf("\"%s\"",
                   *(const int32_t *)field < 0 ? "auto" : option->choices[*(const int32_t *)field]);
        joint = ", ";
    }
    printf("}, ");
}

static void print_json_operands(const char *key, const visum_operand *names,
                                const visum_image *images)
{
    printf("\"%s\": [", key);
    const char *joint = "";
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        const visum_image *image = &images[i];
        if (!image->data)
            continue;
        printf("%s{\"name\": \"%s\", \"type\": \"%s\", \"shape\": [%" PRId64 ", %" PRId64
               ", %" PRId64 ", %" PRId64 "]}",
               joint, names[i].name, visum_type_name(image->type), image->batch, image->height,
               image->width, image->channels);
        joint = ", ";
    }
    printf("], ");
}

static bool is_right(const measurements *got)
{
    return got->cpu_is_right && (got->gpu_is_right || !got->first_call);
}

static void print_json_row(const workload *work, const measurements *got)
{
    const visum_bench_case *spec = &work->spec;
    printf("{");
    print_json_text("operation", work->op->info.name);
    print_json_text("label", spec->label);
    print_json_options(work);
    print_json_operands("inputs", work->op->inputs, work->host.inputs);
    print_json_operands("outputs", work->op->outputs, work->host.outputs);
    printf("\"offset\": %" PRId64 ", \"bytes\": %" PRId64 ", \"gpu_target\": %g, "
           "\"host_target\": %g, \"cpu_target\": %g, ",
           spec->offset, work->bytes, spec->gpu_target, spec->host_target, spec->cpu_target);
    printf("\"floor\": %g, \"replay\": %g, \"plain\": %g, \"to_host\": %g, \"first_call\": %g, "
           "\"npp\": %g, \"cpu_one\": %g, \"cpu_all\": %g, ",
           got->floor * 1e6, got->replay * 1e6, got->plain * 1e6, got->to_host * 1e6,
           got->first_call * 1e6, got->npp * 1e6, got->cpu_one * 1e6, got->cpu_all * 1e6);
    printf("\"flow_error\": %g, \"iterations\": %" PRId64 ", ", got->flow_error, got->iterations);
    printf("\"npp_agrees\": %s, \"right\": %s}\n", json_bool(got->npp_agrees),
           json_bool(is_right(got)));
}

static void print_time(double seconds)
{
    if (seconds)
        printf("%10.*f", seconds < 1e-4 ? 2 : 0, seconds * 1e6);
    else
        printf("%10s", "");
}

static void print_table_row(const workload *work, const measurements *got)
{
    char name[128];
    snprintf(name, sizeof name, "%s: %s", work->op->info.name, work->spec.label);
    printf("%-36s", name);
    const double gpu_times[] = {got->floor, got->replay,  work->spec.gpu_target / 1e6,
                                got->plain, got->to_host, got->first_call,
                                got->npp};
    for (int i = 0; i < VISUM_COUNT(gpu_times); i++)
        print_time(got->first_call ? gpu_times[i] : 0);
    printf("%s", got->npp && !got->npp_agrees ? "≠" : " ");
    print_time(got->cpu_one);
    print_time(got->cpu_all);
    printf("  %s", is_right(got)       ? "right"
                   : got->cpu_is_right ? "WRONG on the GPU"
                                       : "WRONG on the CPU");
    if (got->flow_error)
        printf("; %s; off by %.3f pixels", work->spec.options, got->flow_error);
    printf(got->iterations ? " after %" PRId64 " iterations\n" : "\n", got->iterations);
}

bool print_row(const workload *work, const measurements *got, bool json)
{
    (json ? print_json_row : print_table_row)(work, got);
    fflush(stdout);
    return is_right(got);
}

static void dump_image(const visum_image *image, const char *folder, int row, const char *name)
{
    if (!image->data)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d-%s.raw", folder, row, name);
    FILE *file = fopen(path, "wb");
    bool written = file;
    for (int64_t i = 0; written && i < image->batch * image->height; i++)
        written = fwrite(visum_element_at(image, i / image->height, i % image->height, 0, 0),
                         (size_t)visum_row_bytes(image), 1, file);
    if (!file || fclose(file) || !written)
        require(VISUM_FAIL(VISUM_ERROR_FILE, "cannot write %s: %s", path, strerror(errno)));
}

void dump_operands(const workload *work, const char *folder, int row)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        dump_image(&work->host.inputs[i], folder, row, work->op->inputs[i].name);
        dump_image(&work->host.outputs[i], folder, row, work->op->outputs[i].name);
    }
}
