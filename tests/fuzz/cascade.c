/* Loads a cascade, with which the SIMD code must then find what the reference finds. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "support/contents.h"
#include "support/guarded.h"

enum { CAPACITY = 64 };

typedef struct found {
    int32_t boxes[CAPACITY][4];
    int64_t count;
} found;

static found detect_on(const char *device, const visum_cascade *cascade, const visum_image *image)
{
    found result = {0};
    const visum_image boxes = visum_image_wrap(result.boxes, VISUM_S32, 4, CAPACITY, 1, 0);
    const visum_image count = visum_image_wrap(&result.count, VISUM_S64, 1, 1, 1, 0);
    visum_detect_options options = visum_detect_defaults();
    options.min_neighbors = 0;
    visum_stream *stream = open_stream(device);
    must(visum_detect(stream, cascade, image, &boxes, &count, NULL, NULL, &options));
    visum_stream_destroy(stream);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    visum_cascade *cascade = NULL;
    if (!accepted(visum_cascade_load_memory(&cascade, data, size)))
        return 0;
    visum_cascade_info info = {sizeof info};
    must(visum_cascade_describe(cascade, &info));
    const visum_image shape =
        visum_dense_image(VISUM_U8, info.window.width + 6, info.window.height + 4, 1, 1);
    visum_image image = dense_host_image(&shape);
    draw_contents(&image, CONTENTS_UNIFORM, &(random_state){size});
    const found expected = detect_on("cpu:reference", cascade, &image);
    const found result = detect_on("cpu", cascade, &image);
    require(memcmp(&result, &expected, sizeof result) == 0, "the boxes are the reference's");
    visum_image_free(&image);
    visum_cascade_destroy(cascade);
    return 0;
}
