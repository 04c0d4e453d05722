/* Version, statuses, messages and the small types that several families share. */
#ifndef VISUM_BASE_H
#define VISUM_BASE_H

#include <stddef.h>
#include <stdint.h>

#define VISUM_VERSION_MAJOR 0
#define VISUM_VERSION_MINOR 1
#define VISUM_VERSION_PATCH 0

#if defined(_WIN32) && defined(VISUM_BUILDING)
#define VISUM_API __declspec(dllexport)
#define VISUM_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__) && !defined(_WIN32)
#define VISUM_API __attribute__((visibility("default")))
#define VISUM_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define VISUM_API
#define VISUM_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that is running, such as "0.1.0". */
VISUM_API const char *visum_version(void);

/* Negative for errors, positive for warnings: test with `< 0`, since the list will grow.
 * A call that is refused has written nothing. */
typedef int32_t visum_status;
enum {
    VISUM_WARNING_OVERFLOW = 1, /* a list was too short, and holds only the first results */
    VISUM_OK = 0,
    VISUM_ERROR_ARGUMENT = -1,      /* a value out of range, a null pointer, views that overlap */
    VISUM_ERROR_TYPE = -2,          /* an element type that the operation does not take */
    VISUM_ERROR_SHAPE = -3,         /* sizes or channel counts that do not fit together */
    VISUM_ERROR_WRONG_MEMORY = -4,  /* an image lies where the stream cannot use it */
    VISUM_ERROR_OUT_OF_MEMORY = -5, /* on the host, on the GPU, or in a caller's block */
    VISUM_ERROR_LIMIT = -6,         /* input past a stated limit */
    VISUM_ERROR_NO_DEVICE = -7,     /* the device asked for is absent or unusable */
    VISUM_ERROR_DRIVER = -8,        /* a driver call failed; the next one may work */
    VISUM_ERROR_CONTEXT_LOST = -9,  /* this process cannot use the GPU again */
    VISUM_ERROR_CAPTURE = -10,      /* the call would wait, and the stream is being captured */
    VISUM_ERROR_FILE = -11,         /* a file could not be opened, read or written */
    VISUM_ERROR_FORMAT = -12        /* a file is damaged, or of a kind that is not supported */
};

/* A few fixed words for a status, such as "out of memory". */
VISUM_API const char *visum_status_name(visum_status status);

/* What the calling thread's latest error or warning was: the operation, the argument, the value
 * given and the values allowed. A success does not clear it. The thread owns the text. */
VISUM_API const char *visum_last_error(void);

/* Sets that message and returns `status`: for allocators of your own, and for libraries built on
 * visum. The arguments may include visum_last_error(). */
VISUM_API visum_status visum_set_error(visum_status status, const char *format, ...)
    VISUM_PRINTF(2, 3);

typedef int32_t visum_log_level;
enum {
    VISUM_LOG_ERROR = 0,   /* each message that visum_last_error() would give */
    VISUM_LOG_WARNING = 1, /* a GPU that is there but unusable; a setting that was ignored */
    VISUM_LOG_INFO = 2,    /* the device that "auto" chose */
    VISUM_LOG_DEBUG = 3    /* GPU code being loaded */
};

typedef void (*visum_log_handler)(void *context, visum_log_level level, const char *message);

/* The library never prints; it tells this handler, if there is one. The handler runs on the thread
 * that caused the message and must not call visum. NULL removes it. */
VISUM_API void visum_set_log_handler(visum_log_handler handler, void *context);

/* What lies beyond the edges of an image whose row is `abcd`. */
typedef int32_t visum_border;
enum {
    VISUM_BORDER_CONSTANT = 0,  /* 000|abcd|000 */
    VISUM_BORDER_REPLICATE = 1, /* aaa|abcd|ddd */
    VISUM_BORDER_REFLECT = 2,   /* cba|abcd|dcb */
    VISUM_BORDER_WRAP = 3,      /* bcd|abcd|abc */
    VISUM_BORDER_REFLECT101 = 4 /* dcb|abcd|cba */
};

/* How differences are measured. */
typedef int32_t visum_norm_kind;
enum {
    VISUM_NORM_L1 = 0, /* absolute values */
    VISUM_NORM_L2 = 1, /* squares */
    VISUM_NORM_INF = 2 /* the largest absolute value; for visum_norm() */
};

/* Numbers in host memory, as an option. They are consumed before the call returns. */
typedef struct visum_list {
    const double *values;
    int64_t count;
} visum_list;

/* The same in two dimensions, row after row. */
typedef struct visum_matrix {
    const double *values;
    int64_t rows, columns;
} visum_matrix;

typedef struct visum_size {
    int32_t width, height;
} visum_size;

typedef struct visum_point {
    int32_t x, y;
} visum_point;

#ifdef __cplusplus
}
#endif

#endif
