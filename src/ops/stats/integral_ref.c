/* integral: the definition, which also fixes the order in which doubles are added. */
#include "ops/stats/integral_drivers.h"

/* One channel of one image. */
typedef struct plane {
    const integral_task *task;
    int64_t image, channel;
} plane;

static uint64_t add(plane of, uint64_t a, uint64_t b)
{
    return integral_add(a, b, of.task->arithmetic == INTEGRAL_REAL);
}

/* Zero outside the image. */
static uint64_t term(plane of, int64_t x, int64_t y)
{
    const visum_view *src = &of.task->src;
    if (x < 0 || y < 0 || x >= src->width)
        return 0;
    return integral_term(of.task, visum_row(src, of.image, y), x * of.task->channels + of.channel);
}

static uint8_t *entry(plane of, int64_t x, int64_t y)
{
    return visum_row(&of.task->table, of.image, y) +
           (x * of.task->channels + of.channel) * integral_entry_size(of.task->arithmetic);
}

/* Sets an entry to the one above it plus `more`. */
static void extend(plane of, int64_t x, int64_t y, uint64_t more)
{
    const int size = integral_entry_size(of.task->arithmetic);
    const uint64_t above = y ? visum_load_bits(entry(of, x, y - 1), size) : 0;
    visum_store_bits(entry(of, x, y), size, add(of, above, more));
}

static void make_upright(plane of)
{
    for (int64_t y = 0; y < of.task->table.height; y++) {
        uint64_t row_sum = 0;
        for (int64_t x = 0; x < of.task->table.width; x++) {
            row_sum = add(of, row_sum, term(of, x - 1, y - 1));
            extend(of, x, y, row_sum);
        }
    }
}

/* Each triangle is the one above it and two edges, which are sums along diagonals. */
static void make_tilted(plane of, uint64_t *down_right, uint64_t *down_left)
{
    const int64_t width = of.task->table.width, height = of.task->table.height;
    for (int64_t i = 0; i < width + height; i++)
        down_right[i] = down_left[i] = 0;
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++) {
            uint64_t *left_edge = &down_right[x - y + height], *right_edge = &down_left[x + y];
            *left_edge = add(of, *left_edge, term(of, x - 1, y - 1));
            *right_edge = add(of, *right_edge, term(of, x, y - 2));
            extend(of, x, y, add(of, *left_edge, *right_edge));
        }
    }
}

void visum_integral_reference(visum_call *call)
{
    const integral_task task = visum_integral_task(call);
    const bool tilted = task.kind == VISUM_INTEGRAL_TILTED;
    const int64_t diagonals = task.table.width + task.table.height;
    uint64_t *sums = tilted ? visum_scratch(call, 2 * diagonals * (int64_t)sizeof *sums) : NULL;
    for (int64_t image = 0; image < task.src.batch && visum_call_live(call); image++) {
        for (int64_t channel = 0; channel < task.channels; channel++) {
            if (tilted)
                make_tilted((plane){&task, image, channel}, sums, sums + diagonals);
            else
                make_upright((plane){&task, image, channel});
        }
    }
}
