/* Texture objects, for users with CUDA kernels of their own. visum's operations use none. */
#ifndef VISUM_TEXTURE_H
#define VISUM_TEXTURE_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct visum_texture_options {
    uint32_t size;
    /* Constant or replicate (the default); with normalized_coordinates also reflect or wrap. */
    visum_border border;
    /* Nonzero: the hardware interpolates between texels. It needs reads that give floats. */
    int32_t linear;
    /* Nonzero: coordinates span 0 to 1, not pixels. */
    int32_t normalized_coordinates;
    /* Nonzero: 8- and 16-bit integers are read as floats, scaled to 0..1 or -1..1. */
    int32_t normalized_values;
    int32_t reserved;
} visum_texture_options;

VISUM_API void visum_texture_init(visum_texture_options *options, size_t size);

static inline visum_texture_options visum_texture_defaults(void)
{
    visum_texture_options options;
    visum_texture_init(&options, sizeof options);
    return options;
}

/* Makes a pitched 2D CUtexObject (a cudaTextureObject_t) over one interleaved image on the stream's
 * GPU: 1, 2 or 4 channels of f16, f32 or integers up to 32 bits. The hardware wants the pointer and
 * the row stride aligned, as visum_image_alloc() does and most crops do not; the error says how. */
VISUM_API visum_status visum_texture_create(visum_stream *stream, const visum_image *image,
                                            uint64_t *texture,
                                            const visum_texture_options *options);

/* Call it once the kernels that use the texture have finished. */
VISUM_API visum_status visum_texture_destroy(visum_stream *stream, uint64_t texture);

#ifdef __cplusplus
}
#endif

#endif
