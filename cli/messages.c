/* What goes to standard error: messages, and on a terminal a bar that shows the progress. */
#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum { BAR_WIDTH = 24 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of stderr and the bar */

static struct {
    const char *unit; /* NULL if there is no bar */
    int64_t done, total;
    double start, drawn;
    bool is_shown;
} bar;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void begin_progress(const char *unit, int64_t total)
{
    bar.unit = isatty(STDERR_FILENO) ? unit : NULL;
    bar.total = total;
    bar.start = now();
}

static void erase_bar(void)
{
    if (bar.is_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    bar.is_shown = false;
}

void hide_progress(void)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    pthread_mutex_unlock(&lock);
}

static phrase describe_progress(double seconds)
{
    const double rate = (double)bar.done / seconds;
    if (bar.done > bar.total)
        return make_phrase("%" PRId64 " %s, %.1f a second", bar.done, bar.unit, rate);
    const int64_t left = (int64_t)((double)(bar.total - bar.done) / rate + 0.5);
    char filled[BAR_WIDTH + 1] = "";
    memset(filled, '#', (size_t)(BAR_WIDTH * bar.done / bar.total));
    return make_phrase("[%-*s] %" PRId64 " of %" PRId64 " %s, %" PRId64 ":%02d:%02d left",
                       BAR_WIDTH, filled, bar.done, bar.total, bar.unit, left / 3600,
                       (int)(left / 60 % 60), (int)(left % 60));
}

void advance_progress(void)
{
    pthread_mutex_lock(&lock);
    bar.done++;
    const double time = now();
    if (bar.unit && (!bar.is_shown || time > bar.drawn + 0.2)) {
        struct winsize window = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        /* A line that wraps could not be erased. */
        fprintf(stderr, "\r%.*s\033[K", window.ws_col - 1,
                describe_progress(time - bar.start).text);
        fflush(stderr);
        bar.drawn = time;
        bar.is_shown = true;
    }
    pthread_mutex_unlock(&lock);
}

void print_plainly(FILE *file, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, iscntrl(*c) ? "\\x%02x" : "%c", *c);
}

void print_message(const char *prefix, const char *message)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    fprintf(stderr, "visum: %s", prefix);
    print_plainly(stderr, message);
    fputc('\n', stderr);
    pthread_mutex_unlock(&lock);
}

saved_error save_error(void)
{
    saved_error saved;
    snprintf(saved.text, sizeof saved.text, "%s", visum_last_error());
    return saved;
}

/* The library's messages name arguments; the user knows files. */
visum_status name_inputs(const command *cmd, visum_status status)
{
    const char *separator = ": ";
    for (int32_t i = cmd->op->input_count - 1; status < 0 && i >= 0; i--) {
        if (cmd->input_paths[i]) {
            visum_set_error(status, "%s%s%s", cmd->input_paths[i], separator, visum_last_error());
            separator = ", ";
        }
    }
    return status;
}

/* Writing gives these two statuses when the format would lose something. */
visum_status suggest_allow_loss(const command *cmd, visum_status status)
{
    if (cmd->write.allow_loss || (status != VISUM_ERROR_TYPE && status != VISUM_ERROR_SHAPE))
        return status;
    return visum_set_error(status, "%s, or add --allow-loss to do without", visum_last_error());
}
