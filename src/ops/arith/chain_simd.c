/* Runs a chain. Its value stays in several vector registers, so that each instruction has enough
 * work to hide its dispatch, and memory is read, computed on and written all at once. */
#include <string.h>

#include "ops/arith/schedule.h"
#include "simd/samples.h"

/* Half of the registers. */
#if defined(VISUM_ISA_avx512) || defined(VISUM_ISA_neon)
enum { VECTORS = 16 };
#else
enum { VECTORS = 8 };
#endif
enum { CHAIN_BYTES = VECTORS * VECTOR_BYTES };

_Static_assert((int)CHAIN_BYTES <= (int)CHAIN_BLOCK_BYTES, "a block must hold the registers");

typedef int16_t half_vs16 __attribute__((vector_size(VECTOR_BYTES / 2), aligned(2)));
typedef float half_vf32 __attribute__((vector_size(VECTOR_BYTES / 2), aligned(4)));

VISUM_INLINE vu8 blend(vu8 mask, vu8 yes, vu8 no)
{
    return no ^ ((yes ^ no) & mask);
}

VISUM_INLINE vs64 vs64_min(vs64 a, vs64 b)
{
    return (vs64)blend((vu8)(a < b), (vu8)a, (vu8)b);
}

VISUM_INLINE vs64 vs64_max(vs64 a, vs64 b)
{
    return (vs64)blend((vu8)(a > b), (vu8)a, (vu8)b);
}

/* A product's upper byte, if it is not 0, sets all of its lower. */
VISUM_INLINE vu16 multiply_bytes(vu16 a, vu16 b)
{
    const vu16 even = (a & 255) * (b & 255), odd = (a >> 8) * (b >> 8);
    const vu8 lower = (vu8)((even & 255) | odd << 8), upper = (vu8)(even >> 8 | (odd & 0xff00));
    return (vu16)(lower | (vu8)(upper != 0));
}

VISUM_INLINE vs32 round_between(vf32 x, float low, float high)
{
    return vs32_round(vf32_min(vf32_max(x, vf32_splat(low)), vf32_splat(high)));
}

VISUM_INLINE vs16 pack_words(const vu8 pair[2])
{
    return vs16_pack((vs32)pair[0], (vs32)pair[1]);
}

VISUM_INLINE vu16 pack_unsigned_words(const vu8 pair[2])
{
    return (vu16)vs16_pack((vs32)((vu32)pair[0] - 0x8000), (vs32)((vu32)pair[1] - 0x8000)) ^ 0x8000;
}

/* What is far below 0, or NaN, rounds to 0 or to the least integer, and so packs as 0. */
VISUM_INLINE vs16 round_words(const vu8 pair[2])
{
    const vf32 most = vf32_splat(255);
    return vs16_pack(vs32_round(vf32_min(most, (vf32)pair[0])),
                     vs32_round(vf32_min(most, (vf32)pair[1])));
}

/* NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression) */

/* With a sanitizer's checks in each unrolled step, clang takes many minutes over this file. */
#ifdef VISUM_SANITIZED
#define FOR_STEPS(step) _Pragma("GCC unroll 1") for (int64_t k = 0; k < VECTORS; k += (step))
#else
#define FOR_STEPS(step) _Pragma("GCC unroll 16") for (int64_t k = 0; k < VECTORS; k += (step))
#endif
#define FOR_VECTORS FOR_STEPS(1)

/* An instruction whose formula has `a`, of type V, from the registers. */
#define UNARY_CASE(action, lanes, V, formula)                                                      \
    case OPCODE(action, lanes):                                                                    \
        FOR_VECTORS                                                                                \
        {                                                                                          \
            const V a = (V)held[k];                                                                \
            held[k] = (vu8)(formula);                                                              \
        }                                                                                          \
        break

#define FORMULA(V, operand, formula)                                                               \
    FOR_VECTORS                                                                                    \
    {                                                                                              \
        const V a = (V)held[k], b = (V)(operand);                                                  \
        held[k] = (vu8)(formula);                                                                  \
    }                                                                                              \
    break

