#include "ops/flow/engine_session.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/system.h"

static struct {
    pthread_once_t once;
    engine_functions call;
    char problem[VISUM_MESSAGE_SIZE / 2];
} library = {.once = PTHREAD_ONCE_INIT};

static void load_library(void)
{
    char *problem = library.problem;
    char cause[sizeof library.problem];
    void *loaded = visum_open_library(VISUM_ENGINE_LIBRARY, cause, sizeof cause);
    if (!loaded) {
        visum_append(
            problem, sizeof library.problem,
            "the engine needs a part of NVIDIA's driver that cannot be loaded (%s); install its "
            "package, or give a container the driver capability 'video'",
            cause);
        return;
    }
    engine_version_function *ask_version = __extension__(engine_version_function *)
        visum_find_symbol(loaded, "NvOFGetMaxSupportedApiVersion");
    engine_table_function *fill = __extension__(engine_table_function *)
        visum_find_symbol(loaded, "NvOFAPICreateInstanceCuda");
    uint32_t version = 0;
    if (!ask_version || !fill || ask_version(&version) || version < ENGINE_API_VERSION ||
        fill(ENGINE_API_VERSION, &library.call))
        visum_append(problem, sizeof library.problem,
                     "the engine needs version 2.0 of %s, which drivers have from 450.51 on; this "
                     "one is too old",
                     VISUM_ENGINE_LIBRARY);
}

static visum_status check(const engine_session *session, engine_result result, const char *task)
{
    if (result == ENGINE_SUCCESS)
        return VISUM_OK;
    char text[8 * ENGINE_MESSAGE_SIZE] = "";
    uint32_t size = sizeof text - 1;
    if (session->handle)
        library.call.last_error(session->handle, text, &size);
    return VISUM_FAIL(
        result == ENGINE_OUT_OF_MEMORY ? VISUM_ERROR_OUT_OF_MEMORY : VISUM_ERROR_DRIVER,
        "the engine could not %s (code %d%s%s)", task, result, *text ? ": " : "", text);
}

/* The least of an ability's values that is `floor` or more; 0 if none is. */
static int32_t ask(const engine_session *session, engine_ability ability, int32_t floor)
{
    uint32_t values[16], count = 0, found = 0;
    if (library.call.ask(session->handle, ability, NULL, &count) || count > VISUM_COUNT(values) ||
        library.call.ask(session->handle, ability, values, &count))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        if (values[i] >= (uint32_t)floor && (!found || values[i] < found))
            found = values[i];
    return (int32_t)found;
}

/* Regions must lie within the frames, which are extended so that any may be rounded outwards. */
static void settle_regions(engine_session *session, visum_size most)
{
    engine_settings *settings = &session->settings;
    const visum_size unit = region_unit(settings->grid),
                     size = {(int32_t)visum_round_up(settings->width, unit.width),
                             (int32_t)visum_round_up(settings->height, unit.height)};
    session->most_regions =
        ask(session, ENGINE_TAKES_REGIONS, 1) ? ask(session, ENGINE_MOST_REGIONS, 1) : 0;
    settings->has_regions =
        session->most_regions && size.width <= most.width && size.height <= most.height;
    if (settings->has_regions) {
        settings->width = size.width;
        settings->height = size.height;
    }
}

static visum_status settle(engine_session *session)
{
    engine_settings *settings = &session->settings;
    const visum_size most = {ask(session, ENGINE_MOST_WIDTH, 1),
                             ask(session, ENGINE_MOST_HEIGHT, 1)};
    const int32_t grid = ask(session, ENGINE_GRIDS, settings->grid);
    if (!grid || grid != settings->grid)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE,
                          "grid is %d, but the finest of this GPU's engine is %d", settings->grid,
                          ask(session, ENGINE_GRIDS, 1));
    if (settings->width > most.width || settings->height > most.height)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "the frames are %dx%d; this GPU's engine takes up to %dx%d",
                          settings->width, settings->height, most.width, most.height);
    settings->width = visum_max32(settings->width, ask(session, ENGINE_LEAST_WIDTH, 1));
    settings->height = visum_max32(settings->height, ask(session, ENGINE_LEAST_HEIGHT, 1));
    if (settings->has_regions)
        settle_regions(session, most);
    if (settings->has_hints && ask(session, ENGINE_TAKES_HINTS, 1))
        settings->hint_grid = ask(session, ENGINE_HINT_GRIDS, settings->grid);
    if (settings->has_hints && !settings->hint_grid)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE, "this GPU's engine takes no initial flow");
    return VISUM_OK;
}

