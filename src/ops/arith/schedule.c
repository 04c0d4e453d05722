/* Orders a program's nodes as steps, in the narrowest lanes that their ranges allow. */
#include "ops/arith/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "ops/arith/builder.h"

enum { JOB_PIXELS = 1 << 16, TYPES = VISUM_S64 + 1 };

/* A first pass gives each step an array of its own; a second shares buffers among them. */
typedef struct planner {
    const program *code;
    step *steps;
    bool *is_uniform; /* by step */
    int32_t count;
    struct {
        visum_type type;
        int32_t arrays[TYPES]; /* its forms so far, plus one */
    } * values;
} planner;

static int32_t add_step(planner *p, step made, bool is_uniform)
{
    if (made.kind != STEP_SCATTER && made.kind != STEP_FOLD)
        made.result = PROGRAM_SLOTS + p->count;
    p->is_uniform[p->count] = is_uniform;
    p->steps[p->count++] = made;
    return made.result;
}

static int32_t array_of(planner *p, value x, visum_type type)
{
    int32_t *arrays = p->values[x].arrays;
    const visum_type own = p->values[x].type;
    if (!arrays[type])
        arrays[type] =
            1 + add_step(p, (step){STEP_CONVERT, type, own, .operands = {arrays[own] - 1}},
                         p->code->nodes[x].uniform);
    return arrays[type] - 1;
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

static visum_type integers_like(visum_type type)
{
    return type == VISUM_F32 ? VISUM_S32 : type == VISUM_F64 ? VISUM_S64 : type;
}

/* The lanes that hold a node's operands, and its result if that is of their domain. */
static visum_type working_lanes(const program *code, const node *of)
{
    /* Few instruction sets shift narrow lanes each by its own count. */
    const bool shifts = of->op == OP_SHIFT_RIGHT || of->op == OP_POWER_OF_TWO;
    int64_t low = shifts ? INT32_MIN : of->low, high = of->high;
    for (int i = 0; i < operand_count(of); i++) {
        low = visum_min(low, code->nodes[of->operands[i]].low);
        high = visum_max(high, code->nodes[of->operands[i]].high);
    }
    return lanes_for(operand_count(of) ? &code->nodes[of->operands[operand_count(of) - 1]] : of,
                     low, high);
}

static void define(planner *p, value x, visum_type type, int32_t array)
{
    p->values[x].type = type;
    p->values[x].arrays[type] = array + 1;
}

static void plan_load(planner *p, value x, const node *of)
{
    const visum_type type = p->code->slots[of->slot].type;
    const int64_t channels = p->code->slots[of->slot].channels;
    /* With several stores, one may overwrite an input that another has yet to read. */
    if (channels == 1 && p->code->store_count <= 1)
        define(p, x, type, of->slot);
    else
        define(p, x, type,
               add_step(p,
                        (step){STEP_GATHER, type, type, .operands = {of->slot},
                               .channel = of->channel, .channels = channels},
                        false));
}

static void plan_node(planner *p, value x)
{
    const node *of = &p->code->nodes[x];
    const value first = of->operands[0];
    const visum_type own = lanes_for(of, of->low, of->high), from = working_lanes(p->code, of);
    if (of->op == OP_LOAD) {
        plan_load(p, x, of);
    } else if (of->op == OP_TO_REAL) {
        define(p, x, own, array_of(p, first, own));
    } else if (of->op == OP_TO_BITS || of->op == OP_FROM_BITS) {
        define(p, x, own, array_of(p, first, of->op == OP_TO_BITS ? from : integers_like(own)));
    } else {
        step made = {(int)of->op, of->kind == WHOLE ? integers_like(from) : from, from,
                     .source = of};
        if (of->op == OP_TO_WHOLE || of->op == OP_X)
            made.type = own == VISUM_S64 ? VISUM_S64 : VISUM_S32;
        for (int i = 0; i < operand_count(of); i++)
            made.operands[i] = array_of(p, of->operands[i],
                                        of->op == OP_SELECT && !i ? integers_like(from) : from);
        define(p, x, made.type, add_step(p, made, of->uniform));
    }
}

/* The last step may write the only result where it belongs. */
static bool write_directly(planner *p, int32_t array, int slot)
{
    const bool can = p->code->store_count == 1 && p->code->slots[slot].channels == 1 && p->count &&
                     array == PROGRAM_SLOTS + p->count - 1 && !p->is_uniform[p->count - 1];
    if (can)
        p->steps[p->count - 1].result = slot;
    return can;
}

static void plan_results(planner *p)
{
    const program *code = p->code;
    for (int i = 0; i < code->fold_count; i++) {
        const node *of = &code->nodes[code->folds[i].node];
        const visum_type type = lanes_for(of, of->low, of->high);
        add_step(p,
                 (step){STEP_FOLD, type, type, .operands = {array_of(p, code->folds[i].node, type)},
                        .channel = i},
                 false);
    }
    /* The conversions come first, so that the scatters of a pixel's channels follow one another. */
    for (int i = 0; i < code->store_count; i++)
        array_of(p, code->stores[i].node, code->slots[code->stores[i].slot].type);
    for (int i = 0; i < code->store_count; i++) {
        const int slot = code->stores[i].slot;
        const visum_type type = code->slots[slot].type;
        const int32_t array = array_of(p, code->stores[i].node, type);
        if (!write_directly(p, array, slot))
            add_step(p,
                     (step){STEP_SCATTER,
                            type,
                            type,
                            slot,
                            {array},
                            .channel = code->stores[i].channel,
                            .channels = code->slots[slot].channels},
                     false);
    }
}

static int step_operands(const step *of)
{
    return of->kind >= STEP_CONVERT ? 1 : operand_count(of->source);
}

/* `buffer_of` and `last_use` have an element for each step, and start as zeros. */
static void share_buffers(const planner *p, schedule *made, int32_t *buffer_of, int32_t *last_use,
                          int32_t *unused)
{
    for (int32_t i = 0; i < p->count; i++)
        for (int k = 0; k < step_operands(&p->steps[i]); k++)
            if (p->steps[i].operands[k] >= PROGRAM_SLOTS)
                last_use[p->steps[i].operands[k] - PROGRAM_SLOTS] = i;
    int32_t unused_count = 0;
    for (int uniform = 1; uniform >= 0; uniform--) {
        made->uniform_steps = made->step_count;
        for (int32_t i = 0; i < p->count; i++) {
            if (p->is_uniform[i] != uniform)
                continue;
            step *each = &made->steps[made->step_count++];
            *each = p->steps[i];
            if (each->result >= PROGRAM_SLOTS)
                each->result = buffer_of[i] =
                    unused_count ? unused[--unused_count] : PROGRAM_SLOTS + made->buffer_count++;
            for (int k = 0; k < step_operands(each); k++) {
                const int32_t maker = each->operands[k] - PROGRAM_SLOTS;
                if (maker < 0)
                    continue;
                each->operands[k] = buffer_of[maker];
                if (last_use[maker] == i && !p->is_uniform[maker]) {
                    unused[unused_count++] = buffer_of[maker];
                    last_use[maker] = -1;
                }
            }
        }
    }
}

static visum_status finish_schedule(program *code, const planner *p)
{
    const size_t count = (size_t)p->count;
    int32_t *books = visum_new(3 * count * sizeof *books);
    schedule *made = books ? visum_new(sizeof *made + count * sizeof(step)) : NULL;
    if (made) {
        share_buffers(p, made, books, books + count, books + 2 * count);
        int widest = 1;
        for (int32_t i = 0; i < p->count; i++)
            widest = visum_max32(widest, visum_element_size(p->steps[i].type));
        made->tile = TILE_BYTES / widest;
    }
    free(books);
    code->schedule = made;
    return made ? VISUM_OK : VISUM_ERROR_OUT_OF_MEMORY;
}

visum_status visum_schedule_program(program *code)
{
    /* A node or a result takes a step, and one more to convert each operand. */
    const size_t most = 4 * (size_t)(code->node_count + code->store_count + code->fold_count);
    planner p = {.code = code, .steps = visum_new(most * sizeof(step))};
    p.is_uniform = p.steps ? visum_new(most * sizeof(bool)) : NULL;
    p.values = p.is_uniform ? visum_new((size_t)code->node_count * sizeof *p.values) : NULL;
    visum_status status = VISUM_ERROR_OUT_OF_MEMORY;
    if (p.values) {
        for (value x = 0; x < code->node_count; x++)
            if (code->nodes[x].live)
                plan_node(&p, x);
        plan_results(&p);
        status = finish_schedule(code, &p);
    }
    free(p.steps);
    free(p.is_uniform);
    free(p.values);
    return status;
}

/* The jobs depend on the sizes alone, so that sums of floats do not depend on the threads. */
void visum_run_program_cpu(visum_call *call, program *code, program_args *args)
{
    tile_work work = {code, args, visum_max(JOB_PIXELS / args->width, 1), JOB_PIXELS,
                      visum_div_up(args->width, JOB_PIXELS)};
    args->parts = visum_div_up(args->height, work.rows) * work.pieces;
    const int64_t jobs = args->parts * args->batch;
    work.worker_bytes = (int64_t)code->schedule->buffer_count * TILE_BYTES;
    work.memory = visum_scratch(call, visum_workers(call, jobs) * work.worker_bytes);
    args->partials = visum_scratch(call, jobs * code->fold_count * (int64_t)sizeof(number));
    visum_parallel(call, jobs, visum_run_tiles_for(call), &work);
}
