#include "simd/checks.h"

#include <math.h>
#include <stdio.h>

#include "simd/channels.h"
#include "support/devices.h"
#include "support/guarded.h"

enum { ROUNDS = 20000 };

typedef union lanes {
    uint8_t u8[VECTOR_BYTES];
    int16_t s16[LANES16];
    uint16_t u16[LANES16];
    int32_t s32[LANES32];
    uint32_t u32[LANES32];
    float f32[LANES32];
    vs32 vector;
} lanes;

static int mistakes;
static uint8_t *memory_end; /* a guard page follows */

static void expect(bool holds, const char *condition, int lane)
{
    if (!holds && mistakes++ < 20)
        fprintf(stderr, "FAILED: %s, in lane i = %d of %d bytes\n", condition, lane, VECTOR_BYTES);
}

#define EXPECT(condition) expect(condition, #condition, i)

static bool same_float(float a, float b)
{
    return visum_float_bits(a) == visum_float_bits(b) || (isnan(a) && isnan(b));
}

static uint32_t draw_integer(random_state *random)
{
    static const uint32_t edges[] = {0,      0xff,       0x7fff,     0xffff,
                                     0x8000, 0x80008000, 0x80000000, 0xffff8000};
    const uint32_t bits = (uint32_t)random_bits(random);
    if (random_one_in(random, 2))
        return edges[bits % VISUM_COUNT(edges)] + (uint32_t)random_between(random, -1, 1);
    return (uint32_t)((int32_t)bits >> random_between(random, 0, 28));
}

static float draw_float(random_state *random)
{
    static const float edges[] = {0, -0.0F, NAN, INFINITY, -INFINITY, 254.5F, 255.5F, 0x1p-140F};
    switch (random_between(random, 0, 3)) {
    case 0: return edges[random_between(random, 0, VISUM_COUNT(edges) - 1)];
    case 1: return (float)random_between(random, -1200, 1200) / 4;
    case 2: return (float)(random_unit(random) * 2e5 - 1e5);
    default: return visum_float_from_bits((uint32_t)random_bits(random));
    }
}

static lanes draw_lanes(bool floats, random_state *random)
{
    lanes drawn;
    for (int i = 0; i < LANES32; i++)
        drawn.u32[i] = floats ? visum_float_bits(draw_float(random)) : draw_integer(random);
    return drawn;
}

/* A copy that ends at the guard page, so that an access of one byte more faults. */
static void *at_end(const lanes *values, size_t size)
{
    return memcpy(memory_end - size, values, size);
}

static void check_loads(const lanes *a, const lanes *real)
{
    for (int i = 0; i < LANES16; i++)
        EXPECT(vs16_load_u8(at_end(a, LANES16))[i] == a->u8[i]);
    for (int i = 0; i < LANES32; i++) {
        EXPECT(vs32_load_u8(at_end(a, LANES32))[i] == a->u8[i]);
        EXPECT(vs32_load_u16(at_end(a, VECTOR_BYTES / 2))[i] == a->u16[i]);
        EXPECT(vs32_load(at_end(a, VECTOR_BYTES))[i] == a->s32[i]);
        EXPECT(vs32_splat(a->s32[0])[i] == a->s32[0]);
        EXPECT(same_float(vf32_splat(real->f32[0])[i], real->f32[0]));
    }
    for (int i = 0; i < LANES64; i++)
        EXPECT(same_float((float)vf64_load_f32(at_end(real, VECTOR_BYTES / 2))[i], real->f32[i]));
}

static void check_stores(const lanes *a)
{
    uint8_t *bytes = memory_end - LANES32;
    vs32_store_u8(bytes, a->vector);
    for (int i = 0; i < LANES32; i++)
        EXPECT(bytes[i] == visum_clamp32(a->s32[i], 0, 255));
    uint16_t *words = (uint16_t *)memory_end - LANES32;
    vs32_store_u16(words, a->vector);
    for (int i = 0; i < LANES32; i++)
        EXPECT(words[i] == visum_clamp32(a->s32[i], 0, 65535));
    uint16_t *unaligned = (uint16_t *)memory_end - LANES16 - 1;
    vu16_store(unaligned, (vu16)a->vector);
    for (int i = 0; i < LANES16; i++)
        EXPECT(unaligned[i] == a->u16[i] && vu16_load(unaligned)[i] == a->u16[i]);
}

