/* Messages and the log, inside the library. */
#ifndef VISUM_CORE_STATUS_H
#define VISUM_CORE_STATUS_H

#include <visum/base.h>

enum { VISUM_MESSAGE_SIZE = 1024 };

/* Returns from the calling function if `expression` gives an error. */
#define VISUM_TRY(expression)                                                                      \
    do {                                                                                           \
        const visum_status visum_tried = (expression);                                             \
        if (visum_tried < 0)                                                                       \
            return visum_tried;                                                                    \
    } while (0)

/* visum_set_error(), in a form whose value the compiler and the analyser can see. */
#define VISUM_FAIL(status, ...) (visum_set_error(status, __VA_ARGS__), (visum_status)(status))

#define VISUM_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Makes this thread's messages open with "name: ", or with nothing for NULL. Returns the old name.
 */
const char *visum_error_scope(const char *name);

void visum_report(visum_log_level level, const char *format, ...) VISUM_PRINTF(2, 3);

/* Appends to a text in a buffer of `size` bytes, cutting what does not fit. */
void visum_append(char *text, size_t size, const char *format, ...) VISUM_PRINTF(3, 4);

/* The earlier error, where clean-up follows a step that may have failed. */
static inline visum_status visum_first_error(visum_status earlier, visum_status later)
{
    return earlier < 0 || later == VISUM_OK ? earlier : later;
}

#endif
