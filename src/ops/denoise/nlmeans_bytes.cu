/* Non-local means on u8 with the L2 norm, built once for each PATCH and CHANNELS, and
 * with TEMPORAL for a video, whose frames are then the source.
 *
 * A thread has a column of pixels, and keeps their patches in registers as packed bytes. It
 * measures a row of a patch four bytes at a time, and runs one sum down the column, so that a
 * patch's distance is the difference of two values of that sum. Each row that it loads serves
 * NLMEANS_GROUP offsets.
 *
 * Shared memory holds the tile as cells, column by column, so that a row is one aligned load at a
 * constant offset; and then the table of weights. */
#include "cuda/device.h"
#include "ops/denoise/nlmeans_kernels.h"

enum {
    RADIUS = PATCH / 2,
    ROWS = NLMEANS_BYTES_ROWS(CHANNELS),
    SPAN = ROWS + PATCH - 1,
    SHIFT = PATCH == 3   ? 4
            : PATCH == 5 ? 5
                         : 6,
    WORDS = NLMEANS_ROW_WORDS(PATCH, CHANNELS),
    CELL_WORDS = NLMEANS_CELL_WORDS(PATCH, CHANNELS),
    CELL_PIXELS = CHANNELS > 2 ? 1 : PATCH,
    CENTRE_BYTE = RADIUS * (CHANNELS > 2 ? 4 : CHANNELS)
};

typedef struct __attribute__((aligned(4 * CELL_WORDS))) cell {
    uint32_t word[CELL_WORDS];
} cell;

typedef struct patch_row {
    uint32_t word[WORDS];
} patch_row;

typedef struct totals {
    uint32_t sum[CHANNELS], weights;
} totals;

/* Entry i is at start + i * stride in shared memory. A stride that is not a constant makes the
 * address a multiply-add, which the less busy of the two integer pipes does. */
typedef struct weight_table {
    uint32_t start, stride;
} weight_table;

/* The source of a column of cells. A constant border reads the first pixel, and masks it. */
typedef struct cell_source {
    int64_t offsets[CELL_PIXELS];
    cell mask;
} cell_source;

VISUM_INLINE cell_source find_source(const nlmeans_pass *pass, int64_t x)
{
    cell_source source = {{0}, {{0}}};
    VISUM_UNROLL
    for (int i = 0; i < CELL_PIXELS; i++) {
        const int64_t column = visum_border_index(x + i, pass->src.width, pass->border);
        source.offsets[i] = visum_max(column, 0) * CHANNELS;
        source.mask.word[i * CHANNELS / 4] |=
            column < 0 ? 0 : 0xffffffffU >> (32 - 8 * CHANNELS) << (i * CHANNELS % 4 * 8);
    }
    return source;
}

VISUM_INLINE cell read_cell(const nlmeans_pass *pass, const cell_source *source, int32_t image,
                            int64_t row)
{
    const uint8_t *bytes = visum_row(&pass->src, image, visum_max(row, 0));
    cell packed = {{0}};
    VISUM_UNROLL
    for (int i = 0; i < CELL_PIXELS * CHANNELS; i++)
        packed.word[i / 4] |= (uint32_t)bytes[source->offsets[i / CHANNELS] + i % CHANNELS]
                              << (i % 4 * 8);
    VISUM_UNROLL
    for (int i = 0; i < CELL_WORDS; i++)
        packed.word[i] &= row < 0 ? 0 : source->mask.word[i];
    return packed;
}

/* `left` and `top` are those of the tile. No branch comes between the loads of a batch of rows, so
 * that they are all in flight at once. */
VISUM_INLINE void load_cells(const nlmeans_bytes_args *args, int32_t image, int64_t left,
                             int64_t top)
{
    enum { BATCH = NLMEANS_LOADED_ROWS };
    const nlmeans_pass *pass = &args->pass;
    const int32_t margin = RADIUS + pass->search_radius;
    VISUM_NO_UNROLL
    for (int32_t x = visum_lane(); x < args->cell_columns; x += 32) {
        const cell_source source = find_source(pass, left - margin + x);
        VISUM_NO_UNROLL
        for (int32_t y = visum_warp() * BATCH; y < args->cell_rows;
             y += visum_block_threads() / 32 * BATCH) {
            int64_t rows[BATCH];
            cell cells[BATCH];
            VISUM_UNROLL
            for (int i = 0; i < BATCH; i++)
                rows[i] = visum_border_index(top - margin + y + i, pass->src.height, pass->border);
            VISUM_UNROLL
            for (int i = 0; i < BATCH; i++)
                cells[i] = read_cell(pass, &source, image, rows[i]);
            VISUM_UNROLL
            for (int i = 0; i < BATCH; i++)
                ((cell *)visum_shared())[x * args->cell_pitch + y + i] = cells[i];
        }
    }
}

/* A zero follows the entries. */
VISUM_INLINE void load_table(const nlmeans_bytes_args *args)
{
    int32_t *table = (int32_t *)(visum_shared() + args->table_offset);
    for (int32_t i = visum_thread(); i <= args->pass.last_index; i += visum_block_threads())
        table[i] = args->pass.table[i];
    if (visum_thread() == 0)
        table[args->pass.last_index + 1] = 0;
}

VISUM_INLINE patch_row load_row(const cell *first, int32_t pitch)
{
    const cell whole = *first;
    patch_row row;
    VISUM_UNROLL
    for (int i = 0; i < WORDS; i++)
        row.word[i] = i < CELL_WORDS ? whole.word[i % CELL_WORDS] : first[i * pitch].word[0];
    return row;
}

