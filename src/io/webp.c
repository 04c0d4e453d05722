/* WebP, through libwebp. */
#include <string.h>

#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codec.h"

static const char *const chunk_names[] = {[VISUM_METADATA_PROFILE] = "ICCP",
                                          [VISUM_METADATA_EXIF] = "EXIF",
                                          [VISUM_METADATA_XMP] = "XMP "};

static visum_status explain(VP8StatusCode code)
{
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return visum_io_no_memory("libwebp");
    return visum_set_error(VISUM_ERROR_FORMAT, "the WebP file is %s",
                           code == VP8_STATUS_NOT_ENOUGH_DATA ? "truncated" : "damaged");
}

static visum_status read_metadata(io_decoding *file)
{
    WebPMux *chunks = WebPMuxCreate(&(WebPData){file->data, file->size}, false);
    visum_status status = VISUM_OK;
    for (int kind = 0; chunks && status >= 0 && kind <= VISUM_METADATA_XMP; kind++) {
        WebPData part;
        if (WebPMuxGetChunk(chunks, chunk_names[kind], &part) != WEBP_MUX_OK)
            continue;
        /* Some writers leave JPEG's prefix on. */
        const size_t prefix = part.size > 6 && memcmp(part.bytes, "Exif\0", 6) == 0 ? 6 : 0;
        status = visum_io_keep(&file->metadata, kind, part.bytes + prefix, part.size - prefix);
    }
    WebPMuxDelete(chunks);
    return status;
}

visum_status visum_io_decode_webp(io_decoding *file)
{
    WebPDecoderConfig decoder;
    if (!WebPInitDecoderConfig(&decoder))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "libwebp is not the one that visum was built for");
    const WebPBitstreamFeatures *facts = &decoder.input;
    VP8StatusCode code = WebPGetFeatures(file->data, file->size, &decoder.input);
    if (code != VP8_STATUS_OK)
        return explain(code);
    if (facts->has_animation)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the file is an animated WebP, which is not supported");
    visum_image *image = &file->image;
    visum_status status = visum_io_check_claim(file, facts->width, facts->height, 0);
    if (status >= 0)
        status = visum_image_alloc(image, NULL, VISUM_U8, facts->width, facts->height,
                                   facts->has_alpha ? 4 : 3, 1);
    if (status < 0)
        return status;
    decoder.output.colorspace = facts->has_alpha ? MODE_RGBA : MODE_RGB;
    decoder.output.is_external_memory = true;
    decoder.output.u.RGBA = (WebPRGBABuffer){image->data, (int)image->row_stride,
                                             (size_t)(image->row_stride * image->height)};
    code = WebPDecode(file->data, file->size, &decoder);
    return code == VP8_STATUS_OK ? read_metadata(file) : explain(code);
}

static visum_status compress(WebPMemoryWriter *writer, const visum_image *image, int quality)
{
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, (float)quality) ||
        !WebPPictureInit(&picture) || (quality == 100 && !WebPConfigLosslessPreset(&config, 2)))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "libwebp is not the one that visum was built for");
    config.exact = picture.use_argb = config.lossless;
    picture.width = (int)image->width;
    picture.height = (int)image->height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = writer;
    const bool is_done = (image->channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB)(
                             &picture, image->data, (int)image->row_stride) &&
                         WebPEncode(&config, &picture);
    WebPPictureFree(&picture);
    return is_done ? VISUM_OK
                   : visum_set_error(VISUM_ERROR_FORMAT, "cannot encode WebP: libwebp's error %d",
                                     picture.error_code);
}

static visum_status add_metadata(io_bytes *file, WebPData plain, const visum_metadata *metadata)
{
    WebPMux *chunks = WebPMuxCreate(&plain, false);
    WebPData whole = {0};
    bool is_done = chunks != NULL;
    for (int kind = 0; is_done && kind <= VISUM_METADATA_XMP; kind++) {
        const WebPData part = {metadata->parts[kind].data, metadata->parts[kind].size};
        is_done =
            !part.size || WebPMuxSetChunk(chunks, chunk_names[kind], &part, false) == WEBP_MUX_OK;
    }
    const visum_status status = is_done && WebPMuxAssemble(chunks, &whole) == WEBP_MUX_OK
                                    ? visum_io_append(file, whole.bytes, whole.size)
                                    : visum_io_no_memory("libwebp");
    WebPDataClear(&whole);
    WebPMuxDelete(chunks);
    return status;
}

visum_status visum_io_encode_webp(io_bytes *file, const visum_image *image,
                                  const visum_write_options *options)
{
    WebPMemoryWriter writer;
    WebPMemoryWriterInit(&writer);
    visum_status status = compress(&writer, image, options->quality);
    if (status >= 0)
        status = add_metadata(file, (WebPData){writer.mem, writer.size}, options->metadata);
    WebPMemoryWriterClear(&writer);
    return status;
}
