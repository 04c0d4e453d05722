/* Finding a cascade's file, and reading it. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#include "core/status.h"
#include "core/system.h"
#include "ops/detect/model.h"

static const char *const usual_folders[] = {"/usr/local/share/opencv4", "/usr/share/opencv4",
                                            "/usr/local/share/OpenCV", "/usr/share/opencv"};

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
}

/* The folder is `length` characters long. */
static bool look_in(char path[PATH_MAX], const char *folder, int length, const char *name)
{
    static const char *const starts[] = {"",
                                         "haarcascade_",
                                         "haarcascades/",
                                         "haarcascades/haarcascade_",
                                         "lbpcascade_",
                                         "lbpcascades/",
                                         "lbpcascades/lbpcascade_"};
    static const char *const endings[] = {"", ".xml", ".xml.gz"};
    for (int i = 0; length && i < VISUM_COUNT(starts) * VISUM_COUNT(endings); i++)
        if (snprintf(path, PATH_MAX, "%.*s/%s%s%s", length, folder,
                     starts[i / VISUM_COUNT(endings)], name,
                     endings[i % VISUM_COUNT(endings)]) < PATH_MAX &&
            is_file(path))
            return true;
    return false;
}

static visum_status look_up(char path[PATH_MAX], const char *name)
{
    const char *own = visum_trusted_variable("VISUM_CASCADE_PATH");
    for (const char *at = own; at && *at; at += *at == *VISUM_BETWEEN_PATHS) {
        const size_t length = strcspn(at, VISUM_BETWEEN_PATHS);
        if (look_in(path, at, (int)length, name))
            return VISUM_OK;
        at += length;
    }
    char tried[256] = "";
    for (int i = 0; i < VISUM_COUNT(usual_folders); i++) {
        if (look_in(path, usual_folders[i], PATH_MAX, name))
            return VISUM_OK;
        visum_append(tried, sizeof tried, ", %s", usual_folders[i]);
    }
    return VISUM_FAIL(
        VISUM_ERROR_FILE,
        "there is no cascade '%.200s' in the current folder, VISUM_CASCADE_PATH (%.400s)%s. "
        "OpenCV's cascades are in the package opencv-data, and in the folder data of "
        "its source, version 4",
        name, own && *own ? own : "not set", tried);
}

/* `text` has room for one byte more than a cascade may have. */
static visum_status read_file(char *text, size_t *size, const char *path)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return VISUM_FAIL(VISUM_ERROR_FILE, "%s: cannot open: %s", path, strerror(errno));
    *size = gzfread(text, 1, MAX_CASCADE_BYTES + 1, file);
    int error = Z_OK;
    gzerror(file, &error);
    const visum_status status =
        error == Z_OK ? VISUM_OK
        : error == Z_ERRNO
            ? VISUM_FAIL(VISUM_ERROR_FILE, "%s: cannot read: %s", path, strerror(errno))
            : VISUM_FAIL(VISUM_ERROR_FORMAT, "%s: the gzip data is cut short or damaged", path);
    gzclose(file);
    return status;
}

static visum_status unzip(char *text, size_t *size, const void *bytes, size_t given)
{
    z_stream zip = {bytes, (uInt)given, .avail_out = MAX_CASCADE_BYTES + 1};
    zip.next_out = (Bytef *)text;
    int result = inflateInit2(&zip, 16 + MAX_WBITS);
    if (result == Z_OK)
        result = inflate(&zip, Z_FINISH);
    *size = zip.total_out;
    inflateEnd(&zip);
    if (result == Z_MEM_ERROR)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "there is no memory to unzip the cascade");
    return result == Z_STREAM_END || !zip.avail_out
               ? VISUM_OK
               : VISUM_FAIL(VISUM_ERROR_FORMAT, "the gzip data is cut short or damaged");
}

/* From `path`, or if that is NULL, from the bytes. Pages that are not touched cost nothing. */
static visum_status load(visum_cascade **cascade, const char *path, const void *bytes, size_t given)
{
    const char *name = path ? path : "the cascade";
    const bool is_plain = !path && (given < 2 || memcmp(bytes, "\x1f\x8b", 2) != 0);
    char *text = malloc((is_plain && given < MAX_CASCADE_BYTES ? given : MAX_CASCADE_BYTES) + 1);
    if (!text)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "%s: there is no memory to read it", name);
    size_t size = given;
    cascade_model model = {0};
    visum_status status = VISUM_OK;
    if (path)
        status = read_file(text, &size, path);
    else if (given <= MAX_CASCADE_BYTES && is_plain)
        memcpy(text, bytes, given);
    else if (given <= MAX_CASCADE_BYTES)
        status = unzip(text, &size, bytes, given);
    if (status >= 0 && size > MAX_CASCADE_BYTES)
        status = VISUM_FAIL(VISUM_ERROR_LIMIT, "%s has more than %d MB of XML", name,
                            MAX_CASCADE_BYTES >> 20);
    if (status >= 0)
        status = visum_parse_cascade(&model, text, size, name);
    free(text);
    if (status >= 0)
        return visum_cascade_from_model(cascade, &model, path);
    visum_free_model(&model);
    return status;
}

static visum_status check_arguments(visum_cascade **cascade, const void *source, const char *name)
{
    if (cascade)
        *cascade = NULL;
    return cascade && source
               ? VISUM_OK
               : VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", cascade ? name : "cascade");
}

visum_status visum_cascade_load(visum_cascade **cascade, const char *name)
{
    const char *outer = visum_error_scope("cascade_load");
    char found[PATH_MAX];
    visum_status status = check_arguments(cascade, name, "name");
    const bool is_bare = status >= 0 && !strchr(name, '/') && !is_file(name);
    if (is_bare)
        status = look_up(found, name);
    if (status >= 0)
        status = load(cascade, is_bare ? found : name, NULL, 0);
    visum_error_scope(outer);
    return status;
}

visum_status visum_cascade_load_memory(visum_cascade **cascade, const void *bytes, size_t size)
{
    const char *outer = visum_error_scope("cascade_load_memory");
    visum_status status = check_arguments(cascade, bytes, "bytes");
    if (status >= 0)
        status = load(cascade, NULL, bytes, size);
    visum_error_scope(outer);
    return status;
}
