/* A pair of frames through NVIDIA's engine. */
#include "ops/flow/engine.h"

#include <math.h>

#include "ops/flow/engine_session.h"
#include "ops/flow/methods.h"

extern const visum_module visum_module_engine;

_Static_assert((int)ENGINE_MAX_AREAS == (int)VISUM_MAX_FLOW_REGIONS,
               "a kernel takes all the regions");

static visum_grid plan_tiles(tile_grid *tiles, const visum_view *view, int32_t columns,
                             int64_t count)
{
    const visum_size tile = {columns, ENGINE_TILE_ROWS};
    return (visum_grid){visum_plan_grid(tiles, view->width, view->height, tile, count),
                        ENGINE_THREADS, 0};
}

static engine_settings settings_for(const flow_pair *pair, const flow_options *options)
{
    static const int32_t speeds[] = {ENGINE_FAST, ENGINE_FAST, ENGINE_MEDIUM, ENGINE_SLOW};
    return (engine_settings){(int32_t)pair->b.width,
                             (int32_t)pair->b.height,
                             options->grid,
                             .mode = ENGINE_MODE_FLOW,
                             .speed = speeds[options->preset],
                             .has_hints = pair->initial.width > 0,
                             .has_costs = pair->cost.width > 0,
                             .has_regions = options->regions.rows > 0};
}

static bool serves(const engine_session *session, const engine_settings *wanted)
{
    const engine_settings *own = session ? &session->wanted : NULL;
    return own && own->width == wanted->width && own->height == wanted->height &&
           own->grid == wanted->grid && own->speed == wanted->speed &&
           own->has_hints == wanted->has_hints && own->has_costs == wanted->has_costs &&
           own->has_regions == wanted->has_regions;
}

/* `earlier` is the session with the last frame of a video, if there is one. */
static void import_frames(visum_call *call, engine_session *session, const engine_session *earlier,
                          const visum_image gray[2])
{
    engine_frame_args args = {0};
    int count = 0;
    for (int i = 0; i < 2; i++) {
        const bool is_moved = !gray[i].width && earlier && earlier != session;
        if (!gray[i].width && !is_moved)
            continue;
        args.frames[count].src =
            is_moved ? earlier->views[earlier->latest] : visum_view_of(&gray[i]);
        args.frames[count].dst = session->views[session->latest ^ i];
        args.frames[count].type = gray[i].type;
        args.frames[count++].factor = (float)level_factor(gray[i].type);
    }
    visum_launch(call, &visum_module_engine, "engine_frames",
                 plan_tiles(&args.tiles, session->views, 128, count), &args);
    session->latest = !session->latest;
}

/* Those that have anything of the frame, in units of so many pixels. Returns how many. */
static int32_t list_areas(engine_area *areas, const visum_matrix *regions, const visum_image *frame,
                          visum_size unit)
{
    const double width = (double)frame->width, height = (double)frame->height,
                 whole[] = {0, 0, width, height};
    int32_t count = 0;
    for (int64_t i = 0; i < visum_max(regions->rows, 1); i++) {
        const double *box = regions->rows ? regions->values + 4 * i : whole;
        const double left = fmax(box[0], 0), top = fmax(box[1], 0),
                     right = fmin(box[0] + box[2], width), bottom = fmin(box[1] + box[3], height);
        if (left < right && top < bottom)
            areas[count++] = (engine_area){
                (int32_t)(left / unit.width), (int32_t)(top / unit.height),
                (int32_t)ceil(right / unit.width), (int32_t)ceil(bottom / unit.height)};
    }
    return count;
}

/* Until none overlap, and there are no more than `most`. Returns how many. */
static int32_t merge_areas(engine_area *areas, int32_t count, int32_t most)
{
    for (int32_t i = 1; i < count; i++)
        for (int32_t j = 0; j < i; j++) {
            const engine_area a = areas[i], b = areas[j];
            if (i < most &&
                (a.left >= b.right || b.left >= a.right || a.top >= b.bottom || b.top >= a.bottom))
                continue;
            areas[j] =
                (engine_area){visum_min32(a.left, b.left), visum_min32(a.top, b.top),
                              visum_max32(a.right, b.right), visum_max32(a.bottom, b.bottom)};
            areas[i] = areas[--count];
            i = 0;
        }
    return count;
}

