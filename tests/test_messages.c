/* Statuses, messages, the log, device names, and options structs from other releases. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/op.h"
#include "core/system.h"
#include "support/unit.h"

static void every_status_has_its_own_name(void **state)
{
    (void)state;
    for (visum_status a = VISUM_ERROR_FORMAT; a <= VISUM_OK; a++)
        for (visum_status b = a + 1; b <= VISUM_OK; b++)
            assert_string_not_equal(visum_status_name(a), visum_status_name(b));
    assert_string_equal(visum_status_name(VISUM_ERROR_OUT_OF_MEMORY), "out of memory");
    assert_string_equal(visum_status_name(-1000), "unknown error");
    assert_string_equal(visum_status_name(1000), "unknown warning");
}

static void the_version_is_the_headers(void **state)
{
    (void)state;
    char expected[32];
    snprintf(expected, sizeof expected, "%d.%d.%d", VISUM_VERSION_MAJOR, VISUM_VERSION_MINOR,
             VISUM_VERSION_PATCH);
    assert_string_equal(visum_version(), expected);
}

static void a_message_may_quote_the_last_and_is_cut_to_fit(void **state)
{
    (void)state;
    assert_int_equal(visum_set_error(VISUM_ERROR_FILE, "inner %d", 7), VISUM_ERROR_FILE);
    visum_set_error(VISUM_ERROR_FORMAT, "outer: %s", visum_last_error());
    assert_ok(visum_set_threads(0));
    assert_string_equal(visum_last_error(), "outer: inner 7");
    visum_set_error(VISUM_ERROR_FORMAT, "%5000d", 1);
    assert_int_equal(strlen(visum_last_error()), VISUM_MESSAGE_SIZE - 1);
}

static void *fail_elsewhere(void *seen)
{
    snprintf(seen, 16, "%s", visum_last_error());
    visum_set_error(VISUM_ERROR_FILE, "theirs");
    return NULL;
}

static void each_thread_has_its_own_message(void **state)
{
    (void)state;
    char seen[16] = "unset";
    pthread_t thread;
    visum_set_error(VISUM_ERROR_FILE, "ours");
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, seen), 0);
    pthread_join(thread, NULL);
    assert_string_equal(seen, "");
    assert_string_equal(visum_last_error(), "ours");
}

static void an_operations_name_opens_only_its_own_messages(void **state)
{
    (void)state;
    assert_int_equal(visum_copy(NULL, NULL, NULL), VISUM_ERROR_ARGUMENT);
    assert_string_equal(visum_last_error(), "copy: stream is NULL");
    visum_set_error(VISUM_ERROR_FILE, "plain");
    assert_string_equal(visum_last_error(), "plain");
}

static char log_text[1024];

static void append_to_log(void *context, visum_log_level level, const char *message)
{
    visum_append(context, sizeof log_text, "%d %s\n", level, message);
}

static void start_log(void)
{
    log_text[0] = 0;
    visum_set_log_handler(append_to_log, log_text);
}

static void the_handler_hears_errors_and_warnings_until_removed(void **state)
{
    (void)state;
    start_log();
    visum_set_error(VISUM_ERROR_FILE, "first");
    visum_set_error(1, "second");
    visum_set_log_handler(NULL, NULL);
    visum_set_error(VISUM_ERROR_FILE, "third");
    assert_string_equal(log_text, "0 first\n1 second\n");
}

static visum_device_info describe(const char *device)
{
    visum_device_info info = {.size = sizeof info};
    assert_ok(visum_device_describe(&info, device));
    return info;
}

static void the_environment_sets_threads_and_caps_the_level(void **state)
{
    (void)state;
    setenv("VISUM_THREADS", "5", 1);
    setenv("VISUM_CPU", "baseline", 1);
    assert_ok(visum_set_threads(0));
    const visum_device_info capped = describe("cpu");
    assert_int_equal(capped.processors, 5);
    assert_string_equal(capped.architecture, visum_cpu_level_name(VISUM_CPU_REFERENCE + 1));

    setenv("VISUM_THREADS", "5x", 1);
    setenv("VISUM_CPU", "z80", 1);
    assert_ok(visum_set_threads(0));
    start_log();
    const visum_device_info plain = describe("cpu");
    visum_set_log_handler(NULL, NULL);
    unsetenv("VISUM_THREADS");
    unsetenv("VISUM_CPU");
    assert_int_equal(plain.processors, visum_cpu_count());
    assert_string_equal(plain.architecture, visum_cpu_level_name(visum_cpu_supported_level()));
    assert_non_null(strstr(log_text, "1 VISUM_THREADS=5x is ignored"));
    assert_non_null(strstr(log_text, "1 VISUM_CPU=z80 is ignored"));
    assert_refused(visum_set_threads(-1), VISUM_ERROR_ARGUMENT, "count is -1");
}

static void device_names_are_checked(void **state)
{
    (void)state;
    const char *const wrong[] = {"",      "gpu",   "CPU",     "cpu:",    "cpu:mmx",
                                 "cuda:", "cudax", "cuda:-1", "cuda:0 ", "cuda:99999999999"};
    visum_stream *stream = NULL;
    for (int i = 0; i < VISUM_COUNT(wrong); i++)
        assert_refused(visum_stream_create(&stream, wrong[i]), VISUM_ERROR_ARGUMENT, "it must be");
    assert_refused(visum_stream_create(&stream, "cuda:999"), VISUM_ERROR_NO_DEVICE, "cannot use");
    assert_null(stream);
    assert_refused(visum_stream_create(NULL, "cpu"), VISUM_ERROR_ARGUMENT, "NULL");
}

static void a_description_fills_a_longer_struct_and_refuses_a_shorter(void **state)
{
    (void)state;
    struct {
        visum_device_info info;
        int64_t later;
    } longer = {{.size = sizeof longer}, -1};
    assert_ok(visum_device_describe(&longer.info, "cpu"));
    assert_string_equal(longer.info.name, "cpu");
    assert_int_equal(longer.info.gpu, -1);
    assert_true(longer.info.memory_size > 0 && longer.info.model[0]);
    assert_int_equal(longer.later, 0);
    longer.info.size = 8;
    assert_refused(visum_device_describe(&longer.info, "cpu"), VISUM_ERROR_ARGUMENT, "size");
}

typedef struct sample_options {
    uint32_t size;
    int32_t side;
    visum_norm_kind norm;
    uint32_t reserved;
    double sigma;
    visum_list weights;
    int64_t later; /* unknown to this release */
} sample_options;

