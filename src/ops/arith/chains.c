/* Joins neighbouring steps whose lanes have one width into chains, and finds each array a place. */
#include <stdlib.h>

#include "core/memory.h"
#include "ops/arith/schedule.h"

enum { NONE = -1, MOST_INSTRUCTIONS = 5 /* for a step: a load, two of its own, a store, an end */ };

/* A step as a chain does it. Its operands are numbered as the step's are. */
typedef struct recipe {
    int action; /* NONE if no chain can */
    visum_type lanes;
    int in_registers, in_memory; /* or NONE; OP_SELECT has the next in memory too */
} recipe;

/* What is known of a step, and of its result. */
typedef struct entry {
    recipe how;
    int32_t group; /* its chain, or the step alone */
    int32_t last_use;
    bool is_held; /* the step before left its operand in the registers */
    bool is_stored, leaves_group;
    array place;
} entry;

/* The places in one base. */
typedef struct pool {
    int32_t size, unit, count, *unused;
} pool;

typedef struct joiner {
    const step *drafts;
    int32_t count;
    int32_t *order;
    entry *entries;
    pool buffers, blocks;
    /* A chain passes over its tile block by block, so it needs its buffers until it ends. */
    int32_t *finished, finished_count;
    schedule *made;
    instruction *next;
} joiner;

static recipe conversion(visum_type from, visum_type to)
{
    static const struct {
        visum_type from, to;
        recipe how;
    } known[] = {
        {VISUM_U8, VISUM_S16, {DO_LOAD_U8, VISUM_S16, NONE, 0}},
        {VISUM_U8, VISUM_S32, {DO_LOAD_U8, VISUM_S32, NONE, 0}},
        {VISUM_U16, VISUM_S32, {DO_LOAD_U16, VISUM_S32, NONE, 0}},
        {VISUM_S16, VISUM_S32, {DO_LOAD_S16, VISUM_S32, NONE, 0}},
        {VISUM_F32, VISUM_F64, {DO_LOAD_F32, VISUM_F64, NONE, 0}},
        {VISUM_S32, VISUM_F32, {OP_TO_REAL, VISUM_F32, 0, NONE}},
        {VISUM_S16, VISUM_U8, {DO_STORE_U8, VISUM_S16, 0, NONE}},
        {VISUM_S32, VISUM_U8, {DO_STORE_U8, VISUM_S32, 0, NONE}},
        {VISUM_S32, VISUM_U16, {DO_STORE_U16, VISUM_S32, 0, NONE}},
        {VISUM_S32, VISUM_S16, {DO_STORE_S16, VISUM_S32, 0, NONE}},
        {VISUM_F64, VISUM_F32, {DO_STORE_F32, VISUM_F64, 0, NONE}},
    };
    for (int i = 0; i < VISUM_COUNT(known); i++)
        if (known[i].from == from && known[i].to == to)
            return known[i].how;
    return (recipe){NONE};
}

static recipe recipe_for(const step *of)
{
    const bool is_narrow = visum_element_size(of->from) < 8;
    if (of->kind == STEP_CONVERT)
        return conversion(of->from, of->type);
    if (of->kind == STEP_U16)
        return (recipe){of->action, VISUM_S16, 0, 1};
    if (of->kind == OP_TO_WHOLE && is_narrow)
        return (recipe){of->source->low ? OP_TO_WHOLE : DO_TO_UNSIGNED, of->from, 0, NONE};
    if (of->kind == OP_ABS || (is_narrow && (of->kind == OP_SQRT || of->kind == OP_POWER_OF_TWO)))
        return (recipe){of->kind, of->from, 0, NONE};
    if (of->kind < OP_ADD || of->kind > OP_SELECT || of->source->saturates)
        return (recipe){NONE};
    return (recipe){of->kind, of->from, 0, 1};
}

/* What gives the same with the operands exchanged, or NONE. */
static int mirrored(recipe of)
{
    switch (of.action) {
    case OP_SUBTRACT: return DO_SUBTRACT_FROM;
    case OP_DIVIDE: return DO_DIVIDE_INTO;
    case OP_LESS: return DO_GREATER;
    case OP_LESS_EQUAL: return DO_GREATER_EQUAL;
    case OP_MIN:
    case OP_MAX: /* of two zeros, the first wins */
        return of.lanes == VISUM_F32 || of.lanes == VISUM_F64 ? NONE : of.action;
    case OP_ADD:
    case OP_MULTIPLY:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_EQUAL:
    case OP_ADD_BYTES:
    case OP_MULTIPLY_BYTES:
    case OP_DISTANCE_BYTES:
    case DO_ADD_U16:
    case DO_MULTIPLY_U16:
    case DO_DISTANCE_U16:
    case DO_MIN_U16:
    case DO_MAX_U16: return of.action;
    default: return NONE;
    }
}