static void check_parts(const lanes *a, const lanes *b, int count)
{
    uint16_t *part = at_end(a, sizeof(uint16_t) * (size_t)count);
    const vu16 loaded = vu16_load_part(part, count);
    vu16_store_part(part, (vu16)b->vector, count);
    for (int i = 0; i < LANES16; i++)
        EXPECT(i < count ? loaded[i] == a->u16[i] && part[i] == b->u16[i] : loaded[i] == 0);
}

static void check_rearranging(const lanes *a, const lanes *b)
{
    const vs32 x = a->vector, y = b->vector;
    const int half = LANES32 / 2;
    for (int i = 0; i < LANES32; i++) {
        const int first = 2 * (i % half);
        EXPECT(vs32_even(x, y)[i] == (i < half ? x : y)[first]);
        EXPECT(vs32_odd(x, y)[i] == (i < half ? x : y)[first + 1]);
        EXPECT(vs32_zip_low(x, y)[i] == (i % 2 ? y : x)[i / 2]);
        EXPECT(vs32_zip_high(x, y)[i] == (i % 2 ? y : x)[half + i / 2]);
        EXPECT(vs32_gather(a->s32 + half, (y & (LANES32 - 1)) - half)[i] ==
               x[y[i] & (LANES32 - 1)]);
        EXPECT(vs32_select(x < y, ~x, y)[i] == (x[i] < y[i] ? ~x[i] : y[i]));
    }
}

static void check_integers(const lanes *a, const lanes *b)
{
    const vs32 x = a->vector, y = b->vector;
    for (int i = 0; i < VECTOR_BYTES; i++)
        EXPECT(vu8_min((vu8)x, (vu8)y)[i] == visum_min32(a->u8[i], b->u8[i]) &&
               vu8_max((vu8)x, (vu8)y)[i] == visum_max32(a->u8[i], b->u8[i]));
    for (int i = 0; i < LANES16; i++)
        EXPECT(vs16_min((vs16)x, (vs16)y)[i] == visum_min32(a->s16[i], b->s16[i]) &&
               vs16_max((vs16)x, (vs16)y)[i] == visum_max32(a->s16[i], b->s16[i]));
    for (int i = 0, pair = 0; i < LANES32; i++, pair += 2) {
        const int64_t dot =
            (int64_t)a->s16[pair] * b->s16[pair] + (int64_t)a->s16[pair + 1] * b->s16[pair + 1];
        EXPECT((uint32_t)vs32_dot2((vs16)x, (vs16)y)[i] == (uint32_t)dot);
        EXPECT(vs32_min(x, y)[i] == visum_min32(x[i], y[i]));
        EXPECT(vs32_max(x, y)[i] == visum_max32(x[i], y[i]));
        EXPECT(vs32_clamp(x, -300, 70000)[i] == visum_clamp32(x[i], -300, 70000));
        EXPECT((uint32_t)vs32_abs(x)[i] == (x[i] < 0 ? 0 - a->u32[i] : a->u32[i]));
        EXPECT(vf32_from_s32(x)[i] == (float)x[i]);
        EXPECT(vf64_from_s32(x, i >= LANES64)[i % LANES64] == x[i]);
        EXPECT(vs32_truncate_doubles(vf64_from_s32(x, false) / 4, vf64_from_s32(x, true) / 4)[i] ==
               x[i] / 4);
    }
    for (int i = 0, pair = 0; i < LANES64; i++, pair += 2) {
        uint64_t sum = 0;
        for (int k = 0; k < 8; k++)
            sum += a->u8[8 * i + k];
        EXPECT(vu64_sum_bytes((vu8)x)[i] == sum);
        EXPECT(vu64_multiply_even((vu32)x, (vu32)y)[i] == (uint64_t)a->u32[pair] * b->u32[pair]);
    }
}