enum { KNOWN_SIZE = offsetof(sample_options, later) };

static const visum_option sample_table[] = {
    {"side", "", VISUM_OPTION_INT, offsetof(sample_options, side), 7, 1, 63},
    {"norm", "", VISUM_OPTION_CHOICE, offsetof(sample_options, norm), 1, 0, 0, visum_norm_names},
    {"sigma", "", VISUM_OPTION_REAL, offsetof(sample_options, sigma), -1, 0, 100},
    {"weights", "", VISUM_OPTION_LIST, offsetof(sample_options, weights), 0, 0, 1}};

static sample_options sample_defaults(size_t size)
{
    sample_options options;
    memset(&options, 0xff, sizeof options);
    visum_init_options(sample_table, VISUM_COUNT(sample_table), KNOWN_SIZE, &options, size);
    return options;
}

static visum_status resolve(const sample_options *given, sample_options *result)
{
    visum_any_options resolved = {0};
    const visum_status status = visum_resolve_options(sample_table, VISUM_COUNT(sample_table),
                                                      KNOWN_SIZE, given, &resolved);
    memcpy(result, &resolved, sizeof *result);
    return status;
}

static void shorter_options_are_completed(void **state)
{
    (void)state;
    sample_options given = sample_defaults(8), result;
    assert_int_equal(given.size, 8);
    assert_int_equal(given.norm, -1);
    given.side = 9;
    assert_ok(resolve(&given, &result));
    assert_true(result.side == 9 && result.norm == VISUM_NORM_L2 && result.sigma == -1);
    assert_int_equal(result.weights.count, 0);
    assert_ok(resolve(NULL, &result));
    assert_int_equal(result.side, 7);
    assert_refused(resolve(&(sample_options){0}, &result), VISUM_ERROR_ARGUMENT, "has size 0");
}

