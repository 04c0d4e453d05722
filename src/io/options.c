/* Options structs that open with their size, so that callers built for other releases work. */
#include <string.h>

#include "codec.h"

static uint32_t size_of(const void *options)
{
    return *(const uint32_t *)options;
}

void visum_io_init_options(void *options, size_t size, const void *defaults)
{
    if (!options || size < sizeof(uint32_t))
        return;
    memset(options, 0, size);
    memcpy(options, defaults, size < size_of(defaults) ? size : size_of(defaults));
    *(uint32_t *)options = (uint32_t)size;
}

visum_status visum_io_take_options(void *full, const void *given)
{
    if (!given)
        return VISUM_OK;
    uint32_t known = size_of(full), size = size_of(given);
    if (size == 0 || size % 8 != 0)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "options.size is %u; start from visum_read_defaults() or "
                               "visum_write_defaults()",
                               size);
    for (uint32_t i = known; i < size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return visum_set_error(VISUM_ERROR_ARGUMENT,
                                   "the options set a field that visum %s does not have",
                                   visum_version());
    memcpy(full, given, size < known ? size : known);
    return VISUM_OK;
}
