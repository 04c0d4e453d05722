#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 1 << 20, MAX_PATH_SHOWN = 300, MAX_LINKS = 40, MAX_TEMPORARY_NAMES = 10000 };

static visum_status system_error(const char *action, int code)
{
    return visum_set_error(VISUM_ERROR_FILE, "cannot %s: %s", action, strerror(code));
}

visum_status visum_io_name_file(visum_status status, const char *path)
{
    if (status >= 0)
        return status;
    /* A message has only so much room, and a long path must not push the cause out. */
    size_t length = strlen(path), hidden = length > MAX_PATH_SHOWN ? length - MAX_PATH_SHOWN : 0;
    return visum_set_error(status, "%s%s: %s", hidden ? "..." : "", path + hidden,
                           visum_last_error());
}

visum_status visum_io_reserve(io_bytes *bytes, size_t count)
{
    if (count <= bytes->capacity - bytes->size)
        return VISUM_OK;
    size_t capacity = bytes->size + (count > bytes->size ? count : bytes->size);
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data)
        return visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "no memory for %zu bytes", capacity);
    bytes->data = data;
    bytes->capacity = capacity;
    return VISUM_OK;
}

visum_status visum_io_append(io_bytes *bytes, const void *data, size_t count)
{
    visum_status status = visum_io_reserve(bytes, count);
    if (status < 0 || count == 0)
        return status;
    memcpy(bytes->data + bytes->size, data, count);
    bytes->size += count;
    return VISUM_OK;
}

/* The descriptor that a path stands for, or -1. Opening such a path anew would fail for a socket,
 * and would lose the position in a file that the shell has redirected. */
static int descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (int i = 0; i < 3; i++)
        if (strcmp(path, standard[i]) == 0)
            return i;
    for (int i = 0; i < 2; i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end;
        long number = strtol(path + length, &end, 10);
        if (end > path + length && *end == '\0' && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

visum_status visum_io_open_input(int *descriptor, const char *path)
{
    int named = descriptor_named(path);
    *descriptor = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? system_error("open", errno) : VISUM_OK;
}

visum_status visum_io_read_up_to(io_bytes *bytes, int descriptor, size_t size)
{
    while (bytes->size < size) {
        size_t step = size - bytes->size < READ_STEP ? size - bytes->size : READ_STEP;
        visum_status status = visum_io_reserve(bytes, step);
        if (status < 0)
            return status;
        ssize_t count = read(descriptor, bytes->data + bytes->size, step);
        if (count == 0)
            break;
        if (count > 0)
            bytes->size += (size_t)count;
        else if (errno != EINTR)
            return system_error("read", errno);
    }
    return VISUM_OK;
}

/* The path of `name` as seen from the folder of `path`. False if that is too long. */
static bool path_beside(char result[IO_PATH_SIZE], const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash - path) + 1 : 0;
    return snprintf(result, IO_PATH_SIZE, "%.*s%s", folder_length, path, name) < IO_PATH_SIZE;
}

/* Link by link, because realpath() refuses a link to a file that is yet to be made. */
static visum_status follow_links(io_place *place, const char *path)
{
    if (!path_beside(place->path, "", path))
        return system_error("write", ENAMETOOLONG);
    for (int links = 0; links < MAX_LINKS; links++) {
        place->descriptor = descriptor_named(place->path);
        if (place->descriptor >= 0)
            return VISUM_OK;
        char target[IO_PATH_SIZE], next[IO_PATH_SIZE];
        ssize_t length = readlink(place->path, target, sizeof target - 1);
        if (length < 0)
            return VISUM_OK;
        target[length] = '\0';
        if (!path_beside(next, place->path, target))
            return system_error("write", ENAMETOOLONG);
        memcpy(place->path, next, sizeof next);
    }
    return system_error("write", ELOOP);
}

static visum_status check_folder(const char *path)
{
    char folder[IO_PATH_SIZE];
    if (!path_beside(folder, path, "."))
        return system_error("write", ENAMETOOLONG);
    return access(folder, W_OK | X_OK) < 0 ? system_error("write in its folder", errno) : VISUM_OK;
}

visum_status visum_io_find_place(io_place *place, const char *path)
{
    visum_status status = follow_links(place, path);
    if (status < 0)
        return status;
    if (place->descriptor >= 0) {
        place->kind = IO_PLACE_DESCRIPTOR;
        return fcntl(place->descriptor, F_GETFD) < 0 ? system_error("write", errno) : VISUM_OK;
    }

    place->kind = IO_PLACE_FILE;
    struct stat existing;
    if (stat(place->path, &existing) < 0)
        return errno == ENOENT ? check_folder(place->path) : system_error("write", errno);
    if (S_ISDIR(existing.st_mode))
        return system_error("write", EISDIR);
    /* A rename would go through, but whoever made the file read-only meant to keep it. */
    if (access(place->path, W_OK) < 0)
        return system_error("write", errno);
    if (S_ISREG(existing.st_mode))
        return check_folder(place->path);
    place->kind = IO_PLACE_DEVICE;
    return VISUM_OK;
}

visum_status visum_io_write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return system_error("write", errno);
    }
    return VISUM_OK;
}

