/* Each allocation on the host fails in turn. The program replaces malloc(), so those of the codecs
 * fail too. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <visum/video.h>

#include "support/placed.h"
#include "support/poison.h"
#include "support/unit.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#if VISUM_TESTS_ASAN
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size), *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size), *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *block);

/* These run before a sanitizer is ready. */
#define EARLY __attribute__((no_sanitize("address", "undefined"), visibility("default")))

static atomic_long countdown, live_blocks;

/* The stand-in driver has countdowns of its own. */
static const char *spared_library = "standin/";

/* AddressSanitizer ends the program if it lacks memory as a thread starts. */
EARLY bool must_fail(void *caller);
EARLY bool must_fail(void *caller)
{
    Dl_info info;
    if (countdown <= 0 || (VISUM_TESTS_ASAN && gettid() != getpid()) ||
        (dladdr(caller, &info) && strstr(info.dli_fname, spared_library)) || --countdown)
        return false;
    errno = ENOMEM;
    return true;
}

EARLY void *counted(void *block);
EARLY void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

EARLY void *malloc(size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(REAL(malloc)(size));
}

EARLY void *calloc(size_t count, size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(REAL(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size)
{
    if (must_fail(__builtin_return_address(0)))
        return NULL;
    return block ? REAL(realloc)(block, size) : counted(REAL(malloc)(size));
}

EARLY void *aligned_alloc(size_t alignment, size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(REAL(memalign)(alignment, size));
}

EARLY int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (must_fail(__builtin_return_address(0)))
        return ENOMEM;
    *block = counted(REAL(memalign)(alignment, size));
    return *block ? 0 : ENOMEM;
}

EARLY void free(void *block)
{
    live_blocks -= block != NULL;
    REAL(free)(block);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

typedef visum_status (*job)(const void *context);

/* Returns whether an allocation failed. */
static bool run_failing(job run, const void *context, long count)
{
    visum_set_error(VISUM_OK, "%s", "");
    countdown = count;
    const visum_status status = run(context);
    const bool has_fired = atomic_exchange(&countdown, 0) == 0;
    if (status < 0 && (!has_fired || !visum_last_error()[0]))
        fail_msg("%s: \"%s\"", visum_status_name(status), visum_last_error());
    return has_fired;
}

/* The first pass meets empty caches. After it, no failure may change the count of blocks; with
 * AddressSanitizer, whose strdup() is not counted, its own check for leaks stands in for that. */
static void fail_in_turn(job run, const void *context)
{
    for (long count = 1; run_failing(run, context, count); count++) {
    }
    must(run(context));
    const long before = live_blocks;
    for (long count = 1; run_failing(run, context, count); count++) {
        must(run(context));
        if (!VISUM_TESTS_ASAN && live_blocks != before)
            fail_msg("the failure of allocation %ld leaks", count);
    }
}

static visum_status run_on_a_new_stream(const void *context)
{
    visum_stream *stream = NULL;
    VISUM_TRY(visum_stream_create(&stream, current_device()));
    const visum_status status = run_case(context, stream);
    const long left = atomic_exchange(&countdown, -1);
    must(visum_stream_synchronize(stream));
    visum_stream_destroy(stream);
    assert_true(status < 0 || has_right_results(context));
    countdown = left;
    return status;
}

static void each_allocation_of_each_operation_fails(void **state)
{
    for (int op = 0; tested_op(op); op++) {
        if (visum_stream_gpu(*state) >= 0 && !standin_can_run(tested_op(op)))
            continue;
        test_case drawn;
        draw_solved_case(&drawn, tested_op(op), 5, 0.002);
        placed_case placed = place_case(&drawn, *state, true);
        fail_in_turn(run_on_a_new_stream, &placed);
        remove_case(&placed);
        free_case(&drawn);
    }
    release_tested_ops();
}

static const char cascade_text[] =
    "<opencv_storage><cascade><stageType>BOOST</stageType><featureType>LBP</featureType><height>9"
    "</height><width>9</width><featureParams><maxCatCount>256</maxCatCount></featureParams><stages>"
    "<_><stageThreshold>0.1</stageThreshold><weakClassifiers><_><internalNodes>0 -1 0 1 2 3 4 5 6 "
    "7 8</internalNodes><leafValues>-1 1</leafValues></_></weakClassifiers></_></stages><features>"
    "<_><rect>0 0 3 2</rect></_></features></cascade></opencv_storage>";

typedef struct objects {
    visum_stream *stream;
    visum_cascade *cascade;
    visum_flow *video;
    visum_arena *arena;
    visum_event *event;
    visum_timer *timer;
    visum_image frame, flow;
} objects;

/* Each text is new, so that it is compiled. The stand-in refuses to run it. */
static visum_status evaluate_anew(visum_stream *stream, const visum_image *image)
{
    static int number;
    char text[64];
    snprintf(text, sizeof text, "min(a * %d, 9) + sqrt(a)", number++ % 1000);
    const visum_status status =
        visum_evaluate(stream, text, &(visum_binding){"a", image}, 1, NULL, &image, 1, NULL);
    return status == VISUM_ERROR_DRIVER ? VISUM_OK : status;
}

static visum_status use_objects(objects *made)
{
    VISUM_TRY(visum_stream_create(&made->stream, current_device()));
    VISUM_TRY(visum_cascade_load_memory(&made->cascade, cascade_text, strlen(cascade_text)));
    VISUM_TRY(visum_flow_create(&made->video));
    VISUM_TRY(visum_event_create(&made->event));
    VISUM_TRY(visum_timer_create(&made->timer, made->stream));
    VISUM_TRY(visum_arena_create(&made->arena, visum_stream_allocator(made->stream), 1 << 16));
    const visum_allocator *allocator = visum_arena_allocator(made->arena);
    VISUM_TRY(visum_image_alloc(&made->frame, allocator, VISUM_F32, 16, 16, 1, 1));
    VISUM_TRY(visum_image_alloc(&made->flow, allocator, VISUM_F32, 16, 16, 2, 1));
    VISUM_TRY(visum_fill(made->stream, &made->frame, &(double){0.5}, 1));
    for (int i = 0; i < 2; i++)
        VISUM_TRY(visum_flow_next(made->stream, made->video, &made->frame, NULL, &made->flow, NULL,
                                  NULL));
    return visum_event_record(made->event, made->stream);
}

static visum_status make_and_end_objects(const void *context)
{
    (void)context;
    objects made = {0};
    const visum_status status = use_objects(&made);
    visum_timer_destroy(made.timer);
    visum_event_destroy(made.event);
    visum_flow_destroy(made.video);
    visum_cascade_destroy(made.cascade);
    visum_arena_destroy(made.arena);
    visum_stream_destroy(made.stream);
    return status;
}

static void each_allocation_behind_each_object_fails(void **state)
{
    (void)state;
    fail_in_turn(make_and_end_objects, NULL);
}

static visum_status compile_an_expression(const void *context)
{
    visum_stream *const *stream = context;
    visum_image image;
    VISUM_TRY(visum_image_alloc(&image, visum_stream_allocator(*stream), VISUM_F32, 8, 8, 1, 1));
    visum_status status = visum_fill(*stream, &image, &(double){1}, 1);
    status = status < 0 ? status : evaluate_anew(*stream, &image);
    visum_image_free(&image);
    return status;
}

static void each_allocation_of_a_new_expression_fails(void **state)
{
    long count = 1;
    while (run_failing(compile_an_expression, state, count))
        count++;
    assert_true(count > 4);
}

static visum_status write_and_read_a_photo(const void *path)
{
    static float samples[6][7][3];
    const bool is_flow = strstr(path, ".flo");
    const visum_image image = visum_image_wrap(samples, VISUM_F32, 7, 6, is_flow ? 2 : 3, 0);
    visum_write_options writing = visum_write_defaults();
    visum_read_options reading = visum_read_defaults();
    writing.allow_loss = 1;
    VISUM_TRY(visum_image_write(&image, path, &writing));
    VISUM_TRY(visum_metadata_create(&reading.metadata));
    visum_image read = {0};
    const visum_status status = visum_image_read(&read, path, &reading);
    assert_int_equal(read.width, status < 0 ? 0 : image.width);
    visum_image_free(&read);
    visum_metadata_destroy(reading.metadata);
    return status;
}

static visum_status write_and_read_a_video(const void *path)
{
    const visum_video_format format = {
        sizeof format,   VISUM_VIDEO_YUV420, 8, 6, 8, .orientation = 1,
        .rate = {25, 1}, .tick = {1, 25}};
    visum_video_writer *writer = NULL;
    visum_video_reader *reader = NULL;
    visum_frame frame;
    int32_t has_frame = 0;
    VISUM_TRY(visum_frame_alloc(&frame, NULL, &format));
    memset(frame.data.data, 0, (size_t)frame.data.width);
    visum_status status = visum_video_create(&writer, path, &format, NULL, NULL);
    status = status < 0 ? status : visum_video_write(writer, &frame);
    status = status < 0 ? status : visum_video_finish(writer);
    status = status < 0 ? status : visum_video_open(&reader, NULL, path, NULL);
    status = status < 0 ? status : visum_video_read(reader, &frame, &has_frame);
    assert_int_equal(has_frame, status >= 0);
    visum_video_close(reader);
    visum_video_destroy(writer);
    visum_image_free(&frame.data);
    return status;
}

static void each_allocation_for_each_kind_of_file_fails(void **state)
{
    (void)state;
    static const char *const kinds[] = {"png", "jpg", "webp", "bmp", "pam", "pfm", "flo", "y4m"};
    char folder[] = "/tmp/visum-test-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    for (int i = 0; i < VISUM_COUNT(kinds); i++) {
        snprintf(path, sizeof path, "%s/file.%s", folder, kinds[i]);
        fail_in_turn(strstr(path, ".y4m") ? write_and_read_a_video : write_and_read_a_photo, path);
        assert_int_equal(unlink(path), 0);
    }
    assert_int_equal(rmdir(folder), 0); /* no temporary file is left */
}

static visum_status write_a_photo(const void *path)
{
    static uint8_t samples[6][7][3];
    const visum_image image = visum_image_wrap(samples, VISUM_U8, 7, 6, 3, 0);
    return visum_image_write(&image, path, NULL);
}

/* libtiff 4.5 leaks if one of its own allocations fails, and may crash if it is reading. */
static void each_allocation_for_tiff_fails(void **state)
{
    (void)state;
    char folder[] = "/tmp/visum-test-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/file.tif", folder);
    const bool has_tiff = write_a_photo(path) >= 0 || !strstr(visum_last_error(), "has no TIFF");
    if (has_tiff) {
        for (long count = 1; !VISUM_TESTS_ASAN && run_failing(write_a_photo, path, count);
             count++) {
        }
        const char *usual = spared_library;
        spared_library = "libtiff";
        fail_in_turn(write_and_read_a_photo, path);
        spared_library = usual;
        assert_int_equal(unlink(path), 0);
    }
    assert_int_equal(rmdir(folder), 0);
    if (!has_tiff)
        skip();
}

int main(void)
{
    choose_devices(ON_CPU | ON_STANDIN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_each_operation_fails),
        cmocka_unit_test(each_allocation_behind_each_object_fails),
        cmocka_unit_test(each_allocation_of_a_new_expression_fails),
        cmocka_unit_test(each_allocation_for_each_kind_of_file_fails),
        cmocka_unit_test(each_allocation_for_tiff_fails),
    };
    return run_on_each_device(tests);
}
