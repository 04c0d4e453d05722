/* Moving bytes within the 16-byte blocks of a vector, which every instruction set does quickly.
 * Wider vectors do the same to several blocks at once. */
#ifndef VISUM_SIMD_BLOCKS_H
#define VISUM_SIMD_BLOCKS_H

#include "simd/memory.h"

enum { BLOCK_BYTES = 16, BLOCKS = VECTOR_BYTES / BLOCK_BYTES };

/* Block i lies at i * stride. The blocks are stored in order. */
VISUM_INLINE vu8 vu8_load_blocks(const uint8_t *from, int64_t stride);
VISUM_INLINE void vu8_store_blocks(uint8_t *to, int64_t stride, vu8 v);

/* Block i lies at offsets[i]. */
VISUM_INLINE vu8 vu8_gather_blocks(const uint8_t *from, const int32_t *offsets);

/* Byte i is byte index[i] of its own block of `table`, or 0 if that index is 128 or more. Baseline
 * x86-64 must emulate it, slowly: see VECTOR_HAS_LOOKUP. */
VISUM_INLINE vu8 vu8_lookup(vu8 table, vu8 index);

/* In each block, elements of `size` bytes (1, 2, 4 or 8) of a and b in turn: the first half of
 * them, or the second. */
VISUM_INLINE vu8 vu8_zip_blocks(vu8 a, vu8 b, int size, bool second);

#if defined(VISUM_ISA_neon)

enum { VECTOR_HAS_LOOKUP = 1 };

VISUM_INLINE vu8 vu8_lookup(vu8 table, vu8 index)
{
    return (vu8)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)index);
}

#define VISUM_ZIP(bits, type)                                                                      \
    (second ? (vu8)vzip2q_u##bits((type)a, (type)b) : (vu8)vzip1q_u##bits((type)a, (type)b))

VISUM_INLINE vu8 vu8_zip_blocks(vu8 a, vu8 b, int size, bool second)
{
    switch (size) {
    case 1: return VISUM_ZIP(8, uint8x16_t);
    case 2: return VISUM_ZIP(16, uint16x8_t);
    case 4: return VISUM_ZIP(32, uint32x4_t);
    default: return VISUM_ZIP(64, uint64x2_t);
    }
}

#else

#if defined(VISUM_ISA_avx512)
#define VISUM_X86(name) _mm512_##name
typedef __m512i x86_integers;
#elif defined(VISUM_ISA_avx2)
#define VISUM_X86(name) _mm256_##name
typedef __m256i x86_integers;
#else
#define VISUM_X86(name) _mm_##name
typedef __m128i x86_integers;
#endif

enum { VECTOR_HAS_LOOKUP = BLOCKS > 1 };

VISUM_INLINE vu8 vu8_lookup(vu8 table, vu8 index)
{
#ifdef VISUM_ISA_baseline
    /* The bytes are joined in integers, since a vector that is written piecemeal stalls its load.
     */
    uint8_t values[BLOCK_BYTES], places[BLOCK_BYTES];
    vu8_store(values, table);
    vu8_store(places, index & 15);
    __asm__("" : "+m"(values), "+m"(places));
    uint64_t halves[2] = {0};
    VISUM_UNROLL
    for (int i = 0; i < BLOCK_BYTES; i++)
        halves[i / 8] |= (uint64_t)values[places[i]] << 8 * (i % 8);
    return (vu8)(vu64){halves[0], halves[1]} & (vu8)(index < BLOCK_BYTES);
#else
    return (vu8)VISUM_X86(shuffle_epi8)((x86_integers)table, (x86_integers)index);
#endif
}

#define VISUM_ZIP(bits)                                                                            \
    (vu8)(second ? VISUM_X86(unpackhi_epi##bits)((x86_integers)a, (x86_integers)b)                 \
                 : VISUM_X86(unpacklo_epi##bits)((x86_integers)a, (x86_integers)b))

VISUM_INLINE vu8 vu8_zip_blocks(vu8 a, vu8 b, int size, bool second)
{
    switch (size) {
    case 1: return VISUM_ZIP(8);
    case 2: return VISUM_ZIP(16);
    case 4: return VISUM_ZIP(32);
    default: return VISUM_ZIP(64);
    }
}

#endif

VISUM_INLINE vu8 vu8_load_blocks(const uint8_t *from, int64_t stride)
{
#if defined(VISUM_ISA_avx512)
    __m512i v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + stride)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 2 * stride)), 2);
    return (vu8)_mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 3 * stride)), 3);
#elif defined(VISUM_ISA_avx2)
    return (vu8)_mm256_loadu2_m128i((const void *)(from + stride), (const void *)from);
#else
    (void)stride;
    return vu8_load(from);
#endif
}

VISUM_INLINE vu8 vu8_gather_blocks(const uint8_t *from, const int32_t *offsets)
{
#if defined(VISUM_ISA_avx512)
    __m512i v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(from + offsets[0])));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + offsets[1])), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + offsets[2])), 2);
    return (vu8)_mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + offsets[3])), 3);
#elif defined(VISUM_ISA_avx2)
    return (vu8)_mm256_loadu2_m128i((const void *)(from + offsets[1]),
                                    (const void *)(from + offsets[0]));
#else
    return vu8_load(from + offsets[0]);
#endif
}

VISUM_INLINE void vu8_store_blocks(uint8_t *to, int64_t stride, vu8 v)
{
#if defined(VISUM_ISA_avx512)
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)v));
    _mm_storeu_si128((void *)(to + stride), _mm512_extracti32x4_epi32((__m512i)v, 1));
    _mm_storeu_si128((void *)(to + 2 * stride), _mm512_extracti32x4_epi32((__m512i)v, 2));
    _mm_storeu_si128((void *)(to + 3 * stride), _mm512_extracti32x4_epi32((__m512i)v, 3));
#elif defined(VISUM_ISA_avx2)
    _mm256_storeu2_m128i((void *)(to + stride), (void *)to, (__m256i)v);
#else
    (void)stride;
    vu8_store(to, v);
#endif
}

#endif
