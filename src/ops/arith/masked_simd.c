/* A period is the fewest vectors that hold whole pixels. Its part of the mask is one load. */
#include "ops/arith/masked_cpu.h"
#include "simd/samples.h"

enum { MOST_VECTORS = 3, JOB_BYTES = 1 << 17 };

typedef struct blending {
    blend_task task;
    int64_t vectors, pixels; /* of a period */
    int64_t job_rows;
    /* For each vector: the mask's words for each block, the mask's byte for each byte, the pixel.
     */
    vs32 words[MOST_VECTORS];
    vu8 bytes[MOST_VECTORS], filler[MOST_VECTORS];
} blending;

static void plan_vector(blending *plan, int64_t k)
{
    const int64_t size = plan->task.pixel_bytes;
    for (int64_t i = 0; i < VECTOR_BYTES; i++) {
        const int64_t at = k * VECTOR_BYTES + i, first_word = (at & -BLOCK_BYTES) / size / 4;
        plan->words[k][i / 4] = (int32_t)((first_word + i / 4 % 4) % LANES32);
        plan->bytes[k][i] = (uint8_t)(at / size - 4 * first_word);
        plan->filler[k][i] = plan->task.pixel ? plan->task.pixel[at % size] : 0;
    }
}

/* `chosen` is NULL for the filler. Returns how many pixels are done. */
VISUM_INLINE int64_t blend_periods(const blending *shared, const uint8_t *chosen,
                                   const uint8_t *other, const uint8_t *mask, uint8_t *dst,
                                   int64_t vectors)
{
    const blending plan = *shared;
    int64_t x = 0;
    for (int64_t at = 0; x + plan.pixels <= plan.task.dst.width; x += plan.pixels) {
        const int64_t room = plan.task.dst.width - x;
        const vs32 is_zero =
            (vs32)((room < VECTOR_BYTES ? vu8_load_part(mask + x, room) : vu8_load(mask + x)) == 0);
        VISUM_UNROLL
        for (int64_t k = 0; k < vectors; k++, at += VECTOR_BYTES) {
            const vu8 keeps = vu8_lookup((vu8)vs32_permute(is_zero, plan.words[k]), plan.bytes[k]);
            prefetch((uintptr_t)other, at + visum_prefetch_distance);
            if (chosen)
                prefetch((uintptr_t)chosen, at + visum_prefetch_distance);
            vu8_store(dst + at, (vu8_load(other + at) & keeps) |
                                    ((chosen ? vu8_load(chosen + at) : plan.filler[k]) & ~keeps));
        }
    }
    return x;
}

static void blend_row(const blending *plan, int64_t image, int64_t y)
{
    const blend_task *task = &plan->task;
    const uint8_t *chosen = task->pixel ? NULL : visum_row(&task->chosen, image, y),
                  *other = visum_row(&task->other, image, y),
                  *mask = visum_row(&task->mask, image, y);
    uint8_t *dst = visum_row(&task->dst, image, y);
    const int64_t size = task->pixel_bytes;
    int64_t x = plan->vectors == 1 ? blend_periods(plan, chosen, other, mask, dst, 1)
                                   : blend_periods(plan, chosen, other, mask, dst, 3);
    for (; x < task->dst.width; x++) {
        const uint8_t *under =
            task->pixel ? task->pixel : visum_row(&task->chosen, image, y) + x * size;
        memmove(dst + x * size, mask[x] ? under : other + x * size, (size_t)size);
    }
}

static void blend_rows(const void *context, int64_t index, int worker)
{
    const blending *plan = context;
    const visum_view *dst = &plan->task.dst;
    const int64_t end = visum_min((index + 1) * plan->job_rows, dst->height * dst->batch);
    (void)worker;
    for (int64_t row = index * plan->job_rows; row < end; row++)
        blend_row(plan, row / dst->height, row % dst->height);
}

bool VISUM_SIMD(visum_blend_by_mask)(visum_call *call, const blend_task *task)
{
    const int twos = __builtin_ctzll((uint64_t)task->pixel_bytes | VECTOR_BYTES);
    blending plan = {*task, task->pixel_bytes >> twos, VECTOR_BYTES >> twos,
                     visum_div_up(JOB_BYTES, task->dst.width * task->pixel_bytes)};
    if (!VECTOR_HAS_LOOKUP || (plan.vectors != 1 && plan.vectors != 3) ||
        task->dst.width < (int64_t)4 * VECTOR_BYTES)
        return false;
    for (int64_t k = 0; k < plan.vectors; k++)
        plan_vector(&plan, k);
    visum_parallel(call, visum_div_up(task->dst.height * task->dst.batch, plan.job_rows),
                   blend_rows, &plan);
    return true;
}
