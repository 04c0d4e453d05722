/* The PTX of each primitive. Every float instruction names its rounding, which forbids fusing it.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "ops/arith/ptx.h"

VISUM_PRINTF(2, 0)
static void append_list(writer *w, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t room = w->capacity - w->length,
                 added =
                     w->text ? (size_t)vsnprintf(w->text + w->length, room, format, arguments) : 0;
    if (w->text && added >= room) {
        w->capacity = 2 * (w->length + added);
        char *larger = realloc(w->text, w->capacity);
        if (larger)
            vsnprintf(larger + w->length, added + 1, format, again);
        else
            free(w->text);
        w->text = larger;
    }
    w->length += added;
    va_end(again);
}

VISUM_PRINTF(2, 3)
static void append(writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_list(w, format, arguments);
    va_end(arguments);
}

void visum_ptx_line(writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_list(w, format, arguments);
    va_end(arguments);
    append(w, "\n");
}

reg visum_ptx_op(writer *w, char kind, const char *instruction, const char *format, ...)
{
    reg made;
    snprintf(made.name, sizeof made.name, "%%%c%d", kind, w->registers++);
    append(w, "%s %s, ", instruction, made.name);
    va_list arguments;
    va_start(arguments, format);
    append_list(w, format, arguments);
    va_end(arguments);
    append(w, ";\n");
    return made;
}

reg visum_ptx_resize(writer *w, reg from, bool wide)
{
    if ((from.name[1] == 'd') == wide)
        return from;
    return visum_ptx_op(w, wide ? 'd' : 'r', wide ? "cvt.s64.s32" : "cvt.u32.u64", "%s", from.name);
}

static const char *type_name(domain kind, bool wide)
{
    return kind == WHOLE ? wide ? "s64" : "s32" : kind == SINGLE ? "f32" : "f64";
}

/* "STEM.TYPE NEW, a, b", where `b` may be NULL. The result is as wide as the type, or a predicate.
 */
static reg typed(writer *w, const char *stem, const char *type, const char *a, const char *b)
{
    char instruction[32];
    snprintf(instruction, sizeof instruction, "%s.%s", stem, type);
    const char kind = (char)(stem[0] == 's' && stem[1] == 'e' ? 'p' : type[1] == '6' ? 'd' : 'r');
    return visum_ptx_op(w, kind, instruction, "%s%s%s", a, b ? ", " : "", b ? b : "");
}

static reg pick(writer *w, bool wide, reg predicate, const char *yes, const char *no)
{
    return visum_ptx_op(w, wide ? 'd' : 'r', wide ? "selp.b64" : "selp.b32", "%s, %s, %s", yes, no,
                        predicate.name);
}

/* For sm_90 and sm_100, NVIDIA's compiler joins max(max(a, -b), c) into one instruction and loses
 * the sign; likewise with min, and with ~b. Adding an unknown zero hides what it would lose. */
reg visum_ptx_comparable(writer *w, value x)
{
    const node *of = &w->code->nodes[x];
    if (!operand_count(of) || of->op == OP_MIN || of->op == OP_MAX || of->op == OP_TO_WHOLE ||
        of->op == OP_DISTANCE_BYTES)
        return w->values[x];
    const reg zero =
        visum_ptx_op(w, 'd', "ld.param.b64", "[args+%zu]", offsetof(program_args, zero));
    return typed(w, "add", type_name(WHOLE, is_wide(of)), w->values[x].name,
                 visum_ptx_resize(w, zero, is_wide(of)).name);
}

static reg real_extreme(writer *w, bool least, const char *type, reg a, reg b)
{
    const reg better = typed(w, least ? "setp.lt" : "setp.gt", type, b.name, a.name);
    const reg is_nan = typed(w, "setp.nan", type, a.name, a.name);
    return pick(w, type[1] == '6',
                visum_ptx_op(w, 'p', "or.pred", "%s, %s", better.name, is_nan.name), b.name,
                a.name);
}

reg visum_ptx_combine(writer *w, const fold *how, reg a, reg b)
{
    if (how->kind == FOLD_SUM)
        return typed(w, how->is_real ? "add.rn" : "add", how->is_real ? "f64" : "s64", a.name,
                     b.name);
    if (how->is_real)
        return real_extreme(w, how->kind == FOLD_MIN, "f64", a, b);
    return typed(w, how->kind == FOLD_MIN ? "min" : "max", "s64", a.name, b.name);
}