/* One that has `b` too, from memory. */
#define CASE(action, lanes, V, formula)                                                            \
    case OPCODE(action, lanes): FORMULA(V, vu8_load(at + k * VECTOR_BYTES), formula);              \
    case OPCODE(action, lanes) + UNIFORM:                                                          \
        FORMULA(V, vu8_load(at), formula)

#define MOVE(action, lanes, statement)                                                             \
    case OPCODE(action, lanes): FOR_VECTORS statement; break

/* Each `step` of the registers make one vector. */
#define STORE(action, lanes, step, vector)                                                         \
    case OPCODE(action, lanes):                                                                    \
        if (hints.streamed >> each->operand.base & 1) {                                            \
            FOR_STEPS(step) vu8_stream(at + k / (step)*VECTOR_BYTES, vector);                      \
        } else {                                                                                   \
            FOR_STEPS(step) vu8_store(at + k / (step)*VECTOR_BYTES, vector);                       \
        }                                                                                          \
        break

/* Lanes of type V; U has the same width and wraps around. */
#define SHARED_CASES(lanes, V, U)                                                                  \
    CASE(OP_LESS, lanes, V, -(U)(a < b));                                                          \
    CASE(OP_LESS_EQUAL, lanes, V, -(U)(a <= b));                                                   \
    CASE(OP_EQUAL, lanes, V, -(U)(a == b));                                                        \
    CASE(DO_GREATER, lanes, V, -(U)(a > b));                                                       \
    CASE(DO_GREATER_EQUAL, lanes, V, -(U)(a >= b))

#define ARITHMETIC_CASES(lanes, V)                                                                 \
    CASE(OP_ADD, lanes, V, a + b);                                                                 \
    CASE(OP_SUBTRACT, lanes, V, a - b);                                                            \
    CASE(DO_SUBTRACT_FROM, lanes, V, b - a);                                                       \
    CASE(OP_MULTIPLY, lanes, V, (a) * (b))