static bool stores_itself(recipe of)
{
    return of.action >= DO_STORE_U8 && of.action <= DO_STORE_F32;
}

static int32_t maker_of(array draft)
{
    return draft.base == IN_BUFFERS ? draft.offset : NONE;
}

static void join(joiner *j, int32_t index, int32_t before)
{
    const step *of = &j->drafts[index];
    entry *own = &j->entries[index];
    *own = (entry){recipe_for(of), index};
    if (before == NONE || own->how.action == NONE)
        return;
    const entry *last = &j->entries[before];
    if (last->how.action == NONE || j->drafts[before].is_uniform != of->is_uniform ||
        visum_element_size(last->how.lanes) != visum_element_size(own->how.lanes))
        return;
    own->group = last->group;
    if (stores_itself(last->how) || own->how.in_registers == NONE)
        return;
    if (mirrored(own->how) != NONE && maker_of(of->operands[1]) == before)
        own->how = (recipe){mirrored(own->how), own->how.lanes, 1, 0};
    own->is_held = maker_of(of->operands[own->how.in_registers]) == before;
}

static void note_uses(joiner *j, int32_t index)
{
    const entry *own = &j->entries[index];
    for (int k = 0; k < step_operands(&j->drafts[index]); k++) {
        const int32_t maker = maker_of(j->drafts[index].operands[k]);
        if (maker == NONE)
            continue;
        j->entries[maker].last_use = index;
        j->entries[maker].is_stored |= !own->is_held || k != own->how.in_registers;
        j->entries[maker].leaves_group |= j->entries[maker].group != own->group;
    }
}

static int32_t take(pool *from)
{
    if (from->count)
        return from->unused[--from->count];
    from->size += from->unit;
    return from->size - from->unit;
}

static void place_result(joiner *j, int32_t index)
{
    entry *own = &j->entries[index];
    own->place = j->drafts[index].result;
    own->is_stored |= own->place.base != IN_BUFFERS;
    if (own->place.base == IN_BUFFERS && own->is_stored)
        own->place = own->leaves_group ? (array){IN_BUFFERS, take(&j->buffers)}
                                       : (array){IN_BLOCKS, take(&j->blocks)};
}

static void release_operands(joiner *j, int32_t index)
{
    for (int k = 0; k < step_operands(&j->drafts[index]); k++) {
        const int32_t maker = maker_of(j->drafts[index].operands[k]);
        if (maker == NONE || j->entries[maker].last_use != index || !j->entries[maker].is_stored)
            continue;
        const array place = j->entries[maker].place;
        j->entries[maker].last_use = NONE;
        if (place.base == IN_BLOCKS)
            j->blocks.unused[j->blocks.count++] = place.offset;
        else if (!j->drafts[maker].is_uniform)
            j->finished[j->finished_count++] = place.offset;
    }
}

static array place_of(const joiner *j, array draft)
{
    return draft.base == IN_BUFFERS ? j->entries[draft.offset].place : draft;
}

/* Lanes that an action treats alike share their code. */
static int opcode_of(recipe how)
{
    if (how.action >= OP_AND && how.action <= OP_XOR)
        return OPCODE(how.action, VISUM_U8);
    return OPCODE(how.action, how.action == OP_SELECT ? integers_like(how.lanes) : how.lanes);
}

static void emit(joiner *j, int opcode, array operand, int pixel_bytes)
{
    *j->next++ = (instruction){opcode, operand.base == IN_BLOCKS ? 0 : pixel_bytes, operand};
}

static void emit_read(joiner *j, chain *to, int opcode, const step *of, int which)
{
    const int32_t maker = maker_of(of->operands[which]);
    const bool repeats = maker != NONE && j->drafts[maker].is_uniform && !of->is_uniform;
    emit(j, opcode + (repeats ? UNIFORM : 0), place_of(j, of->operands[which]),
         repeats ? 0 : visum_element_size(of->from));
    if (maker == NONE)
        to->reads |= 1U << of->operands[which].base;
}

/* Between bytes and floats, one instruction does for two. */
static void fuse_last_two(joiner *j)
{
    instruction *first = j->next - 2, *second = j->next - 1;
    if (first->opcode == OPCODE(DO_LOAD_U8, VISUM_S32) &&
        second->opcode == OPCODE(OP_TO_REAL, VISUM_F32)) {
        first->opcode = OPCODE(DO_LOAD_U8, VISUM_F32);
        j->next--;
    } else if (first->opcode == OPCODE(DO_TO_UNSIGNED, VISUM_F32) && first->high == 255 &&
               second->opcode == OPCODE(DO_STORE_U8, VISUM_S32)) {
        *first = *second;
        first->opcode = OPCODE(DO_ROUND_TO_U8, VISUM_F32);
        j->next--;
    }
}

