/* Version 2.0 of the interface of NVIDIA's optical flow library, in our own words. Newer drivers
 * still serve it. The order and the widths of the fields are the library's. */
#ifndef VISUM_OPS_FLOW_ENGINE_API_H
#define VISUM_OPS_FLOW_ENGINE_API_H

#include "cuda/api.h"

enum { ENGINE_API_VERSION = 0x20, ENGINE_MESSAGE_SIZE = 80 };

typedef struct engine_instance *engine_handle;
typedef struct engine_memory *engine_buffer;

typedef int32_t engine_result;
enum {
    ENGINE_SUCCESS = 0,
    ENGINE_NOT_AVAILABLE = 1,
    ENGINE_UNSUPPORTED_DEVICE = 2,
    ENGINE_INVALID_PARAMETER = 5,
    ENGINE_INVALID_VERSION = 7,
    ENGINE_OUT_OF_MEMORY = 8
};

/* The first two are lists. */
typedef int32_t engine_ability;
enum {
    ENGINE_GRIDS = 0,
    ENGINE_HINT_GRIDS = 1,
    ENGINE_TAKES_HINTS = 2,
    ENGINE_LEAST_WIDTH = 4,
    ENGINE_LEAST_HEIGHT = 5,
    ENGINE_MOST_WIDTH = 6,
    ENGINE_MOST_HEIGHT = 7,
    ENGINE_TAKES_REGIONS = 8,
    ENGINE_MOST_REGIONS = 9
};

enum { ENGINE_SLOW = 5, ENGINE_MEDIUM = 10, ENGINE_FAST = 20 };
enum { ENGINE_MODE_FLOW = 1, ENGINE_LINEAR_MEMORY = 2 };
enum { ENGINE_FOR_FRAME = 1, ENGINE_FOR_VECTORS = 2, ENGINE_FOR_HINTS = 3, ENGINE_FOR_COSTS = 4 };
enum { ENGINE_GRAY_BYTES = 1, ENGINE_VECTOR_PAIRS = 5, ENGINE_COST_BYTES = 7 };

typedef struct engine_settings {
    int32_t width, height, grid, hint_grid, mode, speed, has_hints, has_costs;
    void *reserved;
    int32_t disparity_range, has_regions;
} engine_settings;

typedef struct engine_buffer_request {
    int32_t width, height, use, format;
} engine_buffer_request;

typedef struct engine_strides {
    struct {
        uint32_t row_bytes, rows;
    } planes[3];
    uint32_t plane_count;
} engine_strides;

/* x and width are multiples of 32 cells. y and height are multiples of 8 cells, and of 16 pixels.
 */
typedef struct engine_region {
    int32_t x, y, width, height;
} engine_region;

typedef struct engine_inputs {
    engine_buffer first, second, hints;
    int32_t forgets; /* the flow of the call before, which is otherwise a hint */
    uint32_t zero;
    void *reserved;
    uint32_t zero_too, region_count;
    engine_region *regions;
} engine_inputs;

typedef struct engine_outputs {
    engine_buffer vectors, costs;
    void *reserved;
} engine_outputs;

typedef struct engine_functions {
    engine_result (*create)(cu_context context, engine_handle *engine);
    engine_result (*start)(engine_handle engine, const engine_settings *settings);
    engine_result (*create_buffer)(engine_handle engine, const engine_buffer_request *request,
                                   int32_t kind, engine_buffer *buffer);
    void *(*array_of)(engine_buffer buffer);
    cu_pointer (*pointer_of)(engine_buffer buffer);
    engine_result (*strides_of)(engine_buffer buffer, engine_strides *strides);
    engine_result (*set_streams)(engine_handle engine, cu_stream before, cu_stream after);
    engine_result (*execute)(engine_handle engine, const engine_inputs *inputs,
                             engine_outputs *outputs);
    engine_result (*destroy_buffer)(engine_buffer buffer);
    engine_result (*destroy)(engine_handle engine);
    engine_result (*last_error)(engine_handle engine, char *text, uint32_t *size);
    /* With NULL `values`, it only counts them. */
    engine_result (*ask)(engine_handle engine, engine_ability ability, uint32_t *values,
                         uint32_t *count);
} engine_functions;

/* The library's two symbols: NvOFGetMaxSupportedApiVersion and NvOFAPICreateInstanceCuda. */
typedef engine_result engine_version_function(uint32_t *version);
typedef engine_result engine_table_function(uint32_t version, engine_functions *functions);

#endif
