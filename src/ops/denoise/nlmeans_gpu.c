/* Non-local means: the choice of a kernel, and its launch. */
#include "ops/denoise/nlmeans_host.h"
#include "ops/denoise/nlmeans_kernels.h"

/* Each of these modules has one kernel, of its own name. */
#define DECLARE(kind)                                                                              \
    extern const visum_module visum_module_nlmeans_##kind##_c1, visum_module_nlmeans_##kind##_c2,  \
        visum_module_nlmeans_##kind##_c3, visum_module_nlmeans_##kind##_c4;                        \
    static const visum_module *const kind##_modules[] = {                                          \
        &visum_module_nlmeans_##kind##_c1, &visum_module_nlmeans_##kind##_c2,                      \
        &visum_module_nlmeans_##kind##_c3, &visum_module_nlmeans_##kind##_c4}

DECLARE(patch3);
DECLARE(patch5);
DECLARE(patch7);
DECLARE(temporal7);
DECLARE(integer1);
DECLARE(integer2);
DECLARE(float2);
DECLARE(float4);

extern const visum_module visum_module_nlmeans;

static visum_grid plan_bytes(nlmeans_bytes_args *args, int warps)
{
    const nlmeans_pass *pass = &args->pass;
    const int32_t s = pass->search_radius, patch = 2 * pass->patch_radius + 1;
    const int32_t height = NLMEANS_BYTES_ROWS(pass->channels) * warps;
    args->tiles_across = (int32_t)visum_div_up(pass->src.width, 32);
    args->tiles_down = (int32_t)visum_div_up(pass->src.height, height);
    args->search_side = 2 * s + 1;
    args->cell_columns = 32 + 2 * s + (pass->channels > 2 ? patch - 1 : 0);
    args->cell_rows = (int32_t)visum_round_up(
        height + patch - 2 + visum_round_up(args->search_side, NLMEANS_GROUP), NLMEANS_LOADED_ROWS);
    /* Odd, so that neighbouring columns fall in different banks. */
    args->cell_pitch = args->cell_rows | 1;
    args->table_offset =
        args->cell_columns * args->cell_pitch * 4 * NLMEANS_CELL_WORDS(patch, pass->channels);
    return (visum_grid){pass->dst.batch * args->tiles_across * args->tiles_down, 32 * warps,
                        args->table_offset + 4 * (int64_t)(pass->last_index + 2)};
}

/* Returns false if the kernels for bytes do not take the pass, or it does not fit in shared memory.
 */
static bool launch_bytes(visum_call *call, const nlmeans_pass *pass)
{
    if (pass->type != VISUM_U8 || pass->l1 || pass->patch_radius < 1 || pass->patch_radius > 3 ||
        (pass->other_frames && pass->patch_radius != 3))
        return false;
    const visum_module *const *const by_radius[] = {patch3_modules, patch5_modules, patch7_modules};
    const visum_module *module =
        (pass->other_frames ? temporal7_modules
                            : by_radius[pass->patch_radius - 1])[pass->channels - 1];
    const int64_t useful_warps = visum_div_up(pass->src.height, NLMEANS_BYTES_ROWS(pass->channels));
    nlmeans_bytes_args args = {.pass = *pass};
    if (pass->other_frames)
        args.pass.src = pass->frames;
    for (int warps = (int)visum_min(useful_warps, NLMEANS_THREADS / 32); warps; warps /= 2) {
        const visum_grid grid = plan_bytes(&args, warps);
        if (grid.shared_bytes <= call->gpu->shared_limit) {
            visum_launch(call, module, module->name, grid, &args);
            return true;
        }
    }
    return false;
}

static visum_grid plain_grid(int64_t threads)
{
    return (visum_grid){visum_div_up(threads, NLMEANS_THREADS), NLMEANS_THREADS, 0};
}

static const visum_module *general_module(const nlmeans_pass *pass)
{
    if (pass->type == VISUM_U16)
        return (pass->in_floats ? float2_modules : integer2_modules)[pass->channels - 1];
    return (pass->in_floats ? float4_modules : integer1_modules)[pass->channels - 1];
}

static void extend(visum_call *call, nlmeans_general_args args)
{
    if (args.pass.other_frames) {
        args.pass.src = args.pass.frames;
        args.extended.batch = args.pass.frames.batch;
    }
    visum_launch(call, &visum_module_nlmeans, "nlmeans_extend",
                 plain_grid(args.extended.width * args.extended.height * args.extended.batch),
                 &args);
}

/* The border of a tiny image is many times its size, so a batch is extended a part at a time. */
static void launch_general(visum_call *call, const nlmeans_pass *pass)
{
    enum { PART_BYTES = 16 << 20 };
    const int64_t tile_width = NLMEANS_THREADS - 2 * pass->patch_radius;
    nlmeans_general_args args = {.pass = *pass,
                                 .tiles_across = (int32_t)visum_div_up(pass->src.width, tile_width),
                                 .tiles_down =
                                     (int32_t)visum_div_up(pass->src.height, NLMEANS_GENERAL_ROWS)};
    const int64_t margin = pass->patch_radius + pass->search_radius;
    const int64_t width = args.tiles_across * tile_width + 2 * margin;
    const int64_t height = (int64_t)args.tiles_down * NLMEANS_GENERAL_ROWS + 2 * margin;
    args.line_bytes = width * visum_element_size(pass->type);
    const int64_t part =
        visum_clamp(PART_BYTES / (args.line_bytes * pass->channels * height), 1, pass->src.batch);
    const visum_image extended = visum_scratch_image(call, pass->type, width, height,
                                                     pass->channels, part + pass->other_frames);
    args.extended = visum_view_of(&extended);

    const visum_module *module = general_module(pass);
    visum_grid grid = {.threads = NLMEANS_THREADS,
                       .shared_bytes = 2 * sizeof(float[NLMEANS_THREADS][NLMEANS_GENERAL_ROWS])};
    for (int64_t first = 0; first < pass->src.batch && visum_call_live(call); first += part) {
        args.pass.src.data = visum_row(&pass->src, first, 0);
        args.pass.dst.data = visum_row(&pass->dst, first, 0);
        args.extended.batch = visum_min(part, pass->src.batch - first);
        grid.blocks = args.extended.batch * args.tiles_across * args.tiles_down;
        extend(call, args);
        visum_launch(call, module, module->name, grid, &args);
    }
}

void visum_nlmeans_run_gpu(visum_call *call, nlmeans_pass *pass)
{
    if (!pass->in_floats) {
        pass->table = visum_scratch(call, (pass->last_index + 1) * (int64_t)sizeof(int32_t));
        visum_launch(call, &visum_module_nlmeans, "nlmeans_table", plain_grid(pass->last_index + 1),
                     pass);
    }
    if (!launch_bytes(call, pass))
        launch_general(call, pass);
}