#define WHOLE_CASES(lanes, V, U)                                                                   \
    SHARED_CASES(lanes, V, U);                                                                     \
    ARITHMETIC_CASES(lanes, U);                                                                    \
    CASE(OP_MIN, lanes, V, V##_min(a, b));                                                         \
    CASE(OP_MAX, lanes, V, V##_max(a, b))

#define REAL_CASES(lanes, V, U)                                                                    \
    SHARED_CASES(lanes, V, U);                                                                     \
    ARITHMETIC_CASES(lanes, V);                                                                    \
    CASE(OP_DIVIDE, lanes, V, a / b);                                                              \
    CASE(DO_DIVIDE_INTO, lanes, V, b / a);                                                         \
    UNARY_CASE(OP_ABS, lanes, U, a << 1 >> 1)

#define SELECT_CASE(lanes, U)                                                                      \
    case OPCODE(OP_SELECT, lanes):                                                                 \
    case OPCODE(OP_SELECT, lanes) + UNIFORM:                                                       \
        other = operand_of(next++, bases, x);                                                      \
        FOR_VECTORS held[k] = blend((vu8)(-(U)held[k]), vu8_load(at + k * stride_of(each)),        \
                                    vu8_load(other + k * stride_of(each + 1)));                    \
        break

VISUM_INLINE int64_t stride_of(const instruction *of)
{
    return of->opcode & UNIFORM ? 0 : VECTOR_BYTES;
}

VISUM_INLINE uint8_t *operand_of(const instruction *of, uint8_t *const *bases, int64_t x)
{
    return bases[of->operand.base] + of->operand.offset + x * of->pixel_bytes;
}

VISUM_INLINE int64_t block_pixels(const chain *of)
{
    return CHAIN_BYTES >> __builtin_ctz((unsigned)of->lane_bytes);
}

/* A chain touches memory in bursts, which some processors' own prefetchers follow too late. */
VISUM_INLINE void prefetch_block(const chain *of, const program *code, uint8_t *const *bases,
                                 int64_t x, uint32_t slots)
{
    for (; slots; slots &= slots - 1) {
        const int slot = __builtin_ctz(slots), size = visum_element_size(code->slots[slot].type);
        prefetch_bytes((uintptr_t)bases[slot], x * size + visum_prefetch_distance,
                       block_pixels(of) * size);
    }
}

/* NOLINTNEXTLINE(readability-function-size): the registers cannot be passed on */
static void run_blocks(const chain *of, const program *code, uint8_t *const *bases, int64_t x,
                       int64_t end, slot_hints hints)
{
    vu8 held[VECTORS] = {{0}};
    const int64_t block = block_pixels(of);
    for (const instruction *next = of->instructions;;) {
        const instruction *each = next++;
        uint8_t *at = operand_of(each, bases, x), *other;
        switch (each->opcode) {
            // clang-format off
        WHOLE_CASES(VISUM_U8, vu8, vu8);
        WHOLE_CASES(VISUM_S16, vs16, vu16);
        WHOLE_CASES(VISUM_S32, vs32, vu32);
        WHOLE_CASES(VISUM_S64, vs64, vu64);
        REAL_CASES(VISUM_F32, vf32, vu32);
        REAL_CASES(VISUM_F64, vf64, vu64);
        CASE(OP_AND, VISUM_U8, vu8, a & b);
        CASE(OP_OR, VISUM_U8, vu8, a | b);
        CASE(OP_XOR, VISUM_U8, vu8, a ^ b);
        SELECT_CASE(VISUM_U8, vu8);
        SELECT_CASE(VISUM_S16, vu16);
        SELECT_CASE(VISUM_S32, vu32);
        SELECT_CASE(VISUM_S64, vu64);
        CASE(OP_ADD_BYTES, VISUM_U8, vu8, a + vu8_min(b, ~a));
        CASE(OP_SUBTRACT_BYTES, VISUM_U8, vu8, vu8_max(a, b) - b);
        CASE(OP_MULTIPLY_BYTES, VISUM_U8, vu16, multiply_bytes(a, b));
        CASE(OP_DISTANCE_BYTES, VISUM_U8, vu8, vu8_max(a, b) - vu8_min(a, b));
        CASE(DO_ADD_U16, VISUM_S16, vu16, ~vu16_excess(~a, b));
        CASE(DO_SUBTRACT_U16, VISUM_S16, vu16, vu16_excess(a, b));
        CASE(DO_MULTIPLY_U16, VISUM_S16, vu16, a * b | (vu16)(vu16_multiply_high(a, b) != 0));
        CASE(DO_DISTANCE_U16, VISUM_S16, vu16, vu16_excess(a, b) | vu16_excess(b, a));
        CASE(DO_MIN_U16, VISUM_S16, vu16, a - vu16_excess(a, b));
        CASE(DO_MAX_U16, VISUM_S16, vu16, b + vu16_excess(a, b));
        CASE(OP_SHIFT_RIGHT, VISUM_S32, vs32, a >> vs32_clamp(b, 0, 31));
        CASE(OP_SHIFT_RIGHT, VISUM_S64, vs64, a >> (b & 63));
        UNARY_CASE(OP_POWER_OF_TWO, VISUM_S32, vu32, vu32_splat(1) << (a & 31));
        CASE(OP_MIN, VISUM_F32, vf32, vf32_select(a != a, b, vf32_min(b, a)));
        CASE(OP_MAX, VISUM_F32, vf32, vf32_select(a != a, b, vf32_max(b, a)));
        CASE(OP_MIN, VISUM_F64, vf64, blend((vu8)((b < a) | (a != a)), (vu8)b, (vu8)a));
        CASE(OP_MAX, VISUM_F64, vf64, blend((vu8)((b > a) | (a != a)), (vu8)b, (vu8)a));
        UNARY_CASE(OP_SQRT, VISUM_F32, vf32, vf32_sqrt(a));
        UNARY_CASE(OP_TO_REAL, VISUM_F32, vs32, vf32_from_s32(a));
        UNARY_CASE(OP_TO_WHOLE, VISUM_F32, vf32, round_between(a, each->low, each->high) & (a == a));
        UNARY_CASE(DO_TO_UNSIGNED, VISUM_F32, vf32, vs32_narrow_unsigned(a, each->high));
        MOVE(DO_LOAD, VISUM_U8, held[k] = vu8_load(at + k * VECTOR_BYTES));
        case OPCODE(DO_LOAD, VISUM_U8) + UNIFORM: FOR_VECTORS held[k] = vu8_load(at); break;
        MOVE(DO_LOAD_U8, VISUM_S16, held[k] = (vu8)vs16_load_u8(at + k * LANES16));
        MOVE(DO_LOAD_U8, VISUM_S32, held[k] = (vu8)vs32_load_u8(at + k * LANES32));
        MOVE(DO_LOAD_U8, VISUM_F32, held[k] = (vu8)vf32_from_s32(vs32_load_u8(at + k * LANES32)));
        MOVE(DO_LOAD_U16, VISUM_S32, held[k] = (vu8)vs32_load_u16((uint16_t *)at + k * LANES32));
        MOVE(DO_LOAD_S16, VISUM_S32, held[k] = (vu8)__builtin_convertvector(((half_vs16 *)at)[k], vs32));
        MOVE(DO_LOAD_F32, VISUM_F64, held[k] = (vu8)vf64_load_f32((float *)at + k * LANES64));
        STORE(DO_STORE, VISUM_U8, 1, held[k]);
        STORE(DO_STORE_U8, VISUM_S16, 2, vu8_pack((vs16)held[k], (vs16)held[k + 1]));
        STORE(DO_STORE_U8, VISUM_S32, 4, vu8_pack(pack_words(held + k), pack_words(held + k + 2)));
        STORE(DO_ROUND_TO_U8, VISUM_F32, 4, vu8_pack(round_words(held + k), round_words(held + k + 2)));
        STORE(DO_STORE_S16, VISUM_S32, 2, (vu8)pack_words(held + k));
        STORE(DO_STORE_U16, VISUM_S32, 2, (vu8)pack_unsigned_words(held + k));
        MOVE(DO_STORE_F32, VISUM_F64, ((half_vf32 *)at)[k] = __builtin_convertvector((vf64)held[k], half_vf32));
            // clang-format on
        default: __builtin_unreachable();
        case OPCODE(DO_END, VISUM_U8):
            x += block;
            prefetch_block(of, code, bases, x, hints.prefetched);
            if (x >= end)
                return;
            next = of->instructions;
        }
    }
}

/* NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression) */

/* Buffers have room for a whole last block, but the images' pixels must be copied to such room. */
static void run_last_block(const chain *of, const program *code, uint8_t *const *bases, int64_t x,
                           int64_t count)
{
    vu8 copies[PROGRAM_SLOTS][VECTORS];
    uint8_t *moved[BASES];
    moved[IN_BUFFERS] = bases[IN_BUFFERS];
    moved[IN_BLOCKS] = bases[IN_BLOCKS];
    for (uint32_t slots = of->reads | of->writes; slots; slots &= slots - 1) {
        const int slot = __builtin_ctz(slots), size = visum_element_size(code->slots[slot].type);
        moved[slot] = (uint8_t *)copies[slot] - x * size;
        FOR_VECTORS copies[slot][k] = (vu8){0};
        if (of->reads >> slot & 1)
            memcpy(copies[slot], bases[slot] + x * size, (size_t)((count - x) * size));
    }
    run_blocks(of, code, moved, x, count, (slot_hints){0});
    for (uint32_t slots = of->writes; slots; slots &= slots - 1) {
        const int slot = __builtin_ctz(slots), size = visum_element_size(code->slots[slot].type);
        memcpy(bases[slot] + x * size, copies[slot], (size_t)((count - x) * size));
    }
}

void VISUM_SIMD(visum_run_chain)(const chain *of, const program *code, uint8_t *const *bases,
                                 int64_t count, slot_hints hints)
{
    const int64_t whole = count & -block_pixels(of);
    hints.prefetched &= of->reads | of->writes;
    hints.streamed &= of->writes;
    if (hints.streamed && (uintptr_t)bases[__builtin_ctz(of->writes)] % VECTOR_BYTES)
        hints.streamed = 0;
    if (whole)
        run_blocks(of, code, bases, 0, whole, hints);
    if (whole < count)
        run_last_block(of, code, bases, whole, count);
}