void visum_io_widen_pipe(int descriptor)
{
    (void)fcntl(descriptor, F_SETPIPE_SZ, READ_STEP);
}

/* Not mkstemp(), which ignores the umask. Returns a descriptor, or -1 and errno. */
static int create_beside(char temporary[IO_PATH_SIZE], const char *path, mode_t mode)
{
    for (int attempt = 0; attempt < MAX_TEMPORARY_NAMES; attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".visum-%ld-%d.tmp", (long)getpid(), attempt);
        if (!path_beside(temporary, path, name)) {
            errno = ENAMETOOLONG;
            break;
        }
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* Readies a file to take the place of `old`. Ownership and mode are copied as far as is allowed:
 * only root may give a file away, and FAT has neither. */
static visum_status inherit(int descriptor, const struct stat *old)
{
    bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t others = old->st_mode & S_IRWXO;
    mode_t group = same_group ? old->st_mode & S_IRWXG : others << 3;
    (void)fchmod(descriptor, (old->st_mode & S_IRWXU) | group | others);
    /* Otherwise a power cut could leave neither the old contents nor the new. */
    return fsync(descriptor) < 0 ? system_error("write", errno) : VISUM_OK;
}

visum_status visum_io_begin_output(io_output *output, const io_place *place)
{
    output->place = *place;
    output->descriptor = place->kind == IO_PLACE_DESCRIPTOR
                             ? fcntl(place->descriptor, F_DUPFD_CLOEXEC, 0)
                         : place->kind == IO_PLACE_DEVICE
                             ? open(place->path, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                             : create_beside(output->temporary, place->path,
                                             access(place->path, F_OK) == 0 ? 0600 : 0666);
    output->is_open = output->descriptor >= 0;
    return output->is_open
               ? VISUM_OK
               : system_error(place->kind == IO_PLACE_FILE ? "write in its folder" : "open", errno);
}

visum_status visum_io_end_output(io_output *output, visum_status status)
{
    if (!output->is_open)
        return status;
    output->is_open = false;
    const bool is_file = output->place.kind == IO_PLACE_FILE;
    struct stat old;
    if (status >= 0 && is_file && stat(output->place.path, &old) == 0)
        status = inherit(output->descriptor, &old);
    /* Network file systems report a full disk as late as this. */
    if (close(output->descriptor) < 0 && status >= 0)
        status = system_error("write", errno);
    if (status >= 0 && is_file && rename(output->temporary, output->place.path) < 0)
        status = system_error("write", errno);
    if (status < 0 && is_file)
        (void)unlink(output->temporary);
    return status;
}

visum_status visum_io_store(const io_place *place, const io_bytes *bytes)
{
    io_output output;
    const visum_status status = visum_io_begin_output(&output, place);
    return status < 0 ? status
                      : visum_io_end_output(&output, visum_io_write_all(output.descriptor,
                                                                        bytes->data, bytes->size));
}