static void longer_options_must_be_zero_where_unknown(void **state)
{
    (void)state;
    sample_options given = sample_defaults(sizeof given), result;
    given.sigma = 2.5;
    assert_ok(resolve(&given, &result));
    assert_true(result.sigma == 2.5);
    given.later = 1;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "at byte 40");
    given.reserved = 1;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "at byte 12");
}

static void a_bad_option_is_named_with_its_range(void **state)
{
    (void)state;
    const double weights[] = {0.5, -2};
    sample_options given = sample_defaults(KNOWN_SIZE), result;
    given.weights = (visum_list){weights, 2};
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "weights is -2");
    given.weights.values = NULL;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "count of 2 and no values");
    given.sigma = NAN;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "sigma is nan");
    given.norm = 2;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "one of l1 (0), l2 (1)");
    given.side = 0;
    assert_refused(resolve(&given, &result), VISUM_ERROR_ARGUMENT, "is 0; it must be from 1 to 63");
    given.side = 10000;
    assert_refused(resolve(&given, &result), VISUM_ERROR_LIMIT, "side is 10000");
}

static void check_descriptor(const visum_op *op)
{
    const visum_op_def *def = visum_op_def_of(op);
    assert_ptr_equal(visum_op_find(op->name), op);
    assert_true(op->summary && op->details && def->reference && def->cpu && def->gpu);
    assert_true(def->bench && def->bench->label && (def->trials || !op->option_count));
    for (int i = 0; i < op->input_count; i++)
        assert_true(visum_op_input(op, i)->help && visum_op_input(op, i)->types);
    for (int i = 0; i < op->output_count; i++)
        assert_non_null(visum_op_output(op, i)->help);
    /* The check of reserved bytes relies on the order. */
    for (uint32_t i = 0, previous = 0; i < (uint32_t)op->option_count; i++) {
        const visum_option *option = visum_op_option(op, (int32_t)i);
        assert_non_null(option->help);
        assert_in_range(option->offset, previous + 4, op->options_size - 4);
        previous = option->offset;
    }
    assert_null(visum_op_input(op, op->input_count));
    assert_null(visum_op_output(op, op->output_count));
    assert_null(visum_op_option(op, op->option_count));

    visum_any_options defaults;
    int64_t reach = 0;
    assert_true(op->options_size <= sizeof defaults);
    visum_op_init_options(op, &defaults, op->options_size);
    assert_ok(visum_op_reach(op, &defaults, &reach));
}

static void every_descriptor_is_whole(void **state)
{
    (void)state;
    assert_non_null(visum_op_at(0));
    for (int i = 0; visum_op_at(i); i++)
        check_descriptor(visum_op_at(i));
    assert_null(visum_op_at(-1));
    assert_null(visum_op_find("no_such_operation"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_status_has_its_own_name),
        cmocka_unit_test(the_version_is_the_headers),
        cmocka_unit_test(a_message_may_quote_the_last_and_is_cut_to_fit),
        cmocka_unit_test(each_thread_has_its_own_message),
        cmocka_unit_test(an_operations_name_opens_only_its_own_messages),
        cmocka_unit_test(the_handler_hears_errors_and_warnings_until_removed),
        cmocka_unit_test(the_environment_sets_threads_and_caps_the_level),
        cmocka_unit_test(device_names_are_checked),
        cmocka_unit_test(a_description_fills_a_longer_struct_and_refuses_a_shorter),
        cmocka_unit_test(shorter_options_are_completed),
        cmocka_unit_test(longer_options_must_be_zero_where_unknown),
        cmocka_unit_test(a_bad_option_is_named_with_its_range),
        cmocka_unit_test(every_descriptor_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
