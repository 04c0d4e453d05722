/* The definition of a program: each node at each pixel, with no narrowing. */
#include <math.h>

#include "ops/arith/builder.h"
#include "ops/arith/primitives.h"

static number compute_whole(primitive op, int64_t a, int64_t b)
{
    switch (op) {
    case OP_POWER_OF_TWO: return (number){(int64_t)1 << a};
    case OP_ADD: return (number){add_saturating(a, b)};
    case OP_SUBTRACT: return (number){subtract_saturating(a, b)};
    case OP_MULTIPLY: return (number){multiply_saturating(a, b)};
    case OP_MIN: return (number){visum_min(a, b)};
    case OP_MAX: return (number){visum_max(a, b)};
    case OP_AND: return (number){a & b};
    case OP_OR: return (number){a | b};
    case OP_XOR: return (number){a ^ b};
    case OP_SHIFT_RIGHT: return (number){a >> b};
    case OP_LESS: return (number){a < b};
    case OP_LESS_EQUAL: return (number){a <= b};
    case OP_EQUAL: return (number){a == b};
    case OP_ADD_BYTES: return (number){visum_min(a + b, 255)};
    case OP_MULTIPLY_BYTES: return (number){visum_min(a * b, 255)};
    case OP_SUBTRACT_BYTES: return (number){visum_max(a - b, 0)};
    default: return (number){visum_max(a - b, b - a)};
    }
}

/* A double has bits enough that rounding its result again gives a SINGLE's own. */
static number compute_real(primitive op, double a, double b)
{
    switch (op) {
    case OP_ABS: return (number){.real = fabs(a)};
    case OP_SQRT: return (number){.real = sqrt(a)};
    case OP_ROUND: return (number){.real = rint(a)};
    case OP_FLOOR: return (number){.real = floor(a)};
    case OP_ADD: return (number){.real = a + b};
    case OP_SUBTRACT: return (number){.real = a - b};
    case OP_MULTIPLY: return (number){.real = a * b};
    case OP_DIVIDE: return (number){.real = a / b};
    case OP_MIN: return (number){.real = b < a || isnan(a) ? b : a};
    case OP_MAX: return (number){.real = b > a || isnan(a) ? b : a};
    case OP_LESS: return (number){a < b};
    case OP_LESS_EQUAL: return (number){a <= b};
    default: return (number){a == b};
    }
}

static number convert(const node *to, domain from, number a)
{
    switch (to->op) {
    case OP_TO_WHOLE: return (number){round_saturating(a.real, to->low, to->high)};
    case OP_TO_BITS: return from == SINGLE ? (number){(int32_t)visum_float_bits((float)a.real)} : a;
    case OP_FROM_BITS:
        return to->kind == SINGLE ? (number){.real = visum_float_from_bits((uint32_t)a.whole)} : a;
    default:
        return from != WHOLE
                   ? a
                   : (number){.real = to->kind == SINGLE ? (float)a.whole : (double)a.whole};
    }
}

typedef struct place {
    int64_t image, y, x;
} place;

static uint8_t *element_of(const program *code, const program_args *args, int slot, int64_t channel,
                           place at)
{
    return args->slots[slot].data + at.image * args->slots[slot].batch_stride +
           at.y * args->slots[slot].row_stride + at.x * slot_pixel_bytes(code, slot) +
           channel * visum_element_size(code->slots[slot].type);
}

static number load(const program *code, const program_args *args, const node *of, place at)
{
    const visum_type type = code->slots[of->slot].type;
    const void *element = element_of(code, args, of->slot, of->channel, at);
    if (type == VISUM_S64)
        return *(const number *)element;
    const double loaded = visum_load_double(element, 0, type);
    return of->kind == WHOLE ? (number){(int64_t)loaded} : (number){.real = loaded};
}

static number compute(const program *code, const program_args *args, const node *of,
                      const number *values, place at)
{
    switch (of->op) {
    case OP_CONSTANT: return of->value;
    case OP_SCALAR: return args->scalars[of->slot];
    case OP_LOAD: return load(code, args, of, at);
    case OP_X: return (number){at.x};
    case OP_Y: return (number){at.y};
    case OP_SELECT: return values[of->operands[values[of->operands[0]].whole ? 1 : 2]];
    default: break;
    }
    const domain from = code->nodes[of->operands[0]].kind;
    const number a = values[of->operands[0]], b = values[of->operands[operand_count(of) - 1]];
    number result = of->op <= OP_FROM_BITS ? convert(of, from, a)
                    : from == WHOLE        ? compute_whole(of->op, a.whole, b.whole)
                                           : compute_real(of->op, a.real, b.real);
    if (of->kind == SINGLE)
        result.real = (float)result.real;
    return result;
}

static void run_pixel(const program *code, const program_args *args, number *values, place at)
{
    for (int32_t i = 0; i < code->node_count; i++)
        if (code->nodes[i].live)
            values[i] = compute(code, args, &code->nodes[i], values, at);
    for (int i = 0; i < code->store_count; i++) {
        const visum_type type = code->slots[code->stores[i].slot].type;
        const number result = values[code->stores[i].node];
        visum_store_bits(element_of(code, args, code->stores[i].slot, code->stores[i].channel, at),
                         visum_element_size(type),
                         type == VISUM_F32 ? visum_float_bits((float)result.real)
                                           : (uint64_t)result.whole);
    }
    for (int i = 0; i < code->fold_count; i++) {
        const fold *how = &code->folds[i];
        number *total = &args->partials[at.image * code->fold_count + i];
        if (!at.x && !at.y)
            *total = fold_start(how->kind, how->is_real);
        *total = fold_combine(how->kind, how->is_real, *total, values[how->node]);
    }
}

void visum_run_program_reference(visum_call *call, program *code, program_args *args)
{
    number *values = visum_scratch(call, code->node_count * (int64_t)sizeof(number));
    args->parts = 1;
    args->partials = visum_scratch(call, args->batch * code->fold_count * (int64_t)sizeof(number));
    for (int64_t image = 0; image < args->batch && visum_call_live(call); image++)
        for (int64_t y = 0; y < args->height; y++)
            for (int64_t x = 0; x < args->width; x++)
                run_pixel(code, args, values, (place){image, y, x});
}
