/* In place of the other files for TIFF, in a build with no libtiff. */
#include "codec.h"

static visum_status refuse(void)
{
    return visum_set_error(VISUM_ERROR_FORMAT,
                           "this build has no TIFF, for which it needs libtiff 4.5 or later");
}

visum_status visum_io_decode_tiff(io_decoding *file)
{
    (void)file;
    return refuse();
}

visum_status visum_io_encode_tiff(io_bytes *file, const visum_image *image,
                                  const visum_write_options *options)
{
    (void)file;
    (void)image;
    (void)options;
    return refuse();
}
