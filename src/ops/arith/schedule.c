/* Orders a program's nodes as steps, in the narrowest lanes that their ranges allow. */
#include "ops/arith/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "ops/arith/builder.h"
#include "ops/arith/turns.h"
#include "ops/arith/u16_steps.h"

/* Each step gets an array of its own here. chains.c shares memory among them. */
typedef struct planner {
    const program *code;
    step *steps;
    int32_t count;
    struct {
        bool is_needed; /* it is live, and not only within a shortcut */
        u16_step narrow;
        visum_type type;
        uint32_t known; /* a bit for each of its forms so far */
        array forms[VISUM_S64 + 1];
    } * values;
} planner;

static array add_step(planner *p, step made)
{
    if (made.kind != STEP_SCATTER && made.kind != STEP_FOLD)
        made.result = (array){IN_BUFFERS, p->count};
    p->steps[p->count++] = made;
    return made.result;
}

static void add_form(planner *p, value x, visum_type type, array form)
{
    p->values[x].known |= 1U << type;
    p->values[x].forms[type] = form;
}

static void convert(planner *p, value x, visum_type from, visum_type to)
{
    if (!(p->values[x].known >> to & 1))
        add_form(p, x, to,
                 add_step(p, (step){STEP_CONVERT, to, from, .operands = {p->values[x].forms[from]},
                                    .is_uniform = p->code->nodes[x].uniform}));
}

static array array_of(planner *p, value x, visum_type type)
{
    visum_type from = p->values[x].type;
    if (type == VISUM_F32 && visum_element_size(from) < 4) {
        convert(p, x, from, VISUM_S32);
        from = VISUM_S32;
    }
    convert(p, x, from, type);
    return p->values[x].forms[type];
}

static visum_type lanes_for(const node *of, int64_t low, int64_t high)
{
    if (of->kind != WHOLE)
        return of->kind == SINGLE ? VISUM_F32 : VISUM_F64;
    return low >= 0 && high <= 255                 ? VISUM_U8
           : low >= INT16_MIN && high <= INT16_MAX ? VISUM_S16
           : low >= INT32_MIN && high <= INT32_MAX ? VISUM_S32
                                                   : VISUM_S64;
}

/* The lanes that hold a node's operands, and its result if that is of their domain. They are no
 * narrower than those that the operands are in, since a change of width ends a chain. */
static visum_type working_lanes(const planner *p, const node *of)
{
    static const int64_t highs[] = {[1] = 0, [2] = INT16_MAX, [4] = INT32_MAX, [8] = INT64_MAX};
    /* Few instruction sets shift narrow lanes each by its own count. */
    const bool shifts = of->op == OP_SHIFT_RIGHT || of->op == OP_POWER_OF_TWO;
    const bool is_on_bytes = of->op >= OP_ADD_BYTES && of->op <= OP_DISTANCE_BYTES;
    const node *last = of;
    int64_t low = shifts ? INT32_MIN : of->low, high = of->high;
    for (int i = 0; i < operand_count(of); i++) {
        last = &p->code->nodes[of->operands[i]];
        low = visum_min(low, last->low);
        high = visum_max(high, last->high);
        if (!last->uniform && !is_on_bytes)
            high = visum_max(high, highs[visum_element_size(p->values[of->operands[i]].type)]);
    }
    return lanes_for(last, low, high);
}

static void define(planner *p, value x, visum_type type, array form)
{
    p->values[x].type = type;
    add_form(p, x, type, form);
}

static void plan_load(planner *p, value x, const node *of)
{
    const visum_type type = p->code->slots[of->slot].type;
    const int64_t channels = p->code->slots[of->slot].channels;
    if (channels == 1)
        define(p, x, type, (array){of->slot});
    else
        define(p, x, type,
               add_step(p, (step){STEP_GATHER, type, type, .operands = {{of->slot}},
                                  .channel = of->channel, .channels = channels,
                                  .is_uniform = of->uniform}));
}

static void plan_u16_step(planner *p, value x, u16_step of)
{
    const array a = array_of(p, of.operands[0], VISUM_U16),
                b = array_of(p, of.operands[1], VISUM_U16);
    define(p, x, VISUM_U16,
           add_step(
               p, (step){STEP_U16, VISUM_U16, VISUM_U16, .operands = {a, b}, .action = of.action}));
}

