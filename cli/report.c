/* Prints an operation's results and the list of devices, as text or as one line of JSON. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "job.h"

static void print_json_member(const char *before, const char *key, const char *value)
{
    printf("%s\"%s\": ", before, key);
    print_json_string(value);
}

static phrase format_element(const void *values, int64_t index, visum_type type, bool json)
{
    switch (type) {
    case VISUM_U32: return make_phrase("%" PRIu32, ((const uint32_t *)values)[index]);
    case VISUM_S32: return make_phrase("%" PRId32, ((const int32_t *)values)[index]);
    case VISUM_U64: return make_phrase("%" PRIu64, ((const uint64_t *)values)[index]);
    case VISUM_S64: return make_phrase("%" PRId64, ((const int64_t *)values)[index]);
    default: break;
    }
    const double value =
        type == VISUM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
    /* JSON has no NaN and no infinity. */
    return json && !isfinite(value) ? make_phrase("null") : format_number(value);
}

static void print_row(const visum_image *result, int64_t y, bool json)
{
    const char *row = (const char *)result->data + y * result->row_stride;
    const char *joint = json ? ", " : " ";
    for (int64_t i = 0; i < result->width * result->channels; i++)
        printf("%s%s", i ? joint : "", format_element(row, i, result->type, json).text);
}

static void print_values(const visum_image *result, bool json)
{
    const bool nested = json && result->height > 1;
    for (int64_t y = 0; y < result->height; y++) {
        printf("%s%s", y ? ", " : "", nested ? "[" : "");
        print_row(result, y, json);
        fputs(nested ? "]" : "", stdout);
    }
}

/* With many photos, and with a video, each line of text says what it is about. */
static void print_label(const job *work, const moment *when)
{
    if (when) {
        printf("frame %" PRId64 " at %.3f s: ", when->frame, when->seconds);
    } else if (work->cmd->is_one_of_many) {
        print_plainly(stdout, work->cmd->input_paths[0]);
        fputs(": ", stdout);
    }
}

static int64_t count_found(const job *work)
{
    return *(const int64_t *)work->outputs.host[FOUND_COUNT].data;
}

static void print_text_results(const job *work, const moment *when)
{
    const command *cmd = work->cmd;
    for (int64_t y = 0; is_detect(cmd->op) && y < count_found(work); y++) {
        print_label(work, when);
        print_row(&work->outputs.host[FOUND_BOXES], y, false);
        putchar('\n');
    }
    for (int32_t i = 0; !is_detect(cmd->op) && i < cmd->op->output_count; i++) {
        const visum_operand *output = visum_op_output(cmd->op, i);
        if (is_small_result(output)) {
            print_label(work, when);
            printf("%s: ", output->name);
            print_values(&work->outputs.host[i], false);
            putchar('\n');
        }
    }
    if (work->truth.data)
        printf("end_point_error: %.4f\n", end_point_error(work->outputs.host, &work->truth));
}

static void print_json_outputs(const job *work)
{
    const command *cmd = work->cmd;
    for (int32_t i = 0; i < cmd->op->output_count; i++) {
        const visum_operand *output = visum_op_output(cmd->op, i);
        if (!is_small_result(output)) {
            if (cmd->output_paths[i])
                print_json_member(", ", output->name, cmd->output_paths[i]);
            continue;
        }
        bool is_array = output->kind == VISUM_OPERAND_VECTOR;
        printf(", \"%s\": %s", output->name, is_array ? "[" : "");
        print_values(&work->outputs.host[i], true);
        fputs(is_array ? "]" : "", stdout);
    }
    if (work->truth.data) {
        const double error = end_point_error(work->outputs.host, &work->truth);
        print_json_member(", ", "truth", cmd->truth_path);
        printf(", \"end_point_error\": %s", format_element(&error, 0, VISUM_F64, true).text);
    }
}

static void print_json_detections(const job *work)
{
    const command *cmd = work->cmd;
    visum_cascade_info cascade = {sizeof cascade};
    if (visum_cascade_describe(cmd->cascade, &cascade) >= 0)
        print_json_member(", ", "cascade", cascade.path);
    if (only_output(cmd))
        print_json_member(", ", "dst", only_output(cmd));
    printf(", \"count\": %" PRId64 ", \"boxes\": [", count_found(work));
    for (int64_t y = 0; y < count_found(work); y++) {
        fputs(y ? ", [" : "[", stdout);
        print_row(&work->outputs.host[FOUND_BOXES], y, true);
        putchar(']');
    }
    for (int32_t i = FOUND_NEIGHBORS; i < FOUND_PARTS; i++) {
        visum_image list = work->outputs.host[i];
        list.width = count_found(work);
        printf("], \"%s\": [", visum_op_output(cmd->op, i)->name);
        print_row(&list, 0, true);
    }
    putchar(']');
}

