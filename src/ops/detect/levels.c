#include "ops/detect/levels.h"

#include <math.h>

static bool window_fits(const level_walk *walk, double factor)
{
    return rint(walk->window.width * factor) <= walk->image.width &&
           rint(walk->window.height * factor) <= walk->image.height;
}

/* Once a scale is chosen, all that OpenCV does with it is in floats. */
static visum_size scale_window(visum_size window, float scale)
{
    return (visum_size){(int32_t)rintf((float)window.width * scale),
                        (int32_t)rintf((float)window.height * scale)};
}

static visum_size shrink_image(visum_size image, float scale)
{
    return (visum_size){(int32_t)rintf((float)image.width / scale),
                        (int32_t)rintf((float)image.height / scale)};
}

level_walk visum_start_levels(visum_size image, visum_size window,
                              const visum_detect_options *options)
{
    const visum_size least = {visum_max32(options->min_size.width, 0),
                              visum_max32(options->min_size.height, 0)},
                     most = visum_min32(options->max_size.width, options->max_size.height) > 0
                                ? options->max_size
                                : image;
    level_walk walk = {image, window, 1, options->scale_factor};
    double nearest = 1, least_distance = INFINITY;
    for (double factor = 1; window_fits(&walk, factor);) {
        const visum_size size = scale_window(window, (float)factor);
        const double across = size.width - least.width, down = size.height - least.height,
                     distance = across * across + down * down;
        if (across >= 0 && down >= 0 && size.width <= most.width && size.height <= most.height &&
            !walk.left++)
            walk.factor = factor;
        nearest = distance < least_distance ? factor : nearest;
        least_distance = fmin(distance, least_distance);
        factor *= walk.scale_factor;
    }
    if (!walk.left && window_fits(&walk, 1)) {
        walk.left = 1;
        walk.factor = nearest;
    }
    walk.stripes = (int32_t)visum_max(
        visum_div_up(shrink_image(image, (float)walk.factor).width + 1 - window.width, 32), 1);
    return walk;
}

bool visum_next_level(level_walk *walk, scan_level *level)
{
    while (walk->left) {
        const float scale = (float)walk->factor;
        const visum_size size = shrink_image(walk->image, scale);
        const int32_t step = scale < 2 ? 2 : 1, across = size.width + 1 - walk->window.width,
                      down = size.height + 1 - walk->window.height;
        /* OpenCV's stripes of rows may fall one row short. */
        const int64_t rows = walk->stripes * visum_max(visum_div_up(down / step, walk->stripes), 1);
        *level = (scan_level){walk->index++,
                              scale,
                              step,
                              size.width,
                              size.height,
                              (int32_t)visum_div_up(across, step),
                              (int32_t)visum_min(visum_div_up(down, step), rows)};
        walk->left--;
        walk->factor *= walk->scale_factor;
        if (across > 0 && down > 0)
            return true;
    }
    return false;
}
