/* integral: upright tables of 8- and 16-bit images, with entries of BITS bits.
 *
 * The table is cut into bands of rows. The first kernel leaves in each band's top row the sums of
 * the source's columns above it. The second then makes each band with no word from any other.
 * Its sums along rows are exclusive, so that source and table are both used from their rows'
 * starts, where they are aligned. */
#include "cuda/scan.h"
#include "ops/stats/integral.h"

#if BITS == 32
typedef uint32_t word;
#define SIZED(name) name##32
#define shuffle_word visum_shuffle
#else
typedef uint64_t word;
#define SIZED(name) name##64
#define shuffle_word visum_shuffle64
#endif

VISUM_INLINE uint32_t load_element(const uint8_t *element, int size)
{
    return size == 1 ? *element : *(const uint16_t *)element;
}

VISUM_INLINE word term_of(const integral_task *task, uint32_t bits)
{
    const int32_t value = (int32_t)((bits ^ (uint32_t)task->sign_bit) - (uint32_t)task->sign_bit);
    return (word)((int64_t)value * (task->kind == VISUM_INTEGRAL_SQUARES ? value : 1));
}

VISUM_INLINE word *entries_of(const integral_task *task, int32_t image, int64_t y)
{
    return (word *)visum_row(&task->table, image, y);
}

/* Running sums of a column over the bands from `first` on. Those past `last` repeat it, so that no
 * load waits for a branch; their sums are never used. */
VISUM_INLINE void sum_bands(const integral_task *task, const uint8_t *column, int32_t first,
                            int32_t last, word *sums, int size)
{
    uint32_t bits[TOPS_WARP_BANDS][BAND_ROWS];
    VISUM_UNROLL
    for (int band = 0; band < TOPS_WARP_BANDS; band++) {
        const uint8_t *element =
            column + visum_min32(first + band, last) * (BAND_ROWS * task->src.row_stride);
        VISUM_UNROLL
        for (int y = 0; y < BAND_ROWS; y++, element += task->src.row_stride)
            bits[band][y] = load_element(element, size);
    }
    word sum = 0;
    VISUM_UNROLL
    for (int band = 0; band < TOPS_WARP_BANDS; band++) {
        VISUM_UNROLL
        for (int y = 0; y < BAND_ROWS; y++)
            sum += term_of(task, bits[band][y]);
        sums[band] = sum;
    }
}

enum { QUARTER_BANDS = TOPS_PACKED_WARP_BANDS / 4 };

VISUM_INLINE visum_words4 sum_packed_band(const uint32_t words[BAND_ROWS], bool squares)
{
    visum_words4 sums = {{0, 0, 0, 0}};
    VISUM_UNROLL
    for (int y = 0; y < BAND_ROWS; y++) {
        const uint32_t factors = squares ? words[y] : 0x01010101;
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            sums.word[i] = visum_dot4(words[y], factors & 0xffU << 8 * i, sums.word[i]);
    }
    return sums;
}

/* The same for bytes in whole words. Each quarter of the warp reads its own bands, four columns to
 * a lane; `tile`, which is the warp's, then gives each lane one column of them all. */
VISUM_INLINE void sum_packed_bands(const integral_task *task, const uint8_t *columns, int32_t first,
                                   int32_t last, word *sums, uint32_t *tile)
{
    uint32_t words[QUARTER_BANDS][BAND_ROWS];
    VISUM_UNROLL
    for (int i = 0; i < QUARTER_BANDS; i++) {
        const int32_t band = visum_min32(first + 4 * i + visum_lane() / 8, last);
        const uint8_t *element = columns + band * (BAND_ROWS * task->src.row_stride);
        VISUM_UNROLL
        for (int y = 0; y < BAND_ROWS; y++, element += task->src.row_stride)
            words[i][y] = *(const uint32_t *)element;
    }
    VISUM_UNROLL
    for (int i = 0; i < QUARTER_BANDS; i++)
        ((visum_words4 *)tile)[32 * i + visum_lane()] =
            sum_packed_band(words[i], task->kind == VISUM_INTEGRAL_SQUARES);
    visum_warp_barrier();
    uint32_t sum = 0;
    VISUM_UNROLL
    for (int band = 0; band < TOPS_PACKED_WARP_BANDS; band++)
        sums[band] = sum += tile[32 * band + visum_lane()];
}