static reg saturate(writer *w, primitive op, reg a, reg b, reg wrapped)
{
    const reg signs = typed(w, "xor", "b64", a.name, b.name);
    reg overflows;
    if (op == OP_MULTIPLY) {
        const reg high = typed(w, "mul.hi", "s64", a.name, b.name);
        overflows =
            typed(w, "setp.ne", "s64", high.name, typed(w, "shr", "s64", wrapped.name, "63").name);
    } else {
        const reg may = op == OP_ADD ? typed(w, "not", "b64", signs.name, NULL) : signs;
        const reg flipped = typed(w, "xor", "b64", a.name, wrapped.name);
        overflows =
            typed(w, "setp.lt", "s64", typed(w, "and", "b64", may.name, flipped.name).name, "0");
    }
    const reg sign = typed(w, "shr", "s64", (op == OP_MULTIPLY ? signs : a).name, "63");
    return pick(w, true, overflows, typed(w, "xor", "b64", sign.name, "0x7fffffffffffffff").name,
                wrapped.name);
}

static reg whole_op(writer *w, const node *of, bool wide, reg a, reg b)
{
    static const char *const stems[PRIMITIVES] = {
        [OP_ADD] = "add", [OP_SUBTRACT] = "sub", [OP_MULTIPLY] = "mul.lo", [OP_MIN] = "min",
        [OP_MAX] = "max", [OP_AND] = "and",      [OP_OR] = "or",           [OP_XOR] = "xor"};
    const char *type = type_name(WHOLE, wide), *bits = wide ? "b64" : "b32";
    switch (of->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR: return typed(w, stems[of->op], bits, a.name, b.name);
    case OP_SHIFT_RIGHT: return typed(w, "shr", type, a.name, visum_ptx_resize(w, b, false).name);
    case OP_POWER_OF_TWO: return typed(w, "shl", bits, "1", visum_ptx_resize(w, a, false).name);
    case OP_ADD_BYTES:
        return typed(w, "min", type, typed(w, "add", type, a.name, b.name).name, "255");
    case OP_MULTIPLY_BYTES:
        return typed(w, "min", type, typed(w, "mul.lo", type, a.name, b.name).name, "255");
    case OP_SUBTRACT_BYTES:
        return typed(w, "max", type, typed(w, "sub", type, a.name, b.name).name, "0");
    case OP_DISTANCE_BYTES: return visum_ptx_op(w, 'r', "sad.u32", "%s, %s, 0", a.name, b.name);
    default: break;
    }
    const reg result = typed(w, stems[of->op], type, a.name, b.name);
    return of->saturates ? saturate(w, of->op, a, b, result) : result;
}

static reg real_op(writer *w, const node *of, reg a, reg b)
{
    static const char *const stems[PRIMITIVES] = {
        [OP_ABS] = "abs",         [OP_SQRT] = "sqrt.rn",    [OP_ADD] = "add.rn",
        [OP_SUBTRACT] = "sub.rn", [OP_MULTIPLY] = "mul.rn", [OP_DIVIDE] = "div.rn"};
    const bool wide = of->kind == DOUBLE;
    const char *type = type_name(of->kind, wide);
    if (of->op == OP_MIN || of->op == OP_MAX)
        return real_extreme(w, of->op == OP_MIN, type, a, b);
    if (of->op == OP_ROUND)
        return typed(w, wide ? "cvt.rni.f64" : "cvt.rni.f32", type, a.name, NULL);
    if (of->op == OP_FLOOR)
        return typed(w, wide ? "cvt.rmi.f64" : "cvt.rmi.f32", type, a.name, NULL);
    return typed(w, stems[of->op], type, a.name, operand_count(of) == 2 ? b.name : NULL);
}

static reg to_real(writer *w, const node *of, const node *from, reg a)
{
    /* Conversions have a slow unit of their own. A small integer can be added into a float's bits.
     */
    if (of->kind == SINGLE && node_within(from, -(1 << 22), 1 << 22))
        return typed(w, "sub.rn", "f32", typed(w, "add", "s32", a.name, "0x4b400000").name,
                     "0f4b400000");
    char instruction[32];
    snprintf(instruction, sizeof instruction, "cvt%s.%s.%s", from->kind == SINGLE ? "" : ".rn",
             type_name(of->kind, false), type_name(from->kind, is_wide(from)));
    return visum_ptx_op(w, is_wide(of) ? 'd' : 'r', instruction, "%s", a.name);
}

