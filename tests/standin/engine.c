/* A stand-in for NVIDIA's optical flow library, which is this one under another name. It refuses
 * what the interface forbids, and finds whole shifts of a few pixels around its hints. */
#include <stdlib.h>
#include <string.h>

#include "core/portable.h"
#include "cuda/driver.h"
#include "ops/flow/engine_api.h"
#include "standin/standin.h"

#define EXPORTED __attribute__((visibility("default")))

enum { LEAST_SIDE = 32, MOST_SIDE = 8192, MOST_REGIONS = 8, REACH = 4, MARGIN = 2 };

struct engine_memory {
    engine_buffer_request request;
    cu_pointer data;
    uint32_t row_bytes;
};

struct engine_instance {
    engine_settings settings;
    cu_stream stream;
};

typedef struct search {
    engine_settings settings;
    struct engine_memory first, second, hints, vectors, costs;
    bool forgets;
    engine_region regions[MOST_REGIONS];
    uint32_t region_count;
} search;

static engine_result create(cu_context context, engine_handle *engine)
{
    if (!context || !standin_setting("ENGINE", 1))
        return ENGINE_NOT_AVAILABLE;
    *engine = standin_new(sizeof **engine);
    return ENGINE_SUCCESS;
}

/* VISUM_STANDIN_ENGINE=2 is one that has only what Turing's has. */
static engine_result ask(engine_handle engine, engine_ability ability, uint32_t *values,
                         uint32_t *count)
{
    const bool is_old = standin_setting("ENGINE", 1) == 2;
    const uint32_t grids[] = {4, 2, 1}, others[] = {[ENGINE_TAKES_HINTS] = 1,
                                                    [ENGINE_LEAST_WIDTH] = LEAST_SIDE,
                                                    LEAST_SIDE,
                                                    MOST_SIDE,
                                                    MOST_SIDE,
                                                    !is_old,
                                                    MOST_REGIONS};
    (void)engine;
    *count = ability <= ENGINE_HINT_GRIDS && !is_old ? 3 : 1;
    if (values)
        memcpy(values, ability <= ENGINE_HINT_GRIDS ? grids : others + ability,
               *count * sizeof *values);
    return ENGINE_SUCCESS;
}

static engine_result start(engine_handle engine, const engine_settings *settings)
{
    engine->settings = *settings;
    return settings->width < LEAST_SIDE || settings->height < LEAST_SIDE ||
                   settings->mode != ENGINE_MODE_FLOW ||
                   (settings->has_hints && settings->hint_grid < settings->grid)
               ? ENGINE_INVALID_PARAMETER
               : ENGINE_SUCCESS;
}

static engine_result create_buffer(engine_handle engine, const engine_buffer_request *request,
                                   int32_t kind, engine_buffer *buffer)
{
    const int32_t bytes = request->width * (request->format == ENGINE_VECTOR_PAIRS ? 4 : 1);
    struct engine_memory made = {*request, 0, (uint32_t)(bytes + 511) / 512 * 512};
    if (!engine->settings.grid || kind != ENGINE_LINEAR_MEMORY)
        return ENGINE_INVALID_PARAMETER;
    if (standin_cuMemAlloc(&made.data, (size_t)made.row_bytes * (size_t)request->height))
        return ENGINE_OUT_OF_MEMORY;
    *buffer = memcpy(standin_new(sizeof made), &made, sizeof made);
    return ENGINE_SUCCESS;
}

static cu_pointer pointer_of(engine_buffer buffer)
{
    return buffer->data;
}

static engine_result strides_of(engine_buffer buffer, engine_strides *strides)
{
    *strides = (engine_strides){{{buffer->row_bytes, (uint32_t)buffer->request.height}}, 1};
    return ENGINE_SUCCESS;
}

static engine_result set_streams(engine_handle engine, cu_stream before, cu_stream after)
{
    engine->stream = before;
    return before == after ? ENGINE_SUCCESS : ENGINE_INVALID_PARAMETER;
}

static void *cell_at(const struct engine_memory *buffer, int32_t x, int32_t y)
{
    const int64_t size = buffer->request.format == ENGINE_VECTOR_PAIRS ? 4 : 1;
    return (uint8_t *)visum_cu_address(buffer->data) +
           visum_clamp(y, 0, buffer->request.height - 1) * buffer->row_bytes +
           visum_clamp(x, 0, buffer->request.width - 1) * size;
}

static int32_t compare(const search *job, int32_t x, int32_t y, int32_t u, int32_t v)
{
    int32_t sum = 0;
    for (int32_t j = y - MARGIN; j < y + job->settings.grid + MARGIN; j++)
        for (int32_t i = x - MARGIN; i < x + job->settings.grid + MARGIN; i++)
            sum += abs(*(uint8_t *)cell_at(&job->first, i, j) -
                       *(uint8_t *)cell_at(&job->second, i + u, j + v));
    return sum;
}

