/* The launch of a program's kernel: how it may reach memory, and its grid. */
#include "ops/arith/program.h"

/* A reduction has only the blocks that can run at once, so few partial results. Otherwise a thread
 * has a few items, over which it spreads the cost of finding its place, once the GPU is full. */
enum {
    RESIDENT_BLOCKS = 8,
    ITEMS_PER_THREAD = 2,
    SHORT_ITEMS_PER_THREAD = 4,
    MOST_BLOCKS = 1 << 22
};

/* The low bits of every row's address; or of their differences from those of another slot. */
static int64_t row_offsets(const program_args *args, int slot, int other)
{
    const bool alone = other < 0;
    int64_t offsets =
        (intptr_t)args->slots[slot].data - (alone ? 0 : (intptr_t)args->slots[other].data);
    if (args->height > 1)
        offsets |= args->slots[slot].row_stride - (alone ? 0 : args->slots[other].row_stride);
    if (args->batch > 1)
        offsets |= args->slots[slot].batch_stride - (alone ? 0 : args->slots[other].batch_stride);
    return offsets;
}

/* Whole pixels must be able to align the anchor, and with it every result. */
static bool can_be_skewed(const program *code, const program_args *args)
{
    const int anchor = visum_program_anchor(code), width = visum_program_access_bytes(code, anchor);
    const int64_t bytes = slot_pixel_bytes(code, anchor);
    bool can = bytes && !(row_offsets(args, anchor, -1) & (visum_min(bytes & -bytes, width) - 1));
    for (int slot = FIRST_RESULT_SLOT; slot < PROGRAM_SLOTS; slot++)
        if (code->slots[slot].is_written)
            can &= slot_pixel_bytes(code, slot) == bytes &&
                   !(row_offsets(args, slot, anchor) & (width - 1));
    return can;
}

static access_kind choose_access(const program *code, const program_args *args)
{
    if (!code->run_length || args->width < code->run_length)
        return ACCESS_SPARSE;
    bool aligned = true;
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++)
        if (slot_is_used(code, slot))
            aligned &=
                !(row_offsets(args, slot, -1) & (visum_program_access_bytes(code, slot) - 1));
    return aligned ? ACCESS_ALIGNED : can_be_skewed(code, args) ? ACCESS_SKEWED : ACCESS_SPARSE;
}

static int64_t items_per_row(const program *code, access_kind access, int64_t width)
{
    const int64_t run = code->run_length;
    if (access == ACCESS_SPARSE)
        return width;
    /* Each end of a skewed row has its margin, and up to a run more. */
    return access == ACCESS_ALIGNED ? width / run + width % run
                                    : visum_min(width, width / run + 2 * run + 8);
}

static int64_t count_blocks(const program *code, const program_args *args, const visum_gpu *gpu)
{
    const int64_t resident =
        visum_div_up((int64_t)gpu->multiprocessors * RESIDENT_BLOCKS, args->batch);
    /* A reduction's scratch must not depend on alignment, which a dry run cannot know. */
    const int64_t per_row = code->fold_count
                                ? visum_div_up(args->width, visum_max(code->run_length, 1))
                                : args->items_per_row;
    const int64_t most = visum_div_up(args->height * per_row, PROGRAM_THREADS);
    if (code->fold_count || most <= resident)
        return visum_min(most, resident);
    const int64_t usual =
        visum_div_up(most, code->run_length > 4 ? ITEMS_PER_THREAD : SHORT_ITEMS_PER_THREAD);
    return visum_min(visum_max(usual, resident), visum_div_up(MOST_BLOCKS, args->batch));
}

static bool fits_tallies(const program_args *args)
{
    return args->parts < 1 << (64 - TALLY_BITS) &&
           args->width * args->height <= (int64_t)1 << (TALLY_BITS - TALLY_VALUE_BITS);
}

void visum_run_program_gpu(visum_call *call, program *code, program_args *args)
{
    const access_kind access = choose_access(code, args);
    args->items_per_row = items_per_row(code, access, args->width);
    args->blocks_per_image = count_blocks(code, args, call->gpu);
    const int64_t threads = args->blocks_per_image * PROGRAM_THREADS;
    args->step_rows = threads / args->items_per_row;
    args->step_items = threads % args->items_per_row;
    args->parts = args->blocks_per_image;
    args->zero = 0;
    const int64_t total_bytes = args->batch * code->fold_count * (int64_t)sizeof(number);
    if (program_may_tally(code) && fits_tallies(args))
        args->tallies = visum_scratch_zeroed(call, total_bytes);
    else if (code->fold_count)
        args->partials = visum_scratch(call, total_bytes * args->parts);

    cu_function function = NULL;
    if (visum_call_live(call))
        visum_note(call, visum_find_program_kernel(&function, call, code, access));
    visum_launch_function(call, function, "expression",
                          (visum_grid){args->blocks_per_image * args->batch, PROGRAM_THREADS, 0},
                          args);
}
