/* In place of load.c, in a build with no expat. */
#include <visum/detect.h>

static visum_status refuse(visum_cascade **cascade)
{
    if (cascade)
        *cascade = NULL;
    return visum_set_error(
        VISUM_ERROR_FORMAT,
        "cascade_load: this build cannot read cascades; it needs expat, and VISUM_CASCADE_FILES");
}

visum_status visum_cascade_load(visum_cascade **cascade, const char *name)
{
    (void)name;
    return refuse(cascade);
}

visum_status visum_cascade_load_memory(visum_cascade **cascade, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    return refuse(cascade);
}
