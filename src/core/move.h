/* Copies between checked views of one type and size, in any layouts. */
#ifndef VISUM_CORE_MOVE_H
#define VISUM_CORE_MOVE_H

#include "core/call.h"
#include "core/move_kernels.h"

/* Where the stream works: on a GPU, by a kernel, between any memory that it can reach. */
void visum_move(visum_call *call, const visum_image *src, const visum_image *dst);

/* By the CPU and at once, whatever the stream. */
void visum_move_on_host(visum_call *call, const visum_image *src, const visum_image *dst);

/* Repeats one pixel, of at most FILL_MAX_PIXEL_BYTES, from host memory, where the stream works. */
void visum_fill_pixels(visum_call *call, const visum_image *dst, const uint8_t *pixel);

/* On a GPU stream, between any two kinds of memory. */
void visum_transfer(visum_call *call, const visum_image *src, const visum_image *dst);

/* Pinned memory for results that the call will wait for; NULL unless the call is live. */
uint8_t *visum_mailbox(visum_call *call, size_t size);

/* Sizes along channels, width, height and batch, that cut an image into pieces. */
typedef struct visum_cut {
    int64_t piece[4];
    int64_t count;
} visum_cut;

/* The largest pieces of at most `bytes`: whole images, rows, pixels or elements. */
visum_cut visum_cut_image(const visum_image *image, int64_t bytes);
visum_image visum_piece(const visum_image *image, const visum_cut *cut, int64_t index);

/* Gives two interleaved views fewer, longer rows, as far as both allow. */
void visum_join_views(visum_image *a, visum_image *b);

extern const visum_module visum_module_move;

#endif
