/* That the stand-in and the guarded images catch what the other tests rely on them to catch. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "probe/launch.h"
#include "support/guarded.h"
#include "support/measure.h"
#include "support/scenario.h"
#include "support/unit.h"

static probe_memory memory;
static int32_t offence;

static void expect_to_die(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
    close(STDERR_FILENO);
}

static void commit_offence(void)
{
    expect_to_die();
    must(run_probe(open_stream("cuda"), "probe_offences", probe_grid(), offence, &memory));
}

static void kernels_that_break_a_rule_end_the_process(void)
{
    for (offence = OFFENCE_NONE; offence < OFFENCE_NO_BARRIER; offence++)
        if ((run_forked(commit_offence) == 0) != (offence == OFFENCE_NONE))
            fail_msg("offence %d was misjudged", offence);
}

static void a_missing_barrier_gives_poison(void)
{
    visum_stream *stream = open_stream("cuda");
    for (int missing = 0; missing < 2; missing++) {
        int poisoned = 0;
        assert_ok(run_probe(stream, "probe_offences", probe_grid(),
                            missing ? OFFENCE_NO_BARRIER : OFFENCE_NONE, &memory));
        for (int i = 0; i < VISUM_COUNT(memory.threads); i++)
            poisoned += memory.threads[i].neighbour != 1;
        assert_int_equal(poisoned, missing * VISUM_COUNT(memory.threads) / 2);
    }
    visum_stream_destroy(stream);
}

static void read_device_memory(void)
{
    expect_to_die();
    const measure_job job = measure_create(open_stream("cuda"), 4);
    (void)*(volatile uint8_t *)job.image.data;
}

static void the_host_cannot_reach_device_memory(void)
{
    assert_int_not_equal(run_forked(read_device_memory), 0);
}

static void work_runs_only_when_something_waits_for_it(void)
{
    visum_stream *stream = open_stream("cuda"), *other = open_stream("cuda");
    measure_job job = measure_create(stream, 4);
    assert_int_equal(measure_now(stream, &job, 1), 1);
    assert_ok(measure_fill(stream, &job, 2));
    assert_ok(measure_mean(stream, &job));
    assert_ok(visum_stream_synchronize(other));
    assert_int_equal(measured(&job), 1);
    assert_ok(visum_stream_synchronize(stream));
    assert_int_equal(measured(&job), 2);
    assert_refused(VISUM_CU(cuStreamSynchronize, stream->native), VISUM_ERROR_DRIVER,
                   "CUDA_ERROR_INVALID_CONTEXT");
    measure_destroy(&job);
    visum_stream_destroy(stream);
    visum_stream_destroy(other);
}

static void sentinels_notice_a_write_between_pixels(void)
{
    visum_stream *stream = open_stream("cuda");
    const visum_image shape = visum_dense_image(VISUM_U16, 5, 3, 2, 1);
    layout where = dense_layout(&shape);
    where.view.channels = 1;
    guarded_image image = guarded_create(stream, &where, VISUM_MEMORY_DEVICE, NULL);
    visum_image result = dense_host_image(&image.image), wider = image.image;
    for (wider.channels = 1; wider.channels <= 2; wider.channels++) {
        assert_ok(visum_fill(stream, &wider, &(double){7}, 1));
        assert_int_equal(guarded_read(&image, &result), wider.channels == 1);
    }
    assert_ok(visum_image_free(&result));
    guarded_destroy(&image);
    visum_stream_destroy(stream);
}

int main(int count, char **arguments)
{
    (void)count;
    static const scenario scenarios[] = {
        {"broken_rules", kernels_that_break_a_rule_end_the_process},
        {"missing_barrier", a_missing_barrier_gives_poison},
        {"device_memory", the_host_cannot_reach_device_memory},
        {"deferred_work", work_runs_only_when_something_waits_for_it},
        {"sentinels", sentinels_notice_a_write_between_pixels},
    };
    become_scenario(scenarios, VISUM_COUNT(scenarios), arguments);
    choose_devices(ON_STANDIN);
    return run_scenarios(scenarios, VISUM_COUNT(scenarios));
}
