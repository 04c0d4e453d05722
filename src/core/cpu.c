#include "core/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "core/portable.h"
#include "core/status.h"

#ifdef __x86_64__
static const char *const level_names[] = {"reference", "baseline", "avx2", "avx512"};

visum_cpu_level visum_cpu_supported_level(void)
{
    /* These also ask whether the system saves the wide registers. */
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return VISUM_CPU_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return VISUM_CPU_AVX2;
    return VISUM_CPU_AVX512;
}

void visum_cpu_model(char *text, size_t size)
{
    unsigned brand[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + (unsigned)i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
                    &brand[4 * i + 3]);
    const char *name = (const char *)brand;
    snprintf(text, size, "%s", name + strspn(name, " "));
    for (size_t end = strlen(text); end && text[end - 1] == ' '; end--)
        text[end - 1] = 0;
}
#else
static const char *const level_names[] = {"reference", "neon"};

visum_cpu_level visum_cpu_supported_level(void)
{
    return VISUM_CPU_NEON;
}

void visum_cpu_model(char *text, size_t size)
{
    snprintf(text, size, "64-bit Arm");
}
#endif

const char *visum_cpu_level_name(visum_cpu_level level)
{
    return level_names[level];
}

visum_cpu_level visum_cpu_level_find(const char *name)
{
    /* On Arm the baseline is NEON. */
    if (strcmp(name, "baseline") == 0)
        return VISUM_CPU_REFERENCE + 1;
    visum_cpu_level level = VISUM_CPU_REFERENCE;
    while (level < VISUM_CPU_LEVELS && strcmp(name, level_names[level]) != 0)
        level++;
    return level;
}

enum { SELDOM_CACHED = 12 << 20 };

typedef enum memory_design { OTHER_DESIGN, INTEL, UP_TO_ZEN4, FROM_ZEN5 } memory_design;

static memory_design design;
int32_t visum_prefetch_distance;
uint16_t visum_prefetch_leads[LEAD_LINES];

static memory_design find_design(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_is("intel"))
        return INTEL;
    unsigned version = 0, unused[3];
    if (__builtin_cpu_is("amd") && __get_cpuid(1, &version, &unused[0], &unused[1], &unused[2]))
        return (version >> 8 & 15) + (version >> 20 & 255) < 26 ? UP_TO_ZEN4 : FROM_ZEN5;
#endif
    return OTHER_DESIGN;
}

/* Up to Zen 4, hints from far ahead upset AMD's own prefetcher. Intel's runs ahead in each page by
 * itself, so a core reads nearly half as fast again from four pages at once. The lines of four
 * pages therefore ask for the next four, by turns. */
__attribute__((constructor)) static void choose_leads(void)
{
    enum { PAGE_LINES = 4096 / CACHE_LINE, PAGES = LEAD_LINES / PAGE_LINES };
    design = find_design();
    visum_prefetch_distance = design == FROM_ZEN5 ? 4096 : 1024;
    for (int line = 0; line < LEAD_LINES; line++) {
        const int asked = LEAD_LINES + line % PAGES * PAGE_LINES + line / PAGES;
        visum_prefetch_leads[line] =
            (uint16_t)(design == INTEL ? (asked - line) * CACHE_LINE : visum_prefetch_distance);
    }
}

bool visum_cpu_should_prefetch(int64_t bytes)
{
    return design != UP_TO_ZEN4 && (design != FROM_ZEN5 || bytes >= SELDOM_CACHED);
}

/* Smaller results are better left in the cache for the next call. Only AMD's were seen to gain. */
bool visum_cpu_should_stream(int64_t bytes)
{
    return bytes >= SELDOM_CACHED && (design == UP_TO_ZEN4 || design == FROM_ZEN5);
}

visum_cpu_level visum_cpu_default_level(void)
{
    const visum_cpu_level supported = visum_cpu_supported_level();
    const char *name = getenv("VISUM_CPU");
    if (!name || !*name)
        return supported;
    const visum_cpu_level cap = visum_cpu_level_find(name);
    if (cap == VISUM_CPU_LEVELS)
        visum_report(VISUM_LOG_WARNING, "VISUM_CPU=%s is ignored: it is not a level such as %s",
                     name, level_names[supported]);
    return cap < supported ? cap : supported;
}