static void print_json_results(const job *work, const moment *when)
{
    const command *cmd = work->cmd;
    print_json_member("{", "operation", dashed(cmd->op->name).text);
    print_json_member(", ", "device", name_of_gpu(work->gpu).text);
    for (int32_t i = 0; i < cmd->op->input_count; i++)
        if (cmd->input_paths[i])
            print_json_member(", ", visum_op_input(cmd->op, i)->name, cmd->input_paths[i]);
    if (when)
        printf(", \"frame\": %" PRId64 ", \"time\": %s", when->frame,
               format_number(when->seconds).text);
    (is_detect(cmd->op) ? print_json_detections : print_json_outputs)(work);
    puts("}");
}

visum_status print_results(const job *work, const moment *when)
{
    const command *cmd = work->cmd;
    const visum_image *outputs = work->outputs.host;
    for (int32_t i = 0; i < cmd->op->output_count; i++)
        if (!cmd->output_paths[i] && visum_type_size(outputs[i].type) < 4)
            return visum_set_error(VISUM_ERROR_TYPE, "cannot print a result of type %s",
                                   visum_type_name(outputs[i].type));
    if (is_path(only_output(cmd), STANDARD_OUTPUT))
        return VISUM_OK;
    flockfile(stdout);
    if (isatty(STDOUT_FILENO))
        hide_progress();
    (cmd->json ? print_json_results : print_text_results)(work, when);
    const visum_status status = flush_output();
    funlockfile(stdout);
    return status;
}

visum_status flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return VISUM_OK;
    return visum_set_error(VISUM_ERROR_FILE, "standard output: cannot write: %s", strerror(errno));
}

static phrase driver_version(const visum_device_info *info)
{
    return make_phrase("%d.%d", info->driver_version / 1000, info->driver_version % 1000 / 10);
}

static void print_text_device(const visum_device_info *info)
{
    const char *unit = info->gpu < 0 ? "thread" : "multiprocessor";
    printf("%s: %s, %s, %d %s%s, %.1f GiB", info->name, info->model, info->architecture,
           info->processors, unit, info->processors == 1 ? "" : "s",
           (double)info->memory_size / (1 << 30));
    if (info->gpu >= 0)
        printf(", driver for CUDA %s", driver_version(info).text);
    putchar('\n');
}

static void print_json_device(const visum_device_info *info)
{
    print_json_member(info->gpu < 0 ? "{" : ", {", "name", info->name);
    print_json_member(", ", "model", info->model);
    print_json_member(", ", "architecture", info->architecture);
    printf(", \"processors\": %d, \"memory_size\": %" PRId64, info->processors, info->memory_size);
    if (info->gpu >= 0)
        print_json_member(", ", "driver_version", driver_version(info).text);
    putchar('}');
}

static visum_status print_device(const char *name, bool json)
{
    visum_device_info info = {.size = sizeof info};
    visum_status status = visum_device_describe(&info, name);
    if (status >= 0)
        (json ? print_json_device : print_text_device)(&info);
    return status;
}

/* A GPU may be listed and yet be too old, or be held by another process. */
static bool is_usable(const char *name)
{
    visum_stream *stream = NULL;
    visum_status status = visum_stream_create(&stream, name);
    visum_stream_destroy(stream);
    return status >= 0;
}

/* False and a message if there is no GPU, or one is unusable. */
static bool print_gpus(bool json)
{
    int32_t count = visum_gpu_count();
    bool all_usable = count > 0;
    for (int32_t i = 0; i < count; i++) {
        phrase name = make_phrase("cuda:%d", i);
        all_usable &= print_device(name.text, json) >= 0 && is_usable(name.text);
    }
    return all_usable;
}

visum_status print_info(bool json)
{
    printf(json ? "{\"version\": \"%s\", \"devices\": [" : "visum %s\n", visum_version());
    visum_status status = print_device("cpu", json);
    if (status < 0)
        return status;
    bool usable = print_gpus(json);
    if (json && usable) {
        puts("], \"gpu_error\": null}");
    } else if (json) {
        print_json_member("], ", "gpu_error", visum_last_error());
        puts("}");
    } else if (!usable) {
        printf("cuda: %s\n", visum_last_error());
    }
    return VISUM_OK;
}
