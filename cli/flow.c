/* visum optical-flow may draw its result, and may score it against a true flow. */
#include <inttypes.h>
#include <math.h>

#include "cli.h"

bool draws_flow(const command *cmd)
{
    const visum_image flow = {
        .type = VISUM_F32, .width = 1, .height = 1, .channels = 2, .batch = 1};
    visum_write_options whole = cmd->write;
    whole.allow_loss = 0;
    return is_optical_flow(cmd->op) && cmd->output_paths[0] &&
           visum_image_check_write(&flow, cmd->output_paths[0], &whole) < 0;
}

visum_status read_truth(const command *cmd, const visum_image *flow, visum_image *truth)
{
    const visum_status status = visum_image_read_flow(truth, cmd->truth_path, &cmd->read);
    if (status < 0 || (truth->width == flow->width && truth->height == flow->height))
        return status;
    return visum_set_error(VISUM_ERROR_SHAPE,
                           "%s: the true flow is %" PRId64 "x%" PRId64
                           ", but the one to be found is %" PRId64 "x%" PRId64,
                           cmd->truth_path, truth->width, truth->height, flow->width, flow->height);
}

static const float *flow_row(const visum_image *flow, int64_t y)
{
    return (const float *)((const char *)flow->data + y * flow->row_stride);
}

double end_point_error(const visum_image *flow, const visum_image *truth)
{
    double sum = 0, count = 0;
    for (int64_t y = 0; y < flow->height; y++) {
        const float *found = flow_row(flow, y), *known = flow_row(truth, y);
        for (int64_t x = 0; x < 2 * flow->width; x += 2) {
            const double error = hypotf(found[x] - known[x], found[x + 1] - known[x + 1]);
            sum += isnan(error) ? 0 : error;
            count += !isnan(error);
        }
    }
    return count ? sum / count : NAN;
}