static void check_packing(const lanes *a, const lanes *b)
{
    const vs32 x = a->vector, y = b->vector;
    for (int i = 0; i < VECTOR_BYTES; i++) {
        const int in_block = i / 16 * 8 + i % 8;
        EXPECT(vu8_pack((vs16)x, (vs16)y)[i] ==
               visum_clamp32((i < LANES16 ? a : b)->s16[i % LANES16], 0, 255));
        EXPECT(vu8_pack_blocks((vs16)x, (vs16)y)[i] ==
               visum_clamp32((i % 16 < 8 ? a : b)->s16[in_block], 0, 255));
    }
    for (int i = 0; i < LANES16; i++) {
        EXPECT(vs16_pack_blocks(x, y)[i] ==
               visum_clamp32((i % 8 < 4 ? x : y)[i / 8 * 4 + i % 4], INT16_MIN, INT16_MAX));
        EXPECT(vs16_pack(x, y)[i] ==
               visum_clamp32((i < LANES32 ? x : y)[i % LANES32], INT16_MIN, INT16_MAX));
        EXPECT(vu16_multiply_high((vu16)x, (vu16)y)[i] == (uint32_t)a->u16[i] * b->u16[i] >> 16);
        EXPECT(vu16_excess((vu16)x, (vu16)y)[i] == visum_max32(a->u16[i] - b->u16[i], 0));
    }
    for (int i = 0; i < LANES32; i++) {
        const vs32 offsets = (vs32)((vu32)y % (VECTOR_BYTES - 3));
        int32_t word = 0;
        memcpy(&word, a->u8 + offsets[i], sizeof word);
        EXPECT(vs32_gather_bytes(at_end(a, VECTOR_BYTES), offsets)[i] == word);
        /* gcc 12.2 miscompiles the comparison of a tested bit with `x[i] < 0`. */
        EXPECT((vs32_signs(x) & (1U << i | ~0U << LANES32)) == a->u32[i] >> 31 << i);
    }
}

static void check_gathering(const lanes *a, const lanes *b)
{
    const vs32 index = b->vector & (2 * LANES32 - 1);
    const lanes offsets = {.vector = (vs32)((vu32)b->vector % (VECTOR_BYTES - BLOCK_BYTES + 1))};
    vs32 words[4];
    vs32_gather_blocks(words, at_end(a, VECTOR_BYTES), offsets.s32);
    for (int i = 0, sum = 0; i < LANES32; i++) {
        sum += a->s32[i] >> 5;
        EXPECT(vs32_running_sum(a->vector >> 5)[i] == sum);
        const int32_t block[] = {words[0][i], words[1][i], words[2][i], words[3][i]};
        EXPECT(!memcmp(block, a->u8 + offsets.s32[i], sizeof block));
        EXPECT(vs32_pick(a->vector, b->vector, index)[i] ==
               (index[i] < LANES32 ? a : b)->s32[index[i] % LANES32]);
        EXPECT(vs32_permute(a->vector, index % LANES32)[i] == a->s32[index[i] % LANES32]);
    }
}

static void check_samples(const lanes *whole, const lanes *real, visum_type type, int count)
{
    const size_t size = (size_t)visum_sample_size(type);
    const vf32 loaded = vf32_load_samples(at_end(whole, size * LANES32), type);
    uint8_t *stored = memory_end - size * (size_t)count;
    vf32_store_samples(stored, type, (vf32)real->vector, count);
    for (int i = 0; i < LANES32; i++) {
        EXPECT(same_float(loaded[i], visum_read_sample(whole->u8, i, type)));
        EXPECT(i >= count ||
               visum_read_bits(stored, i, type) == visum_sample_bits(real->f32[i], type));
    }
}