static void emit_step(joiner *j, chain *to, int32_t index)
{
    const step *of = &j->drafts[index];
    const entry *own = &j->entries[index];
    const recipe how = own->how;
    const int opcode = opcode_of(how);
    if (how.in_registers != NONE && !own->is_held)
        emit_read(j, to, OPCODE(DO_LOAD, VISUM_U8), of, how.in_registers);
    if (how.in_memory != NONE)
        emit_read(j, to, opcode, of, how.in_memory);
    else if (!stores_itself(how))
        *j->next++ = (instruction){opcode,
                                   0,
                                   {IN_BUFFERS},
                                   of->source ? (float)of->source->low : 0,
                                   of->source ? (float)of->source->high : 0};
    if (how.action == OP_SELECT)
        emit_read(j, to, opcode, of, 2);
    if (own->is_stored)
        emit(j, stores_itself(how) ? opcode : OPCODE(DO_STORE, VISUM_U8), own->place,
             visum_element_size(of->type));
    if (j->next - to->instructions >= 2)
        fuse_last_two(j);
    if (own->place.base < PROGRAM_SLOTS)
        to->writes |= 1U << own->place.base;
}

static void open_group(joiner *j, int32_t index)
{
    step *made = &j->made->steps[j->made->step_count++];
    const recipe how = j->entries[index].how;
    *made = j->drafts[index];
    j->made->uniform_steps += made->is_uniform;
    made->result = j->entries[index].place;
    for (int k = 0; k < step_operands(made); k++)
        made->operands[k] = place_of(j, made->operands[k]);
    if (how.action == NONE)
        return;
    made->kind = STEP_CHAIN;
    made->joined = (chain){j->next, visum_element_size(how.lanes)};
}

static void place_steps(joiner *j)
{
    for (int32_t i = 0; i < j->count; i++) {
        const int32_t index = j->order[i];
        const entry *own = &j->entries[index];
        place_result(j, index);
        if (own->group == index)
            open_group(j, index);
        if (own->how.action != NONE)
            emit_step(j, &j->made->steps[j->made->step_count - 1].joined, index);
        release_operands(j, index);
        if (i + 1 < j->count && j->entries[j->order[i + 1]].group == own->group)
            continue;
        emit(j, OPCODE(DO_END, VISUM_U8), (array){IN_BUFFERS}, 0);
        while (j->finished_count)
            j->buffers.unused[j->buffers.count++] = j->finished[--j->finished_count];
    }
}

static void make_schedule(joiner *j)
{
    int32_t placed = 0;
    for (int uniform = 1; uniform >= 0; uniform--)
        for (int32_t i = 0; i < j->count; i++)
            if (j->drafts[i].is_uniform == uniform)
                j->order[placed++] = i;
    int widest = 1;
    for (int32_t i = 0; i < j->count; i++) {
        join(j, j->order[i], i ? j->order[i - 1] : NONE);
        note_uses(j, j->order[i]);
        widest = visum_max32(widest, visum_element_size(j->drafts[i].type));
    }
    *j->made = (schedule){TILE_BYTES / widest};
    place_steps(j);
    const bool is_one_chain = j->made->step_count == j->made->uniform_steps + 1 &&
                              j->made->steps[j->made->uniform_steps].kind == STEP_CHAIN;
    j->made->stretch = is_one_chain ? JOB_PIXELS : j->made->tile;
    j->made->buffer_bytes = j->buffers.size;
    j->made->block_bytes = j->blocks.size;
}

schedule *visum_chain_steps(const step *drafts, int32_t count)
{
    const size_t steps = (size_t)count;
    entry *entries = visum_new(steps * (sizeof(entry) + 4 * sizeof(int32_t)));
    const size_t step_bytes = sizeof(step) + MOST_INSTRUCTIONS * sizeof(instruction);
    schedule *made = entries ? visum_new(sizeof *made + steps * step_bytes) : NULL;
    if (made) {
        int32_t *lists = (int32_t *)(entries + steps);
        joiner j = {drafts,
                    count,
                    lists,
                    .entries = entries,
                    .buffers = {.unit = BUFFER_BYTES, .unused = lists + steps},
                    .blocks = {.unit = CHAIN_BLOCK_BYTES, .unused = lists + 2 * steps},
                    .finished = lists + 3 * steps,
                    .made = made,
                    .next = (instruction *)(made->steps + steps)};
        make_schedule(&j);
    }
    free(entries);
    return made;
}
