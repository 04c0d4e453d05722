/* Each thread takes a photo through all its steps, so all cores decode and encode while a GPU
 * works. */
#include "many.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct crew {
    const command *cmd;
    const task_list *list;
    atomic_size_t next, failed;
} crew;

bool is_folder(const char *path)
{
    struct stat facts;
    return path && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool takes_many(const command *cmd)
{
    return cmd->op->input_count && cmd->input_paths[0] &&
           (cmd->more_count || is_folder(cmd->input_paths[0]) ||
            (only_output(cmd) && ends_with_slash(only_output(cmd))));
}

/* Those that the path leads through. */
static visum_status make_folders(char *path)
{
    visum_status status = VISUM_OK;
    for (char *slash = path; status >= 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!is_folder(path) && mkdir(path, 0777) < 0 && errno != EEXIST)
            status = visum_set_error(VISUM_ERROR_FILE, "%s: cannot make the folder: %s", path,
                                     strerror(errno));
    }
    return status;
}

static visum_status run_task(const command *shared, const task *own)
{
    command cmd = *shared;
    const size_t inputs = (size_t)cmd.op->input_count, outputs = (size_t)cmd.op->output_count;
    const char **paths = allocate(inputs + outputs, sizeof *paths);
    cmd.is_one_of_many = true;
    cmd.input_paths =
        memcpy((void *)paths, (const void *)shared->input_paths, inputs * sizeof *paths);
    cmd.input_paths[0] = own->input;
    cmd.output_paths = paths + inputs;
    for (size_t i = 0; i < outputs; i++)
        cmd.output_paths[i] = shared->output_paths[i] ? own->output : NULL;
    visum_status status = own->output ? make_folders(own->output) : VISUM_OK;
    if (status >= 0)
        status = run_one(&cmd);
    free((void *)paths);
    return status;
}

static void *work(void *context)
{
    crew *all = context;
    for (size_t i; !ferror(stdout) && (i = all->next++) < all->list->count; advance_progress())
        if (run_task(all->cmd, &all->list->tasks[i]) < 0) {
            print_message("", visum_last_error());
            all->failed++;
        }
    return NULL;
}

static void drop_existing(task_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const task own = list->tasks[i];
        if (own.output && access(own.output, F_OK) == 0) {
            free(own.input);
            free(own.output);
        } else {
            list->tasks[kept++] = own;
        }
    }
    list->count = kept;
}

/* Returns how many failed. */
static size_t run_crew(const command *cmd, const task_list *list, int threads)
{
    crew all = {cmd, list};
    pthread_t *helpers = allocate((size_t)threads, sizeof *helpers);
    int started = 0;
    begin_progress("photos", (int64_t)list->count);
    while (started < threads - 1 && pthread_create(&helpers[started], NULL, work, &all) == 0)
        started++;
    work(&all);
    while (started)
        pthread_join(helpers[--started], NULL);
    hide_progress();
    free(helpers);
    return all.failed;
}

/* An option's value that lacks its name looks like one more photo. */
static visum_status refuse_file_as_folder(const command *cmd, const char *output)
{
    for (int32_t i = 0; i < cmd->more_count; i++)
        if (access(cmd->more_inputs[i], F_OK) != 0)
            return visum_set_error(VISUM_ERROR_ARGUMENT,
                                   "there is no file '%s'; an option's value follows its name, "
                                   "which 'visum %s --help' gives",
                                   cmd->more_inputs[i], dashed(cmd->op->name).text);
    return visum_set_error(VISUM_ERROR_ARGUMENT,
                           "many photos need a folder to go to, not %s; end its name with a slash",
                           output);
}

static visum_status check_folder(const command *cmd)
{
    const char *folder = only_output(cmd);
    if (count_image_outputs(cmd->op) > 1 || cmd->truth_path)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "with several outputs or --truth, %s takes one photo at a time",
                               dashed(cmd->op->name).text);
    if (folder && !ends_with_slash(folder) && !is_folder(folder) &&
        (access(folder, F_OK) == 0 || *extension_of(folder) || is_path(folder, STANDARD_OUTPUT)))
        return refuse_file_as_folder(cmd, folder);
    for (int32_t i = -cmd->more_count; i < cmd->op->input_count; i++)
        if (is_path(i < 0 ? cmd->more_inputs[-1 - i] : cmd->input_paths[i], STANDARD_INPUT))
            return visum_set_error(VISUM_ERROR_ARGUMENT,
                                   "with many photos, no input can be standard input");
    TRY(check_for_photos(cmd));
    return cmd->write.format ? visum_image_check_write(NULL, "/dev/null", &cmd->write) : VISUM_OK;
}

static visum_status run_tasks(command *cmd, task_list *list)
{
    if (list->left_out)
        print_message("", make_phrase("left out %zu file%s without a photo's extension",
                                      list->left_out, list->left_out == 1 ? "" : "s")
                              .text);
    if (cmd->skips_existing)
        drop_existing(list);
    const size_t wanted = (size_t)(cmd->jobs ? cmd->jobs : visum_threads());
    const int threads = (int)(wanted < list->count ? wanted : list->count);
    if (threads)
        TRY(share_devices(&cmd->devices, threads));
    const size_t failed = list->failed + run_crew(cmd, list, threads);
    return failed ? visum_set_error(VISUM_ERROR_FILE, "%zu of %zu inputs failed", failed,
                                    list->count + list->failed)
                  : VISUM_OK;
}

visum_status run_many(command *cmd)
{
    TRY(check_folder(cmd));
    task_list list = {0};
    visum_status status = list_tasks(&list, cmd);
    if (status >= 0)
        status = run_tasks(cmd, &list);
    free_tasks(&list);
    return status;
}
