/* What kernels ask of the hardware, as inline PTX that clang and nvcc both take. The stand-in
 * driver of the tests has its own version of this one header. Kernels include cuda/device.h. */
#ifndef VISUM_CUDA_PRIMITIVES_H
#define VISUM_CUDA_PRIMITIVES_H

#include "core/portable.h"

/* Opens the definition of a kernel, whose one parameter is `args`. Its blocks have at most
 * `threads` threads, and the compiler leaves registers for `resident` of them on a multiprocessor.
 */
#define VISUM_KERNEL(name, args_type, threads, resident)                                           \
    extern "C" __attribute__((global, launch_bounds(threads, resident))) void name(                \
        const args_type args)

extern __attribute__((shared, aligned(16))) uint8_t visum_shared_memory[];

/* The block's shared memory, of the size that the launch gave, aligned to 16 bytes. */
VISUM_INLINE uint8_t *visum_shared(void)
{
    return visum_shared_memory;
}

#ifdef __NVCC__
#define VISUM_INDEX(nvcc_name, register_name) (nvcc_name.x)
#else
#define VISUM_INDEX(nvcc_name, register_name) __nvvm_read_ptx_sreg_##register_name##_x()
#endif

VISUM_INLINE int32_t visum_thread(void)
{
    return (int32_t)VISUM_INDEX(threadIdx, tid);
}

VISUM_INLINE int32_t visum_block_threads(void)
{
    return (int32_t)VISUM_INDEX(blockDim, ntid);
}

VISUM_INLINE int32_t visum_block(void)
{
    return (int32_t)VISUM_INDEX(blockIdx, ctaid);
}

VISUM_INLINE int32_t visum_blocks(void)
{
    return (int32_t)VISUM_INDEX(gridDim, nctaid);
}

/* Every thread of the block that has not returned must reach it. */
VISUM_INLINE void visum_barrier(void)
{
    __syncthreads();
}

/* Keeps the thread's loads ahead of its later stores. NVIDIA's compiler expects a load to be quick,
 * and would wait to store the first before it had asked for the rest. */
VISUM_INLINE void visum_keep_order(void)
{
    asm volatile("{ .reg .b32 lanes; activemask.b32 lanes; bar.warp.sync lanes; }" ::: "memory");
}

/* These five are for all 32 threads of a warp together. */

VISUM_INLINE void visum_warp_barrier(void)
{
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* The value that lane `lane`, modulo 32, passes. */
VISUM_INLINE uint32_t visum_shuffle(uint32_t value, int32_t lane)
{
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(value) : "r"(lane));
    return value;
}

VISUM_INLINE uint32_t visum_shuffle_xor(uint32_t value, int32_t lanes)
{
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(value) : "r"(lanes));
    return value;
}

/* The largest value of all the lanes. See cuda/retarget.c for the comment. */
VISUM_INLINE uint32_t visum_warp_max32(uint32_t value)
{
    asm volatile("{ .reg .b32 other;\n"
                 "//sm_90 redux.sync.max.u32 %0, %0, 0xffffffff; bra done;\n"
                 "shfl.sync.bfly.b32 other, %0, 16, 31, 0xffffffff; max.u32 %0, %0, other;\n"
                 "shfl.sync.bfly.b32 other, %0, 8, 31, 0xffffffff; max.u32 %0, %0, other;\n"
                 "shfl.sync.bfly.b32 other, %0, 4, 31, 0xffffffff; max.u32 %0, %0, other;\n"
                 "shfl.sync.bfly.b32 other, %0, 2, 31, 0xffffffff; max.u32 %0, %0, other;\n"
                 "shfl.sync.bfly.b32 other, %0, 1, 31, 0xffffffff; max.u32 %0, %0, other;\n"
                 "done: }"
                 : "+r"(value));
    return value;
}

/* A bit for each lane. */
VISUM_INLINE uint32_t visum_ballot(bool vote)
{
    uint32_t votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                 : "=r"(votes)
                 : "r"((uint32_t)vote));
    return votes;
}

/* Atomics, on global or shared memory. They return the old value and order nothing else. */

#ifdef __NVCC__
#define VISUM_ATOMIC_ADD(address, value) atomicAdd(address, value)
#else
#define VISUM_ATOMIC_ADD(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#endif

VISUM_INLINE uint32_t visum_atomic_add32(uint32_t *address, uint32_t value)
{
    return VISUM_ATOMIC_ADD(address, value);
}

VISUM_INLINE uint64_t visum_atomic_add64(uint64_t *address, uint64_t value)
{
    return VISUM_ATOMIC_ADD((unsigned long long *)address, (unsigned long long)value);
}

/* These are for global memory. */