static visum_status execute(engine_session *session, cu_stream stream, const flow_pair *pair,
                            const flow_options *options)
{
    const bool forgets = !options->temporal || !session->has_history;
    if (!session->settings.has_regions) {
        session->has_history = true;
        return visum_engine_execute(session, stream, forgets, NULL, 0);
    }
    const visum_size unit = region_unit(options->grid);
    engine_area areas[ENGINE_MAX_AREAS];
    engine_region regions[ENGINE_MAX_AREAS];
    const int32_t count = merge_areas(areas, list_areas(areas, &options->regions, &pair->b, unit),
                                      session->most_regions);
    for (int32_t i = 0; i < count; i++)
        regions[i] = (engine_region){areas[i].left * unit.width, areas[i].top * unit.height,
                                     (areas[i].right - areas[i].left) * unit.width,
                                     (areas[i].bottom - areas[i].top) * unit.height};
    session->has_history = count;
    return count ? visum_engine_execute(session, stream, forgets, regions, count) : VISUM_OK;
}

static void find_flow(visum_call *call, engine_session *session, const flow_pair *pair,
                      const flow_options *options)
{
    engine_hint_args hints = {.flow = visum_view_of(&pair->initial),
                              session->views[ENGINE_HINTS],
                              session->settings.hint_grid};
    if (pair->initial.width)
        visum_launch(call, &visum_module_engine, "engine_hints",
                     plan_tiles(&hints.tiles, &hints.hints, 32, 1), &hints);
    if (visum_call_live(call))
        visum_note(call, execute(session, call->stream->native, pair, options));
    const int32_t unit = options->upsample ? 1 : options->grid;
    engine_flow_args args = {.vectors = session->views[ENGINE_VECTORS],
                             session->views[ENGINE_COSTS],
                             visum_view_of(&pair->flow),
                             visum_view_of(&pair->cost),
                             options->grid / unit / 2};
    args.area_count = list_areas(args.areas, &options->regions, &pair->b, (visum_size){unit, unit});
    visum_launch(call, &visum_module_engine, "engine_flow",
                 plan_tiles(&args.tiles, &args.flow, 32, 1), &args);
}

void visum_engine_flow(visum_call *call, visum_kept *kept, const flow_pair *pair,
                       const flow_options *settled)
{
    if (!call->gpu) {
        visum_note(
            call,
            VISUM_FAIL(VISUM_ERROR_NO_DEVICE,
                       "the engine is part of NVIDIA's GPUs, but the stream runs on the CPU"));
        return;
    }
    if (visum_call_live(call) && visum_call_is_captured(call))
        visum_note(call,
                   VISUM_FAIL(VISUM_ERROR_CAPTURE, "the engine cannot be captured in a graph"));
    const visum_image gray[] = {pair->a.width ? visum_gray_frame(call, &pair->a, settled->order)
                                              : pair->a,
                                visum_gray_frame(call, &pair->b, settled->order)};
    const engine_settings wanted = settings_for(pair, settled);
    engine_session *earlier = kept->object, *session = earlier;
    if (visum_call_live(call) && !serves(session, &wanted))
        visum_note(call, visum_engine_open(&session, call->stream->device.context, wanted));
    if (!visum_call_live(call))
        return;
    *kept = (visum_kept){session, visum_engine_close};
    import_frames(call, session, earlier, gray);
    if (pair->a.width || earlier)
        find_flow(call, session, pair, settled);
    visum_note(call, visum_event_record(&session->done, call->stream));
    if (earlier && earlier != session) {
        visum_note(call, visum_event_record(&earlier->done, call->stream));
        visum_engine_close(earlier);
    }
}
