/* Ctrl-C and its kin end the program at once, unless files are being written. Those are then first
 * finished or removed, so that no temporary file stays behind. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

static atomic_int writers, pending;

static void end_if_possible(void)
{
    const int number = pending;
    if (number && !writers) {
        signal(number, SIG_DFL);
        kill(getpid(), number);
    }
}

static void on_signal(int number)
{
    pending = number;
    end_if_possible();
}

void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

bool is_interrupted(void)
{
    return pending;
}

bool hold_interrupts(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return false;
    writers++;
    if (pending)
        release_interrupts(true);
    return true;
}

void release_interrupts(bool is_held)
{
    if (!is_held)
        return;
    writers--;
    end_if_possible();
    while (pending)
        pause(); /* until the last writer is done */
}
