/* Tests that need a process of their own, since the driver is loaded once and for good. */
#ifndef VISUM_TESTS_SCENARIO_H
#define VISUM_TESTS_SCENARIO_H

typedef struct scenario {
    const char *name;
    void (*run)(void); /* it may use cmocka's assertions */
    /* NAME=VALUE for the environment, and what scenario_words() gives. Any may be NULL. */
    const char *settings[2], *words;
} scenario;

/* For the start of main(): in a scenario's process, runs it and exits. */
void become_scenario(const scenario *list, int count, char *const *arguments);

/* Runs each in a new process, which must exit with 0 and print nothing. Returns how many failed. */
int run_scenarios(const scenario *list, int count);

const char *scenario_words(void);

/* Runs `body` in a forked child, and gives the status from waitpid(). */
int run_forked(void (*body)(void));

#endif
