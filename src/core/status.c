#include "core/status.h"
#include "core/system.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_message[VISUM_MESSAGE_SIZE];
static _Thread_local const char *scope;

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    visum_log_handler handler;
    void *context;
} logger = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER, NULL, NULL};

const char *visum_version(void)
{
    return VISUM_VERSION_TEXT;
}

const char *visum_status_name(visum_status status)
{
    switch (status) {
    case VISUM_WARNING_OVERFLOW: return "list too short";
    case VISUM_OK: return "success";
    case VISUM_ERROR_ARGUMENT: return "invalid argument";
    case VISUM_ERROR_TYPE: return "unsupported element type";
    case VISUM_ERROR_SHAPE: return "mismatched shape";
    case VISUM_ERROR_WRONG_MEMORY: return "wrong kind of memory";
    case VISUM_ERROR_OUT_OF_MEMORY: return "out of memory";
    case VISUM_ERROR_LIMIT: return "limit exceeded";
    case VISUM_ERROR_NO_DEVICE: return "device unavailable";
    case VISUM_ERROR_DRIVER: return "driver error";
    case VISUM_ERROR_CONTEXT_LOST: return "GPU context lost";
    case VISUM_ERROR_CAPTURE: return "not possible under capture";
    case VISUM_ERROR_FILE: return "file error";
    case VISUM_ERROR_FORMAT: return "bad file format";
    default: return status < 0 ? "unknown error" : "unknown warning";
    }
}

const char *visum_last_error(void)
{
    return last_message;
}

const char *visum_error_scope(const char *name)
{
    const char *previous = scope;
    scope = name;
    return previous;
}

static void acquire_logger(void)
{
    pthread_mutex_lock(&logger.lock);
}

static void release_logger(void)
{
    pthread_mutex_unlock(&logger.lock);
}

static void guard_logger_at_fork(void)
{
    visum_at_fork(acquire_logger, release_logger, release_logger);
}

static void lock_logger(void)
{
    pthread_once(&logger.once, guard_logger_at_fork);
    acquire_logger();
}

void visum_set_log_handler(visum_log_handler handler, void *context)
{
    lock_logger();
    logger.handler = handler;
    logger.context = context;
    release_logger();
}

void visum_report(visum_log_level level, const char *format, ...)
{
    lock_logger();
    const visum_log_handler handler = logger.handler;
    void *context = logger.context;
    release_logger();
    if (!handler)
        return;

    char text[VISUM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    handler(context, level, text);
}

visum_status visum_set_error(visum_status status, const char *format, ...)
{
    /* Formatted aside, since the arguments may point into the old message. */
    char text[VISUM_MESSAGE_SIZE] = "";
    if (scope)
        visum_append(text, sizeof text, "%s: ", scope);
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    va_end(arguments);

    memcpy(last_message, text, sizeof text);
    visum_report(status < 0 ? VISUM_LOG_ERROR : VISUM_LOG_WARNING, "%s", text);
    return status;
}

void visum_append(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}