/* A block takes 32 columns from top to bottom, and each of its warps a few bands at a time. */
VISUM_INLINE void make_tops(const integral_bands_args *args, bool packed)
{
    const integral_task *task = &args->task;
    const int count = packed ? TOPS_PACKED_WARP_BANDS : TOPS_WARP_BANDS;
    word *totals = (word *)visum_shared();
    uint32_t *tile =
        (uint32_t *)(totals + visum_block_threads()) + (int64_t)visum_warp() * 32 * count;
    const int32_t image = visum_block() / args->strips, strip = visum_block() % args->strips * 32;
    const int32_t elements = (int32_t)(task->src.width * task->channels), last = args->bands - 2;
    const int32_t x = strip + visum_lane();
    const int64_t column = packed ? visum_min32(strip + visum_lane() % 8 * 4, elements - 4)
                                  : visum_min32(x, elements - 1);
    const uint8_t *src = visum_row(&task->src, image, 0);
    word carry = 0;
    VISUM_NO_UNROLL
    for (int32_t start = 0; start <= last; start += visum_block_threads() / 32 * count) {
        const int32_t first = start + visum_warp() * count;
        word sums[TOPS_PACKED_WARP_BANDS] = {0};
        if (packed)
            sum_packed_bands(task, src + column, first, last, sums, tile);
        else if (task->type <= VISUM_S8)
            sum_bands(task, src + column, first, last, sums, 1);
        else
            sum_bands(task, src + 2 * column, first, last, sums, 2);
        if (start)
            visum_barrier();
        const word total = packed ? sums[TOPS_PACKED_WARP_BANDS - 1] : sums[TOPS_WARP_BANDS - 1];
        const word above = SIZED(visum_scan_warps)(total, totals, &carry);
        VISUM_UNROLL
        for (int band = 0; band < TOPS_PACKED_WARP_BANDS; band++)
            if (band < count && first + band <= last && x < elements)
                entries_of(task, image, (int64_t)(first + band + 1) * BAND_ROWS)[x] =
                    above + sums[band];
    }
}

/* A block goes along its band a chunk at a time. Each warp sums along one row into a tile in shared
 * memory; then each thread sums down a few columns of the tile, and stores at any alignment.
 *
 * Along a row, a lane has a run of pixels of one channel, and the lanes go through the channels. */

enum { THREAD_COLUMNS = (BAND_CHUNK + BAND_THREADS - 1) / BAND_THREADS };

typedef struct band_work {
    const integral_task *task;
    const uint8_t *src; /* the warp's row; the first warp takes the top row instead */
    word *top;
    bool has_top;                  /* false in the first band, whose top is zeros */
    int32_t rows, elements;        /* of the band; of a row of the source */
    int32_t channels, chunk;       /* a chunk has this many elements */
    int32_t run_start;             /* the lane's first element in a chunk */
    int32_t last_lane;             /* of the lane's channel */
    int32_t slots[THREAD_COLUMNS]; /* where the thread's columns lie in the tile */
} band_work;

/* Padded so that neither runs nor columns meet in a bank. */
VISUM_INLINE int32_t slot_of_run(int32_t lane)
{
    return lane * BAND_RUN + lane * BAND_RUN / (128 / (int32_t)sizeof(word));
}