static void plan_node(planner *p, value x)
{
    const node *of = &p->code->nodes[x];
    const value first = of->operands[0];
    const visum_type own = lanes_for(of, of->low, of->high), from = working_lanes(p, of);
    if (of->op == OP_LOAD) {
        plan_load(p, x, of);
    } else if (p->values[x].narrow.action) {
        plan_u16_step(p, x, p->values[x].narrow);
    } else if (of->shortcut) {
        const array a = array_of(p, of->arguments[0], own), b = array_of(p, of->arguments[1], own);
        define(p, x, own,
               add_step(p, (step){STEP_SHORTCUT, own, own, .operands = {a, b}, .source = of,
                                  .is_uniform = of->uniform}));
    } else if (of->op == OP_TO_REAL) {
        define(p, x, own, array_of(p, first, own));
    } else if (of->op == OP_TO_BITS || of->op == OP_FROM_BITS) {
        define(p, x, own, array_of(p, first, of->op == OP_TO_BITS ? from : integers_like(own)));
    } else {
        step made = {(int)of->op, of->kind == WHOLE ? integers_like(from) : from, from,
                     .source = of, .is_uniform = of->uniform};
        if (of->op == OP_TO_WHOLE || of->op == OP_X)
            made.type = own == VISUM_S64 ? VISUM_S64 : VISUM_S32;
        for (int i = 0; i < operand_count(of); i++)
            made.operands[i] = array_of(p, of->operands[i],
                                        of->op == OP_SELECT && !i ? integers_like(from) : from);
        define(p, x, made.type, add_step(p, made));
    }
}

/* The last step may write the only result where it belongs. */
static bool write_directly(planner *p, array form, int slot)
{
    const bool can = p->code->store_count == 1 && p->code->slots[slot].channels == 1 &&
                     form.base == IN_BUFFERS && form.offset == p->count - 1 &&
                     !p->steps[form.offset].is_uniform;
    if (can)
        p->steps[form.offset].result = (array){slot};
    return can;
}

/* With several stores, one may overwrite an input that another has yet to read. */
static void prepare_store(planner *p, value x, visum_type type)
{
    const array form = array_of(p, x, type);
    if (form.base != IN_BUFFERS && p->code->store_count > 1)
        add_form(p, x, type,
                 add_step(p, (step){STEP_GATHER, type, type, .operands = {form}, .channels = 1}));
}

static void plan_results(planner *p)
{
    const program *code = p->code;
    /* The step of a sum finds its spare too. */
    for (int i = 0; i < code->first_spare; i++) {
        const node *of = &code->nodes[code->folds[i].node];
        const visum_type type = lanes_for(of, of->low, of->high);
        add_step(p, (step){STEP_FOLD,
                           type,
                           type,
                           {IN_BLOCKS},
                           {array_of(p, code->folds[i].node, type)},
                           .channel = i});
    }
    /* The conversions come first, so that the scatters of a pixel's channels follow one another. */
    for (int i = 0; i < code->store_count; i++)
        prepare_store(p, code->stores[i].node, code->slots[code->stores[i].slot].type);
    for (int i = 0; i < code->store_count; i++) {
        const int slot = code->stores[i].slot;
        const visum_type type = code->slots[slot].type;
        const array form = array_of(p, code->stores[i].node, type);
        if (!write_directly(p, form, slot))
            add_step(p, (step){STEP_SCATTER,
                               type,
                               type,
                               {slot},
                               {form},
                               .channel = code->stores[i].channel,
                               .channels = code->slots[slot].channels});
    }
}

/* Whether it is at hand as u16, or need be converted only once in a job. */
static bool is_u16(const planner *p, value x)
{
    const node *of = &p->code->nodes[x];
    return node_within(of, 0, UINT16_MAX) &&
           (of->uniform || p->values[x].narrow.action ||
            (of->op == OP_LOAD && p->code->slots[of->slot].type == VISUM_U16));
}