/* The conversion saturates, but makes NaN 0 only from f32. */
static reg to_whole(writer *w, const node *of, const node *from, reg a)
{
    if (from->kind == SINGLE && of->low == 0 && (of->high == UINT8_MAX || of->high == UINT16_MAX))
        return visum_ptx_op(w, 'r',
                            of->high == UINT8_MAX ? "cvt.rni.sat.u8.f32" : "cvt.rni.sat.u16.f32",
                            "%s", a.name);
    const bool wide = is_wide(of);
    const char kind = wide ? 'd' : 'r';
    reg result = visum_ptx_op(w, kind,
                              from->kind == SINGLE ? "cvt.rni.s32.f32"
                              : wide               ? "cvt.rni.s64.f64"
                                                   : "cvt.rni.s32.f64",
                              "%s", a.name);
    if (from->kind == DOUBLE)
        result = pick(w, wide, typed(w, "setp.nan", "f64", a.name, a.name), "0", result.name);
    if (of->low == INT64_MIN)
        return result;
    result =
        visum_ptx_op(w, kind, wide ? "max.s64" : "max.s32", "%s, %" PRId64, result.name, of->low);
    return visum_ptx_op(w, kind, wide ? "min.s64" : "min.s32", "%s, %" PRId64, result.name,
                        of->high);
}

static reg leaf(writer *w, const node *of, reg x, reg y)
{
    if (of->op == OP_X || of->op == OP_Y)
        return of->op == OP_X ? x : y;
    if (of->op == OP_SCALAR)
        return visum_ptx_op(w, 'd', "ld.param.b64", "[args+%zu]",
                            offsetof(program_args, scalars) + (size_t)of->slot * sizeof(number));
    if (is_wide(of))
        return visum_ptx_op(w, 'd', "mov.b64", "0x%" PRIx64, (uint64_t)of->value.whole);
    return visum_ptx_op(w, 'r', "mov.b32", "0x%x",
                        of->kind == SINGLE ? visum_float_bits((float)of->value.real)
                                           : (uint32_t)of->value.whole);
}

static reg operand(writer *w, const node *of, int index)
{
    const bool is_extreme = of->kind == WHOLE && (of->op == OP_MIN || of->op == OP_MAX);
    return is_extreme ? visum_ptx_comparable(w, of->operands[index])
                      : w->values[of->operands[index]];
}

static reg compute(writer *w, const node *of, reg x, reg y)
{
    const int count = operand_count(of);
    if (!count)
        return leaf(w, of, x, y);
    const node *first = &w->code->nodes[of->operands[0]];
    const reg own = w->values[of->operands[0]];
    if (of->op == OP_TO_REAL || of->op == OP_TO_WHOLE)
        return (of->op == OP_TO_REAL ? to_real : to_whole)(w, of, first, own);
    if (of->op == OP_TO_BITS || of->op == OP_FROM_BITS)
        return own;

    bool wide = is_wide(of);
    for (int i = 0; i < count; i++)
        wide |= is_wide(&w->code->nodes[of->operands[i]]);
    const reg a = visum_ptx_resize(w, operand(w, of, count == 3), wide);
    const reg b = visum_ptx_resize(w, operand(w, of, count - 1), wide);
    if (of->op == OP_SELECT)
        return pick(w, wide, typed(w, "setp.ne", "s32", own.name, "0"), a.name, b.name);
    if (of->op == OP_LESS || of->op == OP_LESS_EQUAL || of->op == OP_EQUAL) {
        const char *stem = of->op == OP_LESS    ? "setp.lt"
                           : of->op == OP_EQUAL ? "setp.eq"
                                                : "setp.le";
        return pick(w, false, typed(w, stem, type_name(first->kind, wide), a.name, b.name), "1",
                    "0");
    }
    return of->kind == WHOLE ? whole_op(w, of, wide, a, b) : real_op(w, of, a, b);
}

reg visum_ptx_node(writer *w, const node *of, reg x, reg y)
{
    return visum_ptx_resize(w, compute(w, of, x, y), is_wide(of));
}
