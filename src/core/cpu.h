/* What the processor can do. */
#ifndef VISUM_CORE_CPU_H
#define VISUM_CORE_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In ascending order. Each but the first is a build of every *_simd.c file. */
typedef enum visum_cpu_level {
    VISUM_CPU_REFERENCE,
#ifdef __x86_64__
    VISUM_CPU_BASELINE,
    VISUM_CPU_AVX2,
    VISUM_CPU_AVX512,
#else
    VISUM_CPU_NEON,
#endif
    VISUM_CPU_LEVELS
} visum_cpu_level;

const char *visum_cpu_level_name(visum_cpu_level level);

/* VISUM_CPU_LEVELS if there is no such level. */
visum_cpu_level visum_cpu_level_find(const char *name);

/* The highest level that the processor has. */
visum_cpu_level visum_cpu_supported_level(void);

/* That, capped by VISUM_CPU. */
visum_cpu_level visum_cpu_default_level(void);

/* Whether work that moves so many bytes, in short bursts, should ask for them ahead. */
bool visum_cpu_should_prefetch(int64_t bytes);

enum { CACHE_LINE = 64, LEAD_LINES = 256 };

/* How many bytes ahead to ask for memory that is read in order. */
extern int32_t visum_prefetch_distance;

/* The same for a loop that asks at every line, by the line's number. */
extern uint16_t visum_prefetch_leads[LEAD_LINES];

/* Whether work that moves so many bytes should store its results past the caches. */
bool visum_cpu_should_stream(int64_t bytes);

void visum_cpu_model(char *text, size_t size);

#endif
