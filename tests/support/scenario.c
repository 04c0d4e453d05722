#include "support/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/unit.h"

/* Only so that a hang ends. */
enum { PATIENCE_SECONDS = 300 };

static const scenario *running;

const char *scenario_words(void)
{
    return running->words;
}

void become_scenario(const scenario *list, int count, char *const *arguments)
{
    if (!arguments[1])
        return;
    for (running = list; running < list + count; running++) {
        if (strcmp(running->name, arguments[1]) == 0) {
            running->run();
            exit(EXIT_SUCCESS);
        }
    }
    fprintf(stderr, "there is no scenario \"%s\"\n", arguments[1]);
    exit(EXIT_FAILURE);
}

int run_forked(void (*body)(void))
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        /* A failed assertion must end the child, and not go on to the parent's next test. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(PATIENCE_SECONDS);
        body();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    assert_true(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static FILE *output;

static void execute_scenario(void)
{
    for (int i = 0; i < VISUM_COUNT(running->settings) && running->settings[i]; i++)
        putenv((char *)running->settings[i]);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    execl("/proc/self/exe", "/proc/self/exe", running->name, (char *)NULL);
    fail_msg("cannot start this program again");
}

static void test_scenario(void **state)
{
    char printed[4096] = "";
    running = *state;
    output = tmpfile();
    assert_non_null(output);
    const int status = run_forked(execute_scenario);
    rewind(output);
    const size_t length = fread(printed, 1, sizeof printed - 1, output);
    fclose(output);
    fputs(printed, stderr);
    assert_int_equal(status, 0);
    assert_int_equal(length, 0);
}

int run_scenarios(const scenario *list, int count)
{
    struct CMUnitTest tests[64];
    assert_in_range(count, 1, VISUM_COUNT(tests));
    for (int i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){list[i].name, test_scenario, NULL, NULL, (void *)&list[i]};
    return _cmocka_run_group_tests("scenarios", tests, (size_t)count, NULL, NULL);
}