static void check_channels(visum_type type, int channels, int count, random_state *random)
{
    const size_t pixel_bytes = (size_t)channels * (size_t)visum_sample_size(type);
    lanes pixels[4];
    vs32 planes[4];
    for (int k = 0; k < 4; k++)
        pixels[k] = draw_lanes(false, random);
    vs32_load_channels(planes, at_end(pixels, pixel_bytes * LANES32), type, channels);
    for (int i = 0; i < LANES32 * channels; i++)
        EXPECT((uint32_t)planes[i % channels][i / channels] ==
               visum_read_bits((const uint8_t *)pixels, i, type));
    uint8_t *stored = memory_end - pixel_bytes * (size_t)count;
    vs32_store_channels(stored, type, planes, channels, count);
    expect(memcmp(stored, pixels, pixel_bytes * (size_t)count) == 0, "the stored channels", 0);
}

static void check_floats(const lanes *a, const lanes *b, const lanes *c)
{
    const vf32 x = (vf32)a->vector, y = (vf32)b->vector, z = (vf32)c->vector;
    const vf32 fits = vf32_select(vf32_abs(x) < 0x1p31F, x, vf32_splat(0));
    for (int i = 0; i < LANES32; i++) {
        EXPECT(same_float(vf32_min(x, y)[i], x[i] < y[i] ? x[i] : y[i]));
        EXPECT(same_float(vf32_max(x, y)[i], x[i] > y[i] ? x[i] : y[i]));
        EXPECT(same_float(vf32_sqrt(x)[i], sqrtf(x[i])));
        EXPECT(same_float(vf32_abs(x)[i], fabsf(x[i])));
        EXPECT(same_float(vf32_fma(x, y, z)[i], visum_fmaf(x[i], y[i], z[i])));
        /* The product lies halfway between two floats, so that a tiny z decides. */
        EXPECT(same_float(vf32_fma(vf32_splat(4097), vf32_splat(4097), z * 0x1p-60F)[i],
                          visum_fmaf(4097, 4097, z[i] * 0x1p-60F)));
        EXPECT(same_float(fits[i], fabsf(x[i]) < 0x1p31F ? x[i] : 0));
        EXPECT(vs32_round(fits)[i] == lrintf(fits[i]));
        EXPECT(vs32_truncate(fits)[i] == (int32_t)fits[i]);
        EXPECT(vs32_narrow_unsigned(x, 255)[i] == visum_narrow_unsigned(x[i], 255));
    }
}

int VISUM_SIMD(check_primitives)(void)
{
    visum_stream *stream = open_stream("cpu");
    const visum_image page = visum_dense_image(VISUM_U8, 4096, 1, 1, 1);
    const layout where = dense_layout(&page);
    guarded_image memory = guarded_create(stream, &where, VISUM_MEMORY_PAGEABLE, NULL);
    memory_end = (uint8_t *)memory.image.data + page.width;

    random_state random = {6};
    for (int round = 0; round < ROUNDS; round++) {
        lanes whole[2], real[3];
        for (int i = 0; i < 5; i++)
            *(i < 2 ? &whole[i] : &real[i - 2]) = draw_lanes(i >= 2, &random);
        check_loads(&whole[0], &real[0]);
        check_stores(&whole[0]);
        check_parts(&whole[0], &whole[1], round % (LANES16 + 1));
        check_rearranging(&whole[0], &whole[1]);
        check_integers(&whole[0], &whole[1]);
        check_packing(&whole[0], &whole[1]);
        check_gathering(&whole[0], &whole[1]);
        check_samples(&whole[0], &real[0],
                      (visum_type[]){VISUM_U8, VISUM_U16, VISUM_S16, VISUM_F32}[round % 4],
                      round / 4 % LANES32 + 1);
        check_channels((visum_type[]){VISUM_U8, VISUM_U16, VISUM_F32}[round % 3], round % 4 + 1,
                       round / 12 % LANES32 + 1, &random);
        check_floats(&real[0], &real[1], &real[2]);
    }
    guarded_destroy(&memory);
    visum_stream_destroy(stream);
    return mistakes;
}
