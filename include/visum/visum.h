/* visum: computer vision with the same answers on the CPU and the GPU.
 * This header includes all of libvisum. Image files are in <visum/io.h> and libvisum-io. */
#ifndef VISUM_VISUM_H
#define VISUM_VISUM_H

#include <visum/arith.h>
#include <visum/base.h>
#include <visum/color.h>
#include <visum/denoise.h>
#include <visum/detect.h>
#include <visum/device.h>
#include <visum/draw.h>
#include <visum/filter.h>
#include <visum/flow.h>
#include <visum/geometry.h>
#include <visum/image.h>
#include <visum/layout.h>
#include <visum/memory.h>
#include <visum/ops.h>
#include <visum/preprocess.h>
#include <visum/scan.h>
#include <visum/stats.h>
#include <visum/stream.h>
#include <visum/texture.h>
#include <visum/track.h>

#endif