VISUM_INLINE band_work begin_band(const integral_bands_args *args, int32_t channels)
{
    const integral_task *task = &args->task;
    const int32_t image = visum_block() / args->bands, y = visum_block() % args->bands * BAND_ROWS;
    const int32_t runs = 32 / channels, channel = visum_lane() % channels;
    band_work band;
    band.task = task;
    band.rows = visum_min32((int32_t)task->table.height - y, BAND_ROWS);
    band.src = visum_row(&task->src, image,
                         visum_clamp32(y + visum_warp() - 1, 0, (int32_t)task->src.height - 1));
    band.top = entries_of(task, image, y);
    band.has_top = y > 0;
    band.elements = (int32_t)task->src.width * channels;
    band.channels = channels;
    band.chunk = runs * channels * BAND_RUN;
    band.run_start = (visum_lane() - channel) * BAND_RUN + channel;
    band.last_lane = (runs - 1) * channels + channel;
    VISUM_UNROLL
    for (int i = 0; i < THREAD_COLUMNS; i++) {
        const int32_t column = visum_thread() + i * BAND_THREADS, pixel = column / channels;
        band.slots[i] =
            slot_of_run(pixel / BAND_RUN * channels + column % channels) + pixel % BAND_RUN;
    }
    return band;
}

/* What a thread loads a chunk ahead of its use. Gray bytes stay four to a word. */
typedef struct chunk_loads {
    uint32_t run[BAND_RUN];
    word tops[THREAD_COLUMNS];
} chunk_loads;

VISUM_INLINE void load_elements(const band_work *band, int32_t first, chunk_loads *loads, int size)
{
    const uint8_t *element = band->src + (int64_t)first * size;
    const int32_t stride = band->channels * size, left = (band->elements - first) * size;
    VISUM_UNROLL
    for (int i = 0; i < BAND_RUN; i++, element += stride)
        loads->run[i] = i * stride < left ? load_element(element, size) : 0;
}

VISUM_INLINE void load_run(const band_work *band, int32_t start, chunk_loads *loads, bool gray)
{
    if (!visum_warp() || start >= band->elements)
        return;
    const int32_t first = start + band->run_start;
    if (gray) {
        const visum_words4 bytes = visum_load16_within(band->src, first, band->elements);
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            loads->run[i] = bytes.word[i];
    } else if (band->task->type <= VISUM_S8) {
        load_elements(band, first, loads, 1);
    } else {
        load_elements(band, first, loads, 2);
    }
}

VISUM_INLINE void load_tops(const band_work *band, int32_t start, chunk_loads *loads)
{
    VISUM_UNROLL
    for (int i = 0; i < THREAD_COLUMNS; i++) {
        const int32_t column = visum_thread() + i * BAND_THREADS;
        const bool exists = column < band->chunk && start + column < band->elements;
        loads->tops[i] = band->has_top && exists ? band->top[start + column] : 0;
    }
}

VISUM_INLINE void put_tops(const band_work *band, const chunk_loads *loads)
{
    VISUM_UNROLL
    for (int i = 0; i < THREAD_COLUMNS; i++)
        if (visum_thread() + i * BAND_THREADS < band->chunk)
            ((word *)visum_shared())[band->slots[i]] = loads->tops[i];
}

VISUM_INLINE void sum_gray_run(const band_work *band, const chunk_loads *loads, word sums[BAND_RUN])
{
    uint32_t sum = 0;
    VISUM_UNROLL
    for (int i = 0; i < BAND_RUN; i++) {
        const uint32_t bytes = loads->run[i / 4];
        const uint32_t factors = band->task->kind == VISUM_INTEGRAL_SQUARES ? bytes : 0x01010101;
        const uint32_t so_far = visum_dot4(bytes, factors & 0xffffffffU >> (24 - i % 4 * 8), sum);
        sums[i] = so_far;
        sum = i % 4 == 3 ? so_far : sum;
    }
}

VISUM_INLINE void sum_run(const band_work *band, const chunk_loads *loads, const word *in_tile,
                          word sums[BAND_RUN], bool gray)
{
    word sum = 0;
    if (!visum_warp()) {
        VISUM_UNROLL
        for (int i = 0; i < BAND_RUN; i++)
            sums[i] = sum += in_tile[i];
    } else if (gray) {
        sum_gray_run(band, loads, sums);
    } else {
        VISUM_UNROLL
        for (int i = 0; i < BAND_RUN; i++)
            sums[i] = sum += term_of(band->task, loads->run[i]);
    }
}