/* Adds the candidates at one dx and NLMEANS_GROUP values of dy, whose patches start at `cells`. */
VISUM_INLINE void add_group(totals pixels[ROWS], const patch_row own[SPAN], const cell *cells,
                            int32_t pitch, const weight_table tables[NLMEANS_GROUP],
                            uint32_t largest)
{
    uint32_t running[NLMEANS_GROUP][SPAN + 1];
    uint32_t centres[SPAN + NLMEANS_GROUP - 1][CHANNELS];
    VISUM_UNROLL
    for (int y = 0; y < SPAN + NLMEANS_GROUP - 1; y++) {
        const patch_row row = load_row(cells + y, pitch);
        VISUM_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            centres[y][c] = row.word[(CENTRE_BYTE + c) / 4] >> ((CENTRE_BYTE + c) % 4 * 8) & 255;
        VISUM_UNROLL
        for (int g = 0; g < NLMEANS_GROUP; g++) {
            const int i = y - g, pixel = i - (PATCH - 1);
            if (i < 0 || i >= SPAN)
                continue;
            uint32_t sum = running[g][i] = i ? running[g][i] : 0;
            VISUM_UNROLL
            for (int k = 0; k < WORDS; k++) {
                const uint32_t differences = visum_absdiff4(own[i].word[k], row.word[k]);
                sum = visum_dot4(differences, differences, sum);
            }
            running[g][i + 1] = sum;
            if (pixel < 0)
                continue;
            const uint32_t distance = sum - running[g][pixel];
            const uint32_t index = (distance < largest ? distance : largest) >> SHIFT;
            const uint32_t weight =
                *(const uint32_t *)(visum_shared() + (tables[g].start + index * tables[g].stride));
            pixels[pixel].weights += weight;
            VISUM_UNROLL
            for (int c = 0; c < CHANNELS; c++)
                pixels[pixel].sum[c] += weight * centres[y - RADIUS][c];
        }
    }
}

/* `cells` is where the patch of the first pixel's first candidate starts. */
VISUM_INLINE void add_candidates(const nlmeans_bytes_args *args, totals pixels[ROWS],
                                 const patch_row own[SPAN], const cell *cells)
{
    const int32_t s = args->pass.search_radius, pitch = args->cell_pitch;
    const uint32_t last_index = (uint32_t)args->pass.last_index;
    VISUM_NO_UNROLL
    for (int32_t down = 0; down <= 2 * s; down += NLMEANS_GROUP) {
        /* The last group may pass the end of the window, and there finds only the zero. */
        weight_table tables[NLMEANS_GROUP];
        VISUM_UNROLL
        for (int g = 0; g < NLMEANS_GROUP; g++) {
            const bool in_window = down + g < args->search_side;
            tables[g].start = (uint32_t)args->table_offset + (in_window ? 0 : 4 * (last_index + 1));
            tables[g].stride = in_window ? 4 : 0;
        }
        VISUM_NO_UNROLL
        for (int32_t across = 0; across <= 2 * s; across++)
            add_group(pixels, own, cells + (across * pitch + down), pitch, tables,
                      last_index << SHIFT);
    }
}

VISUM_KERNEL(KERNEL, nlmeans_bytes_args, NLMEANS_THREADS, CHANNELS > 1 ? 2 : TEMPORAL ? 3 : 4)
{
    const int32_t tile_row = visum_block() / args.tiles_across, image = tile_row / args.tiles_down;
    const int64_t left = (int64_t)(visum_block() % args.tiles_across) * 32;
    const int64_t top = (int64_t)(tile_row % args.tiles_down) * (visum_block_threads() / 32) * ROWS;
    load_table(&args);
    load_cells(&args, TEMPORAL ? args.pass.own_frame : image, left, top);
    visum_barrier();

    const int32_t x = visum_lane(), y = visum_warp() * ROWS;
    const visum_view *dst = &args.pass.dst;
    const bool has_pixels = left + x < dst->width && top + y < dst->height;
    if (!TEMPORAL && !has_pixels)
        return;
    totals pixels[ROWS] = {{{0}, 0}};
    const int32_t s = args.pass.search_radius, pitch = args.cell_pitch;
    const cell *cells = (const cell *)visum_shared() + (x * pitch + y);
    patch_row own[SPAN];
    VISUM_UNROLL
    for (int i = 0; i < SPAN; i++)
        own[i] = load_row(cells + (s * pitch + s + i), pitch);
    VISUM_NO_UNROLL
    for (int32_t other = 0;; other++) {
        add_candidates(&args, pixels, own, cells);
        if (!TEMPORAL || other == args.pass.other_frames)
            break;
        visum_barrier();
        load_cells(&args, nlmeans_other_frame(&args.pass, other), left, top);
        visum_barrier();
    }
    if (!has_pixels)
        return;

    uint8_t *out = visum_row(dst, image, top + y) + (left + x) * CHANNELS;
    VISUM_UNROLL
    for (int i = 0; i < ROWS; i++) {
        VISUM_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (top + y + i < dst->height && args.pass.written_channels >> c & 1)
                out[i * dst->row_stride + c] =
                    (uint8_t)((pixels[i].sum[c] + pixels[i].weights / 2) / pixels[i].weights);
    }
}
