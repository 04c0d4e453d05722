/* Bytes on their way from and to files. Messages give the cause; the caller adds the path. */
#ifndef VISUM_IO_FILE_H
#define VISUM_IO_FILE_H

#include <stdbool.h>

#include <visum/base.h>

/* A buffer that grows. Start from {0}, and free() `data`. */
typedef struct io_bytes {
    uint8_t *data;
    size_t size, capacity;
} io_bytes;

static inline visum_status visum_io_no_memory(const char *purpose)
{
    visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "no memory for %s", purpose);
    return VISUM_ERROR_OUT_OF_MEMORY;
}

/* Makes room for `count` more bytes. */
visum_status visum_io_reserve(io_bytes *bytes, size_t count);
visum_status visum_io_append(io_bytes *bytes, const void *data, size_t count);

/* Gives a descriptor to close(). */
visum_status visum_io_open_input(int *descriptor, const char *path);

/* Reads until the file ends or `bytes` holds `size` in all. */
visum_status visum_io_read_up_to(io_bytes *bytes, int descriptor, size_t size);

enum { IO_PATH_SIZE = 4096 };

/* Where an output goes. */
typedef struct io_place {
    enum { IO_PLACE_FILE, IO_PLACE_DEVICE, IO_PLACE_DESCRIPTOR } kind;
    int descriptor;
    char path[IO_PATH_SIZE]; /* with symbolic links followed */
} io_place;

/* Also checks that the place may be written. */
visum_status visum_io_find_place(io_place *place, const char *path);

/* A place that is being written. It starts as zeros. */
typedef struct io_output {
    bool is_open;
    int descriptor;
    io_place place;
    char temporary[IO_PATH_SIZE];
} io_output;

visum_status visum_io_begin_output(io_output *output, const io_place *place);
visum_status visum_io_write_all(int descriptor, const void *data, size_t size);

/* A file takes its place unless `status`, which is passed on, is an error. It may be called again.
 */
visum_status visum_io_end_output(io_output *output, visum_status status);

/* A frame goes through a large pipe with fewer waits. It does nothing to other files. */
void visum_io_widen_pipe(int descriptor);

/* A file gets all the bytes, or stays as it was. */
visum_status visum_io_store(const io_place *place, const io_bytes *bytes);

/* Puts the path before the message of an error. */
visum_status visum_io_name_file(visum_status status, const char *path);

#endif
