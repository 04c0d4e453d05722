/* Whether a command's inputs and outputs fit together. No file is read for that. */
#include <unistd.h>

#include "cli.h"

visum_status refuse_input(const command *cmd, int count, const char *path)
{
    return visum_set_error(VISUM_ERROR_ARGUMENT, "%s takes %d input%s, so '%s' is one too many%s",
                           dashed(cmd->op->name).text, count, count == 1 ? "" : "s", path,
                           writes_images(cmd->op) ? "; an output follows -o" : "");
}

static visum_status ask_for_input(const command *cmd, int32_t index)
{
    const phrase name = dashed(cmd->op->name);
    if (cmd->has_variables)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "the expression needs %s=FILE or a number for it",
                               visum_op_input(cmd->op, index)->name);
    return visum_set_error(VISUM_ERROR_ARGUMENT,
                           "%s needs an input file%s; 'visum %s --help' shows how", name.text,
                           index ? " more" : "", name.text);
}

static visum_status check_inputs(const command *cmd)
{
    int from_standard_input = is_path(cmd->truth_path, STANDARD_INPUT);
    for (int32_t i = 0; i < cmd->op->input_count; i++) {
        if (!cmd->input_paths[i] && !visum_op_input(cmd->op, i)->optional &&
            !(i && takes_frame_pairs(cmd->op)))
            return ask_for_input(cmd, i);
        from_standard_input += is_path(cmd->input_paths[i], STANDARD_INPUT);
    }
    if (from_standard_input > 1)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "only one input can be standard input");
    if (cmd->more_count && count_image_outputs(cmd->op) && !only_output(cmd))
        return refuse_input(cmd, 1, cmd->more_inputs[0]);
    return VISUM_OK;
}

static visum_status check_outputs(const command *cmd)
{
    bool prints = cmd->json || cmd->truth_path, writes = false;
    for (int32_t i = 0; i < cmd->op->output_count; i++) {
        if (!cmd->output_paths[i] && !is_small_result(visum_op_output(cmd->op, i)) &&
            !cmd->truth_path)
            return visum_set_error(VISUM_ERROR_ARGUMENT, "%s needs an output: add -o FILE",
                                   dashed(cmd->op->name).text);
        prints |= !cmd->output_paths[i] && !is_detect(cmd->op);
        writes |= is_path(cmd->output_paths[i], STANDARD_OUTPUT);
    }
    if (writes && prints)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "standard output cannot take both an image and %s",
                               cmd->json ? "--json" : "the printed results");
    if (writes && isatty(STDOUT_FILENO))
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "standard output is a terminal; redirect it, or name a file");
    return VISUM_OK;
}

visum_status check_command(const command *cmd)
{
    TRY(check_inputs(cmd));
    return check_outputs(cmd);
}

visum_status check_for_photos(const command *cmd)
{
    if (takes_frame_pairs(cmd->op) && !cmd->input_paths[1])
        return ask_for_input(cmd, 1);
    if (cmd->factor || cmd->write.codec)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "%s is for a video, not for photos",
                               cmd->factor ? "--factor" : "--codec");
    return VISUM_OK;
}