static void search_cell(const search *job, int32_t column, int32_t row)
{
    const int32_t x = column * job->settings.grid, y = row * job->settings.grid;
    int16_t *vector = cell_at(&job->vectors, column, row);
    const int16_t *hint = job->hints.data ? cell_at(&job->hints, x / job->settings.hint_grid,
                                                    y / job->settings.hint_grid)
                          : job->forgets  ? (const int16_t[]){0, 0}
                                          : vector;
    const int32_t middle[] = {hint[0] / 32, hint[1] / 32};
    int32_t best = INT32_MAX;
    for (int32_t v = -REACH; v <= REACH; v++)
        for (int32_t u = -REACH; u <= REACH; u++) {
            const int32_t cost = compare(job, x, y, middle[0] + u, middle[1] + v) + abs(u) + abs(v);
            if (cost >= best)
                continue;
            best = cost;
            vector[0] = (int16_t)(32 * (middle[0] + u));
            vector[1] = (int16_t)(32 * (middle[1] + v));
        }
    if (job->costs.data)
        *(uint8_t *)cell_at(&job->costs, column, row) = (uint8_t)visum_min32(best / 16, 255);
}

static bool holds(engine_region region, int32_t x, int32_t y)
{
    return x >= region.x && y >= region.y && x < region.x + region.width &&
           y < region.y + region.height;
}

/* Vectors outside the regions are spoilt. */
static void run_search(const void *argument)
{
    const search *job = argument;
    for (int32_t row = 0; row < job->vectors.request.height; row++)
        for (int32_t column = 0; column < job->vectors.request.width; column++) {
            bool is_wanted = !job->settings.has_regions;
            for (uint32_t i = 0; i < job->region_count; i++)
                is_wanted |=
                    holds(job->regions[i], column * job->settings.grid, row * job->settings.grid);
            if (is_wanted)
                search_cell(job, column, row);
            else
                memset(cell_at(&job->vectors, column, row), 0x55, 4);
        }
}

static bool is_allowed(engine_region region, const engine_settings *settings)
{
    const int32_t grid = settings->grid;
    return region.x % (32 * grid) == 0 && region.width % (32 * grid) == 0 &&
           region.y % (8 * visum_max32(grid, 2)) == 0 && region.height % (8 * grid) == 0 &&
           region.x >= 0 && region.y >= 0 && region.width >= 32 && region.height >= 16 &&
           region.x + region.width <= settings->width &&
           region.y + region.height <= settings->height;
}

static struct engine_memory or_none(engine_buffer buffer)
{
    return buffer ? *buffer : (struct engine_memory){0};
}

static cu_result queue_search(cu_stream stream, const search *job)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    standin_enqueue(stream, run_search, job, sizeof *job);
    return VCUDA_SUCCESS;
}

static engine_result execute(engine_handle engine, const engine_inputs *inputs,
                             engine_outputs *outputs)
{
    const engine_settings *settings = &engine->settings;
    search job = {*settings,         *inputs->first,
                  *inputs->second,   or_none(inputs->hints),
                  *outputs->vectors, or_none(outputs->costs),
                  inputs->forgets,   .region_count = inputs->region_count};
    bool is_right =
        job.region_count <= MOST_REGIONS && !job.region_count == !settings->has_regions &&
        !inputs->hints == !settings->has_hints && !outputs->costs == !settings->has_costs;
    for (uint32_t i = 0; is_right && i < job.region_count; i++)
        is_right = is_allowed(job.regions[i] = inputs->regions[i], settings);
    return is_right && !queue_search(engine->stream, &job) ? ENGINE_SUCCESS
                                                           : ENGINE_INVALID_PARAMETER;
}

static engine_result destroy_buffer(engine_buffer buffer)
{
    standin_cuMemFree(buffer->data);
    free(buffer);
    return ENGINE_SUCCESS;
}

static engine_result destroy(engine_handle engine)
{
    free(engine);
    return ENGINE_SUCCESS;
}

static engine_result last_error(engine_handle engine, char *text, uint32_t *size)
{
    static const char message[] = "the stand-in refused";
    (void)engine;
    memcpy(text, message, sizeof message);
    *size = sizeof message - 1;
    return ENGINE_SUCCESS;
}

EXPORTED engine_version_function NvOFGetMaxSupportedApiVersion;
EXPORTED engine_table_function NvOFAPICreateInstanceCuda;

engine_result NvOFGetMaxSupportedApiVersion(uint32_t *version)
{
    *version = (uint32_t)standin_setting("ENGINE_VERSION", 0x50);
    return ENGINE_SUCCESS;
}

engine_result NvOFAPICreateInstanceCuda(uint32_t version, engine_functions *functions)
{
    *functions =
        (engine_functions){create,      start,   create_buffer,  NULL,    pointer_of, strides_of,
                           set_streams, execute, destroy_buffer, destroy, last_error, ask};
    return version == ENGINE_API_VERSION ? ENGINE_SUCCESS : ENGINE_INVALID_VERSION;
}
