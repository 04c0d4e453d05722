#include "ops/filter/canny_cpu.h"
#include "simd/samples.h"

/* Strengths have a 0 before and after them. */
typedef struct slope_row {
    int32_t *restrict strengths, *restrict directions;
} slope_row;

VISUM_INLINE void put_slope(slope_row row, int64_t i, slope found)
{
    row.strengths[i] = found.strength;
    row.directions[i] = found.direction;
}

/* Of each element. `bytes` are the three rows around it, with their borders. */
VISUM_INLINE void find_slopes(slope_row row, const canny_rule *rule, uint8_t *const bytes[3],
                              int64_t image, int64_t y, bool squares)
{
    const int64_t channels = rule->frame.channels, count = rule->frame.src.width * channels;
    const uint8_t *restrict top = bytes[0], *restrict middle = bytes[1],
                            *restrict bottom = bytes[2];
    const uint8_t *restrict dx = rule->dx.data ? visum_row(&rule->dx, image, y) : NULL;
    const uint8_t *restrict dy = rule->dx.data ? visum_row(&rule->dy, image, y) : NULL;
    if (!dx) {
        VISUM_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            put_slope(row, i, slope_of_bytes(top + i, middle + i, bottom + i, channels, squares));
    } else if (rule->frame.type == VISUM_U8) {
        VISUM_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            put_slope(row, i, slope_of_gradient(dx, dy, i, true, squares));
    } else {
        VISUM_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            put_slope(row, i, slope_of_gradient(dx, dy, i, false, squares));
    }
}

VISUM_INLINE void take_steepest(slope_row row, slope_row all, int64_t width, int64_t channels)
{
    VISUM_INDEPENDENT
    for (int64_t x = 0; x < width; x++) {
        slope best = {0, 0};
        for (int64_t i = x * channels; i < (x + 1) * channels; i++)
            best = steeper(best, (slope){all.strengths[i], all.directions[i]});
        put_slope(row, x, best);
    }
}

static void make_row(slope_row row, slope_row spare, const canny_rule *rule,
                     uint8_t *const bytes[3], int64_t image, int64_t y)
{
    const int64_t width = rule->frame.src.width, channels = rule->frame.channels;
    const bool inside = y >= 0 && y < rule->frame.src.height;
    row.strengths[-1] = 0;
    memset(row.strengths + (inside ? width : 0), 0,
           (size_t)(inside ? 65 : width + 65) * sizeof(int32_t));
    if (!inside)
        return;
    if (rule->squares)
        find_slopes(channels > 1 ? spare : row, rule, bytes, image, y, true);
    else
        find_slopes(channels > 1 ? spare : row, rule, bytes, image, y, false);
    if (channels == 3)
        take_steepest(row, spare, width, 3);
    else if (channels > 1)
        take_steepest(row, spare, width, channels);
}

VISUM_INLINE vs32 pick_neighbour(vs32 direction, const int32_t *level, const int32_t *other,
                                 int side)
{
    const vs32 is_odd = -(direction & 1);
    return vs32_select(direction < TOWARDS_UP_LEFT,
                       vs32_select(is_odd, vs32_load(other), vs32_load(level + side)),
                       vs32_select(is_odd, vs32_load(other - side), vs32_load(other + side)));
}

static void mark_crests(const canny_work *work, const slope_row rows[3], int64_t first_word)
{
    const int32_t low = work->rule.low, high = work->rule.high;
    for (int64_t word = 0; word < work->pitch - 2; word++) {
        uint64_t weak = 0, strong = 0;
        for (int bit = 0; bit < 64; bit += LANES32) {
            const int64_t x = 64 * word + bit;
            const vs32 own = vs32_load(rows[1].strengths + x),
                       direction = vs32_load(rows[1].directions + x);
            const vs32 before =
                pick_neighbour(direction, rows[1].strengths + x, rows[0].strengths + x, -1);
            const vs32 after =
                pick_neighbour(direction, rows[1].strengths + x, rows[2].strengths + x, 1);
            const vs32 crest = (own > before) & (own > after + (direction < TOWARDS_UP_LEFT));
            weak |= (uint64_t)vs32_signs(crest & (own > low)) << bit;
            strong |= (uint64_t)vs32_signs(crest & (own > high)) << bit;
        }
        work->weak[first_word + word] = weak;
        work->strong[first_word + word] = strong;
    }
}

void VISUM_SIMD(visum_canny_crests)(const void *context, int64_t index, int worker)
{
    const canny_work *work = context;
    const window_frame *frame = &work->rule.frame;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const int64_t end = visum_min(first + work->band_rows, frame->src.height),
                  size = work->buffer_bytes;
    uint8_t *memory = work->memory + size * CANNY_BUFFERS * worker;
    uint8_t *bytes[3] = {memory, memory + size, memory + 2 * size};
    slope_row rows[4];
    for (int64_t i = 0; i < 4; i++)
        rows[i] = (slope_row){(int32_t *)(memory + (3 + 2 * i) * size) + 16,
                              (int32_t *)(memory + (4 + 2 * i) * size)};
    for (int64_t y = first - 2; y < end + 2; y++) {
        uint8_t *oldest_bytes = bytes[0];
        const slope_row oldest = rows[0];
        for (int i = 0; i < 2; i++) {
            bytes[i] = bytes[i + 1];
            rows[i] = rows[i + 1];
        }
        bytes[2] = oldest_bytes;
        rows[2] = oldest;
        if (!work->rule.dx.data)
            visum_read_window_row(frame, image, y, -1, frame->src.width + 2, bytes[2]);
        if (y >= first)
            make_row(rows[2], rows[3], &work->rule, bytes, image, y - 1);
        if (y >= first + 2)
            mark_crests(work, rows, map_row(work, image, y - 2));
    }
}

void VISUM_SIMD(visum_canny_write)(const void *context, int64_t index, int worker)
{
    const canny_work *work = context;
    const visum_view *dst = &work->rule.frame.dst;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const vu8 bit_of_lane = (vu8)vu64_splat(0x8040201008040201);
    (void)worker;
    for (int64_t y = first; y < visum_min(first + work->band_rows, dst->height); y++) {
        const uint8_t *bits = (const uint8_t *)(work->strong + map_row(work, image, y));
        uint8_t *row = visum_row(dst, image, y);
        for (int64_t x = 0; x < dst->width; x += VECTOR_BYTES) {
            vu64 repeated = {0};
            for (int i = 0; i < LANES64; i++)
                repeated[i] = bits[x / 8 + i] * UINT64_C(0x0101010101010101);
            vu8_store_within(row + x, (vu8)(((vu8)repeated & bit_of_lane) != 0), dst->width - x);
        }
    }
}