static void find_u16_steps(planner *p)
{
    const node *nodes = p->code->nodes;
    for (value x = 0; x < p->code->node_count; x++) {
        const u16_step found = match_u16_step(nodes, &nodes[x]);
        if (!nodes[x].uniform && is_u16(p, found.operands[0]) && is_u16(p, found.operands[1]))
            p->values[x].narrow = found;
    }
}

static void mark_needed(planner *p)
{
    const program *code = p->code;
    for (int i = 0; i < code->store_count; i++)
        p->values[code->stores[i].node].is_needed = true;
    for (int i = 0; i < code->first_spare; i++)
        p->values[code->folds[i].node].is_needed = true;
    for (value x = code->node_count - 1; x >= 0; x--) {
        const node *of = &code->nodes[x];
        const u16_step *narrow = &p->values[x].narrow;
        const value *operands = narrow->action ? narrow->operands
                                : of->shortcut ? of->arguments
                                               : of->operands;
        const int count = narrow->action || of->shortcut ? 2 : operand_count(of);
        for (int k = 0; k < count && p->values[x].is_needed; k++)
            p->values[operands[k]].is_needed = true;
    }
}

visum_status visum_schedule_program(program *code)
{
    /* A node or a result takes a step, and up to three more to convert its operands. */
    const size_t most = 4 * (size_t)(code->node_count + code->store_count + code->fold_count);
    planner p = {.code = code, .steps = visum_new(most * sizeof(step))};
    p.values = p.steps ? visum_new((size_t)code->node_count * sizeof *p.values) : NULL;
    if (p.values) {
        for (value x = 0; x < code->node_count; x++)
            mark_whole_turn(code->nodes, &code->nodes[x]);
        find_u16_steps(&p);
        mark_needed(&p);
        for (value x = 0; x < code->node_count; x++)
            if (p.values[x].is_needed)
                plan_node(&p, x);
        plan_results(&p);
        code->schedule = visum_chain_steps(p.steps, p.count);
    }
    if (code->schedule && mask_spread(code) > 1) {
        code->schedule->stretch = code->schedule->tile;
    }
    free(p.steps);
    free(p.values);
    return code->schedule ? VISUM_OK : VISUM_ERROR_OUT_OF_MEMORY;
}

static bool is_read_too(const program *code, const program_args *args, int result)
{
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++)
        if (code->slots[slot].is_read && args->slots[slot].data == args->slots[result].data)
            return true;
    return false;
}

static slot_hints choose_hints(const program *code, const program_args *args)
{
    int64_t pixel_bytes = 0;
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++)
        pixel_bytes += slot_is_used(code, slot) ? slot_pixel_bytes(code, slot) : 0;
    const int64_t bytes = pixel_bytes * args->width * args->height * args->batch;
    const bool streams = args->width >= TILE_BYTES / 4 && visum_cpu_should_stream(bytes);
    uint32_t streamed = 0;
    for (int slot = FIRST_RESULT_SLOT; slot < PROGRAM_SLOTS && streams; slot++)
        if (code->slots[slot].is_written && code->slots[slot].channels == 1 &&
            !is_read_too(code, args, slot))
            streamed |= 1U << slot;
    const uint32_t spread = mask_spread(code) > 1 ? 1U << MASK_SLOT : 0;
    return (slot_hints){visum_cpu_should_prefetch(bytes) ? ~(streamed | spread) : 0, streamed};
}

/* The jobs depend on the sizes alone, so that sums of floats do not depend on the threads. */
void visum_run_program_cpu(visum_call *call, program *code, program_args *args)
{
    tile_work work = {code,
                      args,
                      visum_max(JOB_PIXELS / args->width, 1),
                      JOB_PIXELS,
                      visum_div_up(args->width, JOB_PIXELS),
                      choose_hints(code, args)};
    args->parts = visum_div_up(args->height, work.rows) * work.pieces;
    const int64_t jobs = args->parts * args->batch;
    work.worker_bytes = (int64_t)code->schedule->buffer_bytes + code->schedule->block_bytes;
    work.memory = visum_scratch(call, visum_workers(call, jobs) * work.worker_bytes);
    args->partials = visum_scratch(call, jobs * code->fold_count * (int64_t)sizeof(number));
    visum_parallel(call, jobs, visum_run_tiles_for(call), &work);
}
