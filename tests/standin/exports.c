/* The public names. Each is an indirect function, so that VISUM_STANDIN_MISSING can make dlsym()
 * find nothing. */
#include <stdlib.h>
#include <string.h>

#include "standin/standin.h"

static bool is_missing(const char *symbol)
{
    const char *missing = getenv("VISUM_STANDIN_MISSING");
    return missing && strcmp(missing, symbol) == 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EXPORT(name, suffix, parameters)                                                           \
    __attribute__((used)) static cu_result(*resolve_##name(void)) parameters                       \
    {                                                                                              \
        return is_missing(#name #suffix) ? NULL : standin_##name;                                  \
    }                                                                                              \
    __attribute__((visibility("default"), ifunc("resolve_" #name)))                                \
    cu_result name##suffix parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

STANDIN_FUNCTIONS(EXPORT)
