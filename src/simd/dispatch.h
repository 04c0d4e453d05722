/* Choosing among the builds of a *_simd.c file, which is compiled once for each instruction set. */
#ifndef VISUM_SIMD_DISPATCH_H
#define VISUM_SIMD_DISPATCH_H

#include "core/call.h"

/* VISUM_SIMD_DECLARE(void, blur_rows, (int count)) declares every build of a function that its
 * *_simd.c file defines as VISUM_SIMD(blur_rows), and a blur_rows_for(call) that gives the one to
 * use. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __x86_64__
#define VISUM_SIMD_DECLARE(result, name, parameters)                                               \
    result name##_baseline parameters, name##_avx2 parameters, name##_avx512 parameters;           \
    static inline __attribute__((unused)) result(*name##_for(const visum_call *call)) parameters   \
    {                                                                                              \
        const visum_cpu_level level = visum_call_level(call);                                      \
        return level == VISUM_CPU_AVX512 ? name##_avx512                                           \
               : level == VISUM_CPU_AVX2 ? name##_avx2                                             \
                                         : name##_baseline;                                        \
    }
#else
#define VISUM_SIMD_DECLARE(result, name, parameters)                                               \
    result name##_neon parameters;                                                                 \
    static inline __attribute__((unused)) result(*name##_for(const visum_call *call)) parameters   \
    {                                                                                              \
        visum_call_level(call);                                                                    \
        return name##_neon;                                                                        \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The same for a visum_job. */
#define VISUM_SIMD_DECLARE_JOB(name)                                                               \
    VISUM_SIMD_DECLARE(void, name, (const void *context, int64_t index, int worker))

#endif