/* `carry` is the sum of the lane's channel before this chunk. Returns that after it. */
VISUM_INLINE word finish_row(const band_work *band, const word sums[BAND_RUN], word carry,
                             word *in_tile)
{
    const word total = sums[BAND_RUN - 1];
    const word through = carry + SIZED(visum_warp_scan)(total, band->channels);
    VISUM_UNROLL
    for (int i = 0; i < BAND_RUN; i++)
        in_tile[i] = through - total + (i ? sums[i - 1] : 0);
    return shuffle_word(through, band->last_lane);
}

VISUM_INLINE void store_column(const band_work *band, uint8_t *entry, int32_t slot)
{
    const bool to_f64 = BITS == 64 && band->task->arithmetic == INTEGRAL_WHOLE_F64;
    word along_rows[BAND_ROWS], sum = to_f64 ? (word)visum_double_bits(INTEGRAL_PIVOT) : 0;
    VISUM_UNROLL
    for (int y = 0; y < BAND_ROWS; y++)
        along_rows[y] = ((const word *)visum_shared())[y * BAND_TILE_WIDTH + slot];
    VISUM_UNROLL
    for (int y = 0; y < BAND_ROWS; y++, entry += band->task->table.row_stride) {
        sum += along_rows[y];
        if (y < band->rows)
            *(word *)entry =
                to_f64 ? (word)visum_double_bits(visum_double_from_bits(sum) - INTEGRAL_PIVOT)
                       : sum;
    }
}

VISUM_INLINE void store_chunk(const band_work *band, int32_t start)
{
    VISUM_UNROLL
    for (int i = 0; i < THREAD_COLUMNS; i++) {
        const int32_t column = visum_thread() + i * BAND_THREADS;
        if (column < band->chunk && start + column < band->elements + band->channels)
            store_column(band, (uint8_t *)(band->top + start + column), band->slots[i]);
    }
}

VISUM_INLINE void make_band(const integral_bands_args *args, bool gray)
{
    const band_work band = begin_band(args, gray ? 1 : (int32_t)args->task.channels);
    word *in_tile =
        (word *)visum_shared() + (visum_warp() * BAND_TILE_WIDTH + slot_of_run(visum_lane()));
    chunk_loads loads = {{0}, {0}};
    word carry = 0;
    /* The first turn sums zeros, while it loads the first chunk. */
    VISUM_NO_UNROLL
    for (int32_t start = -band.chunk; start < band.elements + band.channels; start += band.chunk) {
        put_tops(&band, &loads);
        load_tops(&band, start + band.chunk, &loads);
        visum_barrier();
        if (visum_warp() < band.rows) {
            word sums[BAND_RUN];
            sum_run(&band, &loads, in_tile, sums, gray);
            load_run(&band, start + band.chunk, &loads, gray);
            carry = finish_row(&band, sums, carry, in_tile);
        }
        visum_barrier();
        if (start >= 0)
            store_chunk(&band, start);
    }
}

VISUM_KERNEL(SIZED(integral_tops), integral_bands_args, 32 * TOPS_MAX_WARPS, 1)
{
    make_tops(&args, false);
}

VISUM_KERNEL(SIZED(integral_packed_tops), integral_bands_args, 32 * TOPS_MAX_WARPS, 1)
{
    make_tops(&args, true);
}

VISUM_KERNEL(SIZED(integral_bands), integral_bands_args, BAND_THREADS, 2)
{
    make_band(&args, false);
}

VISUM_KERNEL(SIZED(integral_gray_bands), integral_bands_args, BAND_THREADS, BITS == 32 ? 3 : 2)
{
    make_band(&args, true);
}
