/* What the targets for libFuzzer share. */
#ifndef VISUM_TESTS_FUZZ_H
#define VISUM_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "support/devices.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "it is not so that %s; the last message is \"%s\"\n", claim,
            visum_last_error());
    abort();
}

/* Returns whether a call succeeded. One that did not must have said why. */
static inline bool accepted(visum_status status)
{
    require(status >= 0 || visum_last_error()[0], "an error has a message");
    visum_set_error(VISUM_OK, "%s", "");
    return status >= 0;
}

#endif
