/* Reads a file, and writes it again with its metadata. The seeds decide which parser is tried. */
#include <visum/io.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"pam", "bmp", "pfm", "flo", "png", "jpg", "tif"};
    visum_read_options reading = visum_read_defaults();
    reading.max_pixels = 4096;
    must(visum_metadata_create(&reading.metadata));
    visum_image image = {0};
    if (accepted(visum_image_decode(&image, data, size, &reading))) {
        require(image.width * image.height <= reading.max_pixels, "max_pixels holds");
        visum_write_options writing = visum_write_defaults();
        writing.allow_loss = 1;
        writing.metadata = reading.metadata;
        writing.format = formats[size % (sizeof formats / sizeof *formats)];
        accepted(visum_image_write(&image, "/dev/null", &writing));
    } else {
        require(!image.data, "a refusal leaves the image as it was");
    }
    visum_image_free(&image);
    visum_metadata_destroy(reading.metadata);
    return 0;
}
