/* A command on many photos. */
#ifndef VISUM_CLI_MANY_H
#define VISUM_CLI_MANY_H

#include "cli.h"

typedef struct task {
    char *input, *output; /* the second is NULL if the command writes nothing */
} task;

typedef struct task_list {
    task *tasks;
    size_t count;
    size_t left_out; /* files in folders that are no photos by their names */
    size_t failed;   /* folders that could not be read, which have been reported */
} task_list;

/* Free the list even on failure. */
visum_status list_tasks(task_list *list, const command *cmd);
void free_tasks(task_list *list);

#endif