VISUM_INLINE void visum_atomic_or32(uint32_t *address, uint32_t value)
{
    asm volatile("red.global.or.b32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

VISUM_INLINE uint32_t visum_atomic_exchange32(uint32_t *address, uint32_t value)
{
    asm volatile("atom.global.exch.b32 %0, [%1], %0;" : "+r"(value) : "l"(address) : "memory");
    return value;
}

/* Writes `value` if the word is `expected`. */
VISUM_INLINE uint32_t visum_atomic_replace32(uint32_t *address, uint32_t expected, uint32_t value)
{
    asm volatile("atom.global.cas.b32 %0, [%1], %2, %0;"
                 : "+r"(value)
                 : "l"(address), "r"(expected)
                 : "memory");
    return value;
}

VISUM_INLINE void visum_atomic_max64(uint64_t *address, uint64_t value)
{
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

/* The whole GPU sees this thread's earlier writes before its later ones. */
VISUM_INLINE void visum_fence(void)
{
    asm volatile("membar.gl;" ::: "memory");
}

/* Reads global memory that another block of this launch has written. */
VISUM_INLINE uint64_t visum_load_fresh64(const uint64_t *address)
{
    uint64_t value;
    asm volatile("ld.volatile.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
    return value;
}

VISUM_INLINE uint32_t visum_load_fresh32(const uint32_t *address)
{
    uint32_t value;
    asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

/* Wide accesses, at addresses aligned to their size. */

typedef struct __attribute__((aligned(8))) visum_words2 {
    uint32_t word[2];
} visum_words2;

typedef struct __attribute__((aligned(16))) visum_words4 {
    uint32_t word[4];
} visum_words4;

/* From global memory that this launch does not write. */
VISUM_INLINE visum_words4 visum_load16(const void *address)
{
    visum_words4 v;
    asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
        : "l"(address));
    return v;
}

VISUM_INLINE uint32_t visum_load4(const void *address)
{
    uint32_t word;
    asm("ld.global.nc.u32 %0, [%1];" : "=r"(word) : "l"(address));
    return word;
}

VISUM_INLINE uint32_t visum_load1(const uint8_t *address)
{
    uint32_t byte;
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(byte) : "l"(address));
    return byte;
}

/* Asks for global memory to be brought into the cache that all multiprocessors share. */
VISUM_INLINE void visum_prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* To global memory. */
VISUM_INLINE void visum_store16(void *address, visum_words4 v)
{
    asm volatile("st.global.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(v.word[0]), "r"(v.word[1]),
                 "r"(v.word[2]), "r"(v.word[3]), "l"(address)
                 : "memory");
}

VISUM_INLINE void visum_store8(void *address, uint32_t low, uint32_t high)
{
    asm volatile("st.global.v2.u32 [%2], {%0, %1};" ::"r"(low), "r"(high), "l"(address) : "memory");
}

/* As visum_narrow_unsigned(x, 255). */
VISUM_INLINE uint32_t visum_round_to_u8(float x)
{
    uint32_t result;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(result) : "f"(x));
    return result;
}

/* Two floats as f16, rounded to nearest with ties to even. */
VISUM_INLINE uint32_t visum_pack_f16(float low, float high)
{
    uint32_t result;
    asm("{ .reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
        : "=r"(result)
        : "f"(low), "f"(high));
    return result;
}

/* Packed bytes. */

/* `sum` plus the dot product of four unsigned bytes with four others. */
VISUM_INLINE uint32_t visum_dot4(uint32_t a, uint32_t b, uint32_t sum)
{
    asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
    return sum;
}

/* The same, with the bytes of `b` signed. */
VISUM_INLINE uint32_t visum_dot4_mixed(uint32_t a, uint32_t b, uint32_t sum)
{
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

/* `sum` plus the dot product of two u16 with the low or the high two of four u8. */
VISUM_INLINE uint32_t visum_dot2(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    if (high)
        asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    else
        asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    return sum;
}

/* Of s16 with u8. */
VISUM_INLINE uint32_t visum_dot2_mixed(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    if (high)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    return sum;
}

/* Of s16 with s8. */
VISUM_INLINE uint32_t visum_dot2_signed(uint32_t pair, uint32_t bytes, bool high, uint32_t sum)
{
    if (high)
        asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    else
        asm("dp2a.lo.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    return sum;
}

VISUM_INLINE uint32_t visum_absdiff4(uint32_t a, uint32_t b)
{
    uint32_t result;
    asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(0));
    return result;
}

/* Byte i of the result is the byte of (low, high) that hex digit i of `selector` names, 0 to 7. A
 * digit with 8 added gives that byte's top bit, eight times. */
VISUM_INLINE uint32_t visum_permute(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
}

/* Four values, each held to 0..255, from the low byte up. See cuda/retarget.c for the comments. */
VISUM_INLINE uint32_t visum_pack_saturated(int32_t a, int32_t b, int32_t c, int32_t d)
{
    const int32_t values[] = {a, b, c, d};
    uint32_t bytes[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint32_t)visum_clamp32(values[i], 0, 255);
    uint32_t result = visum_permute(visum_permute(bytes[0], bytes[1], 0x40),
                                    visum_permute(bytes[2], bytes[3], 0x40), 0x5410);
    asm("mov.b32 %0, %5;\n\t"
        "//sm_90 cvt.pack.sat.u8.s32.b32 %0, %4, %3, 0; cvt.pack.sat.u8.s32.b32 %0, %2, %1, %0;"
        : "=&r"(result)
        : "r"(a), "r"(b), "r"(c), "r"(d), "r"(result));
    return result;
}

/* The low word of (low, high) shifted right by `bits`, modulo 32. */
VISUM_INLINE uint32_t visum_funnel_right(uint32_t low, uint32_t high, uint32_t bits)
{
    uint32_t result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(bits));
    return result;
}

/* In one instruction. From a plain product in a loop, clang hoists the widening and makes four. */
VISUM_INLINE int64_t visum_wide_product(int32_t a, int32_t b)
{
    int64_t result;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(result) : "r"(a), "r"(b));
    return result;
}

#endif
