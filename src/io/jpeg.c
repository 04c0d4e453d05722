/* JPEG, through libjpeg-turbo. It reports errors by longjmp(), so the functions that call it own
 * nothing. */
#include <setjmp.h>

#include "jpeg_metadata.h"

#include <jerror.h>

enum {
    MAX_SCANS = 500, /* each is a pass over the whole image; encoders write about 10 */
    FULL_CHROMA_QUALITY = 90,
    OUTPUT_STEP = 1 << 16
};

/* libjpeg's client data. */
typedef struct jpeg_client {
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    struct jpeg_destination_mgr destination;
    jmp_buf jump;
    visum_status status; /* why the jump was taken */
    io_bytes *output;
} jpeg_client;

static _Noreturn void fail(jpeg_client *client, visum_status status)
{
    client->status = status;
    longjmp(client->jump, 1);
}

static visum_status explain_error(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JERR_OUT_OF_MEMORY: return visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "%s", message);
    case JERR_IMAGE_TOO_BIG: return visum_set_error(VISUM_ERROR_LIMIT, "%s", message);
    case JWRN_JPEG_EOF: return visum_set_error(VISUM_ERROR_FORMAT, "the JPEG file is truncated");
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "lossless, hierarchical and 12-bit JPEG are not supported: %s",
                               message);
    default:
        return visum_set_error(
            VISUM_ERROR_FORMAT, "%s: %s",
            jpeg->is_decompressor ? "the JPEG file is damaged" : "cannot encode JPEG", message);
    }
}

static void on_error(j_common_ptr jpeg)
{
    fail(jpeg->client_data, explain_error(jpeg));
}

/* Faults that cameras and editors commit, and that cost no pixel. After any other warning, libjpeg
 * would go on by making pixels up. */
static bool is_harmless(int warning)
{
    return warning == JWRN_EXTRANEOUS_DATA || warning == JWRN_NOT_SEQUENTIAL ||
           warning == JWRN_JFIF_MAJOR || warning == JWRN_ADOBE_XFORM || warning == JWRN_BOGUS_ICC;
}

static void on_message(j_common_ptr jpeg, int level)
{
    bool is_warning = level < 0;
    if (is_warning && !is_harmless(jpeg->err->msg_code))
        on_error(jpeg);
}

static struct jpeg_error_mgr *catch_errors(jpeg_client *client)
{
    jpeg_std_error(&client->errors);
    client->errors.error_exit = on_error;
    client->errors.emit_message = on_message;
    return &client->errors;
}

static void limit_scans(j_common_ptr jpeg)
{
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_SCANS)
        fail(jpeg->client_data,
             visum_set_error(VISUM_ERROR_LIMIT, "the JPEG file has more scans than the limit of %d",
                             MAX_SCANS));
}

static visum_status read_header(j_decompress_ptr jpeg, io_decoding *file)
{
    jpeg_mem_src(jpeg, file->data, file->size);
    visum_io_ask_jpeg_metadata(jpeg);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return visum_set_error(VISUM_ERROR_FORMAT, "JPEG with %d components is not supported",
                               jpeg->num_components);
    /* Huffman coding spends at least a bit on each block; arithmetic coding has no such floor. */
    visum_status status = visum_io_check_claim(file, jpeg->image_width, jpeg->image_height,
                                               jpeg->arith_code ? 0 : 1.0 / (DCTSIZE2 * 2));
    return status < 0 ? status : visum_io_read_jpeg_metadata(jpeg, &file->metadata);
}

static void read_rows(j_decompress_ptr jpeg, const visum_image *image)
{
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = io_row(image, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, &row, 1);
    }
}

static visum_status read_pixels(j_decompress_ptr jpeg, io_decoding *file)
{
    jpeg_start_decompress(jpeg);
    visum_status status = visum_image_alloc(&file->image, NULL, VISUM_U8, jpeg->output_width,
                                            jpeg->output_height, jpeg->output_components, 1);
    if (status < 0)
        return status;
    read_rows(jpeg, &file->image);
    jpeg_finish_decompress(jpeg);
    if (jpeg->out_color_space != JCS_CMYK)
        return VISUM_OK;
    /* The inks are stored inverted, as Photoshop does it. */
    return visum_io_inks_to_rgb(&file->image, &file->metadata.parts[VISUM_METADATA_PROFILE], true);
}

static visum_status read_jpeg(j_decompress_ptr jpeg, jpeg_client *client, io_decoding *file)
{
    if (setjmp(client->jump))
        return client->status;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &client->progress;
    visum_status status = read_header(jpeg, file);
    return status < 0 ? status : read_pixels(jpeg, file);
}

visum_status visum_io_decode_jpeg(io_decoding *file)
{
    jpeg_client client = {.progress.progress_monitor = limit_scans};
    struct jpeg_decompress_struct jpeg = {.err = catch_errors(&client), .client_data = &client};
    visum_status status = read_jpeg(&jpeg, &client, file);
    jpeg_destroy_decompress(&jpeg);
    return status;
}

/* Not jpeg_mem_dest(), whose buffer cannot be freed after an error. */
static void offer_room(j_compress_ptr jpeg)
{
    jpeg_client *client = jpeg->client_data;
    visum_status status = visum_io_reserve(client->output, OUTPUT_STEP);
    if (status < 0)
        fail(client, status);
    jpeg->dest->next_output_byte = client->output->data + client->output->size;
    jpeg->dest->free_in_buffer = OUTPUT_STEP;
    client->output->size += OUTPUT_STEP;
}

static boolean offer_more_room(j_compress_ptr jpeg)
{
    offer_room(jpeg);
    return TRUE;
}

static void take_back_room(j_compress_ptr jpeg)
{
    jpeg_client *client = jpeg->client_data;
    client->output->size -= jpeg->dest->free_in_buffer;
}

static void write_image(j_compress_ptr jpeg, const visum_image *image,
                        const visum_write_options *options)
{
    jpeg->image_width = (JDIMENSION)image->width;
    jpeg->image_height = (JDIMENSION)image->height;
    jpeg->input_components = (int)image->channels;
    jpeg->in_color_space = io_has_color(image->channels) ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, options->quality, TRUE);
    if (options->quality >= FULL_CHROMA_QUALITY)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;

    visum_io_start_jpeg(jpeg, options->metadata);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = io_row(image, jpeg->next_scanline);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static visum_status write_jpeg(j_compress_ptr jpeg, jpeg_client *client, const visum_image *image,
                               const visum_write_options *options)
{
    if (setjmp(client->jump))
        return client->status;
    jpeg_create_compress(jpeg);
    jpeg->dest = &client->destination;
    write_image(jpeg, image, options);
    return VISUM_OK;
}

visum_status visum_io_encode_jpeg(io_bytes *file, const visum_image *image,
                                  const visum_write_options *options)
{
    jpeg_client client = {.output = file,
                          .destination = {.init_destination = offer_room,
                                          .empty_output_buffer = offer_more_room,
                                          .term_destination = take_back_room}};
    struct jpeg_compress_struct jpeg = {.err = catch_errors(&client), .client_data = &client};
    visum_status status = write_jpeg(&jpeg, &client, image, options);
    jpeg_destroy_compress(&jpeg);
    return status;
}
