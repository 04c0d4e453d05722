/* src/cuda/primitives.h for the host. That header says what each of these does. */
#ifndef VISUM_CUDA_PRIMITIVES_H
#define VISUM_CUDA_PRIMITIVES_H

#include "core/half.h"
#include "core/serial_atomics.h"
#include "standin/kernel.h"

/* In two steps, so that the name may come from a macro. */
#define VISUM_KERNEL(name, args_type, threads, resident) STANDIN_KERNEL(name, args_type, threads)
#define STANDIN_KERNEL(name, args_type, threads)                                                   \
    _Static_assert(sizeof(args_type) <= 4096, "a kernel's arguments are 4 KB at most");            \
    static void name(const args_type args);                                                        \
    static void standin_run_##name(const void *arguments)                                          \
    {                                                                                              \
        name(*(const args_type *)arguments);                                                       \
    }                                                                                              \
    __attribute__((constructor)) static void standin_register_##name(void)                         \
    {                                                                                              \
        static standin_kernel kernel = {#name, standin_run_##name, sizeof(args_type)};             \
        kernel.max_threads = (threads);                                                            \
        standin_register_kernel(&kernel);                                                          \
    }                                                                                              \
    static void name(const args_type args)

VISUM_INLINE uint8_t *visum_shared(void)
{
    return standin_here.shared;
}

VISUM_INLINE int32_t visum_thread(void)
{
    return standin_here.thread;
}

VISUM_INLINE int32_t visum_block_threads(void)
{
    return standin_here.grid.threads;
}

VISUM_INLINE int32_t visum_block(void)
{
    return standin_here.block;
}

VISUM_INLINE int32_t visum_blocks(void)
{
    return standin_here.grid.blocks;
}

VISUM_INLINE void visum_barrier(void)
{
    standin_barrier();
}

VISUM_INLINE void visum_warp_barrier(void)
{
    standin_warp_exchange(0);
}

VISUM_INLINE uint32_t visum_shuffle(uint32_t value, int32_t lane)
{
    return standin_warp_exchange(value)[lane & 31];
}

VISUM_INLINE uint32_t visum_shuffle_xor(uint32_t value, int32_t lanes)
{
    return visum_shuffle(value, visum_thread() ^ lanes);
}

VISUM_INLINE uint32_t visum_warp_max32(uint32_t value)
{
    const uint32_t *each = standin_warp_exchange(value);
    for (int lane = 0; lane < 32; lane++)
        value = each[lane] > value ? each[lane] : value;
    return value;
}

VISUM_INLINE uint32_t visum_ballot(bool vote)
{
    const uint32_t *each = standin_warp_exchange(vote);
    uint32_t votes = 0;
    for (int lane = 0; lane < 32; lane++)
        votes |= each[lane] << lane;
    return votes;
}

VISUM_INLINE void visum_fence(void)
{
}

VISUM_INLINE uint64_t visum_load_fresh64(const uint64_t *address)
{
    return *address;
}

/* The build checks the alignment of every access, and so of these. */

typedef struct __attribute__((aligned(8))) visum_words2 {
    uint32_t word[2];
} visum_words2;

typedef struct __attribute__((aligned(16))) visum_words4 {
    uint32_t word[4];
} visum_words4;

VISUM_INLINE void standin_check_global(const void *address, uintptr_t alignment)
{
    if ((uintptr_t)address - (uintptr_t)standin_here.shared < standin_here.grid.shared_bytes)
        standin_fault("an instruction for global memory is used on shared memory");
    if ((uintptr_t)address % alignment)
        standin_fault("%p is not aligned to %d bytes", address, (int)alignment);
}

VISUM_INLINE visum_words4 visum_load16(const void *address)
{
    standin_check_global(address, 16);
    return *(const visum_words4 *)address;
}

VISUM_INLINE void visum_store16(void *address, visum_words4 v)
{
    standin_check_global(address, 16);
    *(visum_words4 *)address = v;
}

VISUM_INLINE uint32_t visum_load1(const uint8_t *address)
{
    return *address;
}

VISUM_INLINE uint32_t visum_load4(const void *address)
{
    standin_check_global(address, 4);
    return *(const uint32_t *)address;
}

VISUM_INLINE void visum_keep_order(void)
{
}

VISUM_INLINE void visum_prefetch(const void *address)
{
    (void)*(const volatile uint8_t *)address;
}

VISUM_INLINE void visum_store8(void *address, uint32_t low, uint32_t high)
{
    standin_check_global(address, 8);
    *(visum_words2 *)address = (visum_words2){{low, high}};
}

VISUM_INLINE uint32_t visum_round_to_u8(float x)
{
    return (uint32_t)visum_narrow_unsigned(x, 255);
}

VISUM_INLINE uint32_t visum_pack_f16(float low, float high)
{
    return round_to_f16(high) << 16 | round_to_f16(low);
}

VISUM_INLINE uint32_t visum_dot4(uint32_t a, uint32_t b, uint32_t sum)
{
    return sum + (a & 255) * (b & 255) + (a >> 8 & 255) * (b >> 8 & 255) +
           (a >> 16 & 255) * (b >> 16 & 255) + (a >> 24) * (b >> 24);
}

VISUM_INLINE uint32_t visum_dot4_mixed(uint32_t a, uint32_t b, uint32_t sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += (uint32_t)((uint8_t)(a >> shift) * (int8_t)(b >> shift));
    return sum;
}

VISUM_INLINE uint32_t visum_dot2(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    bytes >>= 16 * high;
    return sum + (pair & 0xffff) * (bytes & 255) + (pair >> 16) * (bytes >> 8 & 255);
}

VISUM_INLINE uint32_t visum_dot2_mixed(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    bytes >>= 16 * high;
    return sum + (uint32_t)((int16_t)pair * (uint8_t)bytes +
                            (int16_t)(pair >> 16) * (uint8_t)(bytes >> 8));
}

VISUM_INLINE uint32_t visum_dot2_signed(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    bytes >>= 16 * high;
    return sum +
           (uint32_t)((int16_t)pair * (int8_t)bytes + (int16_t)(pair >> 16) * (int8_t)(bytes >> 8));
}

VISUM_INLINE uint32_t visum_absdiff4(uint32_t a, uint32_t b)
{
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8)
        result |= (uint32_t)__builtin_abs((int)(a >> shift & 255) - (int)(b >> shift & 255))
                  << shift;
    return result;
}

VISUM_INLINE uint32_t visum_permute(uint32_t low, uint32_t high, uint32_t selector)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        const uint32_t byte = bytes >> (selector & 7) * 8 & 255;
        result |= (selector & 8 ? (byte >> 7) * 255 : byte) << i * 8;
    }
    return result;
}

VISUM_INLINE uint32_t visum_pack_saturated(int32_t a, int32_t b, int32_t c, int32_t d)
{
    return (uint32_t)visum_clamp32(a, 0, 255) | (uint32_t)visum_clamp32(b, 0, 255) << 8 |
           (uint32_t)visum_clamp32(c, 0, 255) << 16 | (uint32_t)visum_clamp32(d, 0, 255) << 24;
}

VISUM_INLINE uint32_t visum_funnel_right(uint32_t low, uint32_t high, uint32_t bits)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> (bits & 31));
}

VISUM_INLINE int64_t visum_wide_product(int32_t a, int32_t b)
{
    return (int64_t)a * b;
}

#endif
