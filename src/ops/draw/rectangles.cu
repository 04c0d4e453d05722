/* A warp takes a row, so that the work is even whatever the boxes' sizes. */
#include "cuda/device.h"
#include "ops/draw/rectangles.h"

VISUM_INLINE void paint(const draw_args *args, const uint64_t *color, uint8_t *row, int32_t left,
                        int32_t right)
{
    const int32_t step = 32 % args->channels;
    int32_t channel = visum_lane() % args->channels;
    VISUM_NO_UNROLL
    for (int64_t i = (int64_t)left * args->channels + visum_lane();
         i < (int64_t)right * args->channels; i += 32) {
        visum_store_bits(row + i * args->element_size, args->element_size, color[channel]);
        channel += channel + step < args->channels ? step : step - args->channels;
    }
}

VISUM_KERNEL(rectangles, draw_args, DRAW_THREADS, 8)
{
    uint64_t *color = (uint64_t *)visum_shared();
    VISUM_UNROLL
    for (int c = 0; c < DRAW_MAX_CHANNELS; c++)
        if (!visum_thread())
            color[c] = args.color[c];
    visum_barrier();
    const int64_t image = visum_global_thread() / 32 / args.dst.height,
                  y = visum_global_thread() / 32 % args.dst.height, count = args.boxes.view.height;
    for (int64_t first = 0; first < count && image < args.dst.batch; first += 32) {
        const whole_box own = outline_of(&args, image, visum_min(first + visum_lane(), count - 1));
        const outline_row cut = cut_outline(&args, own, y);
        uint8_t *row = visum_row(&args.dst, image, y);
        for (uint32_t left = visum_ballot(first + visum_lane() < count && covers_row(own, y)); left;
             left &= left - 1) {
            const int32_t lane = visum_lowest_bit(left);
            paint(&args, color, row, (int32_t)visum_shuffle((uint32_t)cut.left, lane),
                  (int32_t)visum_shuffle((uint32_t)cut.gap, lane));
            paint(&args, color, row, (int32_t)visum_shuffle((uint32_t)cut.gap_end, lane),
                  (int32_t)visum_shuffle((uint32_t)cut.right, lane));
        }
    }
}