static visum_status add_buffer(engine_session *session, int index, int32_t cell, int32_t use,
                               int32_t format)
{
    const engine_buffer_request request = {(int32_t)visum_div_up(session->settings.width, cell),
                                           (int32_t)visum_div_up(session->settings.height, cell),
                                           use, format};
    engine_buffer made = NULL;
    engine_strides strides = {0};
    VISUM_TRY(check(
        session, library.call.create_buffer(session->handle, &request, ENGINE_LINEAR_MEMORY, &made),
        "allocate a buffer"));
    session->buffers[index] = made;
    VISUM_TRY(check(session, library.call.strides_of(made, &strides), "describe a buffer"));
    session->views[index] =
        (visum_view){visum_cu_address(library.call.pointer_of(made)), request.width, request.height,
                     1, strides.planes[0].row_bytes};
    return VISUM_OK;
}

static visum_status start(engine_session *session, const visum_context *context)
{
    const engine_settings *settings = &session->settings;
    engine_handle made = NULL;
    const engine_result result = library.call.create(context->handle, &made);
    if (result == ENGINE_NOT_AVAILABLE || result == ENGINE_UNSUPPORTED_DEVICE)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE,
                          "cuda:%d has no optical flow engine, which most GPUs have from Turing on",
                          context->gpu->index);
    VISUM_TRY(check(session, result, "be opened"));
    session->handle = made;
    VISUM_TRY(settle(session));
    VISUM_TRY(check(session, library.call.start(made, settings), "start"));
    for (int frame = 0; frame < 2; frame++)
        VISUM_TRY(add_buffer(session, frame, 1, ENGINE_FOR_FRAME, ENGINE_GRAY_BYTES));
    if (settings->hint_grid)
        VISUM_TRY(add_buffer(session, ENGINE_HINTS, settings->hint_grid, ENGINE_FOR_HINTS,
                             ENGINE_VECTOR_PAIRS));
    if (settings->has_costs)
        VISUM_TRY(
            add_buffer(session, ENGINE_COSTS, settings->grid, ENGINE_FOR_COSTS, ENGINE_COST_BYTES));
    return add_buffer(session, ENGINE_VECTORS, settings->grid, ENGINE_FOR_VECTORS,
                      ENGINE_VECTOR_PAIRS);
}

visum_status visum_engine_open(engine_session **session, const visum_context *context,
                               engine_settings wanted)
{
    pthread_once(&library.once, load_library);
    if (*library.problem)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE, "%s", library.problem);
    engine_session *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    made->wanted = made->settings = wanted;
    const visum_status status = start(made, context);
    if (status < 0)
        visum_engine_close(made);
    else
        *session = made;
    return status;
}

void visum_engine_close(void *object)
{
    engine_session *session = object;
    if (!session)
        return;
    if (session->done.context)
        visum_cu.cuEventSynchronize(session->done.handle);
    visum_event_clear(&session->done);
    for (int i = 0; i < ENGINE_BUFFERS; i++)
        if (session->buffers[i])
            library.call.destroy_buffer(session->buffers[i]);
    if (session->handle)
        library.call.destroy(session->handle);
    free(session);
}

visum_status visum_engine_execute(const engine_session *session, cu_stream stream, bool forgets,
                                  engine_region *regions, int32_t region_count)
{
    const engine_buffer *buffers = session->buffers;
    const engine_inputs inputs = {buffers[!session->latest],
                                  buffers[session->latest],
                                  buffers[ENGINE_HINTS],
                                  forgets,
                                  .region_count = (uint32_t)region_count,
                                  .regions = regions};
    engine_outputs outputs = {buffers[ENGINE_VECTORS], buffers[ENGINE_COSTS]};
    VISUM_TRY(check(session, library.call.set_streams(session->handle, stream, stream),
                    "take the stream"));
    return check(session, library.call.execute(session->handle, &inputs, &outputs), "run");
}
