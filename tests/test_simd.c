/* Every SIMD primitive on every instruction set that the processor has. */
#include <stdio.h>

#include "simd/checks.h"
#include "support/devices.h"

int main(void)
{
    choose_devices(ON_CPU);
    bool failed = false;
    /* The first device is the reference, which has no primitives. */
    for (const char *const *name = test_devices() + 1; *name; name++) {
        visum_stream *stream = open_stream(*name);
        const int mistakes = check_primitives_for(&(visum_call){.stream = stream})();
        printf("%s: %d wrong lanes\n", *name, mistakes);
        failed |= mistakes > 0;
        visum_stream_destroy(stream);
    }
    return failed;
}
