/* Finds the photos that a command names, and gives each its output. */
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "many.h"

/* Those that visum cannot read are here too, so that they are reported rather than passed over. */
static const char *const photo_extensions[] = {
    "jpg", "jpeg", "jpe", "jfif", "png", "tif", "tiff", "webp", "bmp",  "pbm",
    "pgm", "ppm",  "pnm", "pam",  "pfm", "flo", "gif",  "heic", "heif", "avif",
    "jxl", "jp2",  "exr", "dng",  "cr2", "cr3", "nef",  "arw"};

static bool names_photo(const char *path)
{
    const char *dot = extension_of(path);
    for (size_t i = 0; *dot && i < sizeof photo_extensions / sizeof *photo_extensions; i++)
        if (strcasecmp(dot + 1, photo_extensions[i]) == 0)
            return true;
    return false;
}

static char *name_output(const command *cmd, const char *name)
{
    const char *folder = only_output(cmd), *format = cmd->write.format;
    if (!folder)
        return NULL;
    const char *extension = !format ? "" : strcasecmp(format, "kitti") == 0 ? "png" : format;
    const size_t size = strlen(folder) + strlen(name) + strlen(extension) + 3;
    char *path = allocate(size, 1);
    snprintf(path, size, "%s%s%.*s%s%s", folder, ends_with_slash(folder) ? "" : "/",
             (int)(format ? (size_t)(extension_of(name) - name) : strlen(name)), name,
             format ? "." : "", extension);
    return path;
}

/* `name` is the end of its path, which its output has too. */
static void add_task(task_list *list, const command *cmd, const char *path, const char *name)
{
    if (!(list->count & (list->count - 1))) {
        task *more = allocate(2 * list->count, sizeof *more);
        if (list->tasks)
            memcpy(more, list->tasks, list->count * sizeof *more);
        free(list->tasks);
        list->tasks = more;
    }
    list->tasks[list->count++] =
        (task){memcpy(allocate(strlen(path) + 1, 1), path, strlen(path)), name_output(cmd, name)};
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_output_folder(const command *cmd, const FTSENT *entry)
{
    struct stat output;
    return only_output(cmd) && stat(only_output(cmd), &output) == 0 &&
           output.st_dev == entry->fts_statp->st_dev && output.st_ino == entry->fts_statp->st_ino;
}

static void report_folder(task_list *list, const char *path, int code)
{
    list->failed++;
    visum_set_error(VISUM_ERROR_FILE, "%s: cannot read: %s", path, strerror(code));
    print_message("", visum_last_error());
}

/* Links to folders within it are not followed, and what is hidden is not looked at. */
static void add_folder(task_list *list, const command *cmd, const char *folder)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
    if (!walk) {
        report_folder(list, folder, errno);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));) {
        const int kind = entry->fts_info;
        const char *name = entry->fts_path + strlen(folder) - ends_with_slash(folder);
        if (entry->fts_level &&
            (*entry->fts_name == '.' || (kind == FTS_D && is_output_folder(cmd, entry))))
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            report_folder(list, entry->fts_path, entry->fts_errno);
        else if ((kind == FTS_F || kind == FTS_SL) && names_photo(entry->fts_name))
            add_task(list, cmd, entry->fts_path, name + strspn(name, "/"));
        else
            list->left_out += kind != FTS_D && kind != FTS_DP;
    }
    fts_close(walk);
}

static int compare_outputs(const void *a, const void *b)
{
    return strcasecmp(((const task *)a)->output, ((const task *)b)->output);
}

/* Names that differ only in case are one file on a memory card, and on most shared drives. */
static visum_status check_sharing(const task_list *list)
{
    task *sorted =
        memcpy(allocate(list->count, sizeof *sorted), list->tasks, list->count * sizeof *sorted);
    qsort(sorted, list->count, sizeof *sorted, compare_outputs);
    visum_status status = VISUM_OK;
    for (size_t i = 1; status >= 0 && i < list->count; i++)
        if (compare_outputs(&sorted[i - 1], &sorted[i]) == 0)
            status = visum_set_error(
                VISUM_ERROR_ARGUMENT, "%s and %s would both be written to %s%s",
                sorted[i - 1].input, sorted[i].input, sorted[i].output,
                strcmp(sorted[i - 1].output, sorted[i].output) != 0 ? ", where case does not count"
                                                                    : "");
    free(sorted);
    return status;
}

typedef struct file_identity {
    dev_t device;
    ino_t inode;
    size_t task;
} file_identity;

static int compare_identities(const void *first, const void *second)
{
    const file_identity *a = first, *b = second;
    return a->device != b->device ? (a->device < b->device ? -1 : 1)
                                  : (a->inode > b->inode) - (a->inode < b->inode);
}

static file_identity identify(const char *path, size_t index)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? (file_identity){facts.st_dev, facts.st_ino, index}
                                   : (file_identity){0};
}

/* A photo may be replaced by its own result, but by no other's. */
static visum_status check_overwriting(const task_list *list)
{
    file_identity *inputs = allocate(list->count, sizeof *inputs);
    for (size_t i = 0; i < list->count; i++)
        inputs[i] = identify(list->tasks[i].input, i);
    qsort(inputs, list->count, sizeof *inputs, compare_identities);
    visum_status status = VISUM_OK;
    for (size_t i = 0; status >= 0 && i < list->count; i++) {
        const task *own = &list->tasks[i];
        const file_identity output = identify(own->output, i), input = identify(own->input, i),
                            *other = output.inode && compare_identities(&output, &input)
                                         ? bsearch(&output, inputs, list->count, sizeof *inputs,
                                                   compare_identities)
                                         : NULL;
        if (other)
            status = visum_set_error(VISUM_ERROR_ARGUMENT,
                                     "the result of %s would replace %s, which is an input too",
                                     own->input, list->tasks[other->task].input);
    }
    free(inputs);
    return status;
}

visum_status list_tasks(task_list *list, const command *cmd)
{
    for (int i = -1; i < cmd->more_count; i++) {
        const char *path = i < 0 ? cmd->input_paths[0] : cmd->more_inputs[i],
                   *slash = strrchr(path, '/');
        if (is_folder(path))
            add_folder(list, cmd, path);
        else
            add_task(list, cmd, path, slash ? slash + 1 : path);
    }
    if (!list->count)
        return visum_set_error(VISUM_ERROR_FILE, "%s: there is no photo in it",
                               cmd->input_paths[0]);
    if (!only_output(cmd))
        return VISUM_OK;
    TRY(check_sharing(list));
    return check_overwriting(list);
}

void free_tasks(task_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->tasks[i].input);
        free(list->tasks[i].output);
    }
    free(list->tasks);
}
