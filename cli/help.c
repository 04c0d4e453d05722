/* The help pages, made from the descriptors. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli.h"

enum { PAGE_WIDTH = 80, ENTRY_INDENT = 24 };

/* Goes on from `column` with a capital, indents further lines, and returns the new column. */
static int print_words(const char *text, int column, int indent)
{
    const char *start = text;
    while (*(text += strspn(text, " \n"))) {
        int length = (int)strcspn(text, " \n");
        const int full_stop = !text[length]; /* which may follow the last word */
        if (column > indent && column + 1 + length + full_stop > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") > 0 ? indent : 0;
        if (column > indent) {
            putchar(' ');
            column++;
        }
        printf("%c%.*s", text == start ? toupper((unsigned char)*text) : *text, length - 1,
               text + 1);
        column += length;
        text += length;
    }
    return column;
}

static int print_sentence(const char *text, int column, int indent)
{
    if (!text || !*text)
        return column;
    column = print_words(text, column, indent);
    if (text[strlen(text) - 1] == '.')
        return column;
    putchar('.');
    return column + 1;
}

static void print_paragraph(const char *text)
{
    if (!text)
        return;
    putchar('\n');
    print_sentence(text, 0, 0);
    putchar('\n');
}

/* `more` may be NULL. */
static void print_entry(const char *label, const char *help, const char *more)
{
    if ((int)strlen(label) + 4 > ENTRY_INDENT)
        printf("  %s\n%*s", label, ENTRY_INDENT, "");
    else
        printf("  %-*s", ENTRY_INDENT - 2, label);
    int column = print_sentence(help, ENTRY_INDENT, ENTRY_INDENT);
    print_sentence(more, column, ENTRY_INDENT);
    putchar('\n');
}

static void print_common_options(bool for_images)
{
    puts("\nCommon options:");
    if (for_images) {
        print_entry("-o, --output FILE",
                    "Where the result goes: a file, a folder, or - for standard output. The "
                    "extension gives the format: "
                    "png, jpg, tif, webp, bmp, pbm, pgm, ppm, pnm, pam or pfm; for a flow, flo; "
                    "for a video, mp4, mov, mkv, webm, avi, ts or y4m",
                    NULL);
        print_entry("--format NAME",
                    "One of those formats, whatever the extension; or kitti, for a flow as a "
                    "16-bit PNG. Standard output gets png or y4m without it",
                    NULL);
        print_entry("--quality N",
                    "The quality of JPEG, WebP and video, from 1 to 100, at which the last two are "
                    "lossless",
                    make_phrase("Default: %d", visum_write_defaults().quality).text);
        print_entry("--codec NAME", "One of FFmpeg's encoders, for a video",
                    "Default: libx264, or what suits the format");
        print_entry(
            "--allow-loss",
            "Do without the alpha, colour, depth or subtitles that the format cannot hold, or "
            "the rest of a damaged video, rather than refuse",
            NULL);
        print_entry("--strip", "Leave out a photo's metadata and colour profile", NULL);
        print_entry("--skip-existing", "Pass over an input whose output is there already", NULL);
    }
    print_entry("--device NAME",
                "One of auto, cpu, cuda and cuda:N. The default, auto, takes a GPU if one is "
                "usable, and says what it chose. Many photos are shared among several, as in "
                "cuda:0,cuda:1 or cuda:all",
                NULL);
    print_entry("--json", "Print the results as a line of JSON, for each photo or frame", NULL);
    print_entry("--jobs N", "How many photos are worked on at once", "Default: one for each core");
    print_entry("--max-pixels N", "Refuse an input of more pixels",
                make_phrase("Default: %" PRId64, visum_read_defaults().max_pixels).text);
}

void print_help(void)
{
    puts("Usage: visum OPERATION INPUT... [-o OUTPUT] [OPTION...]\n"
         "       visum OPERATION --help\n"
         "       visum evaluate EXPRESSION NAME=VALUE... [-o OUTPUT] [OPTION...]\n"
         "       visum info [--json]\n"
         "       visum --version");
    print_paragraph(
        "Computer vision with the same answers on the CPU and the GPU. An input is a "
        "photo, a folder of photos, a video, or - for standard input. 'visum info' lists the "
        "devices");
    puts("\nOperations:");
    const visum_op *op;
    for (int32_t i = 0; (op = command_at(i)); i++)
        print_entry(dashed(op->name).text, op->summary, NULL);
    print_common_options(true);
    print_paragraph("The exit status is 0 for success, 2 for wrong arguments, and 1 for any other "
                    "failure");
}

void print_evaluate_help(void)
{
    puts("Usage: visum evaluate EXPRESSION NAME=VALUE... [-o OUTPUT] [OPTION...]\n\n"
         "  visum evaluate \"0.7*a + 0.3*b\" a=one.png b=two.png -o mix.png\n"
         "  visum evaluate \"count(abs(a - b) > t)\" a=one.png b=two.png t=25");
    print_paragraph("Computes an expression in one pass. A value is a file, a number, or a number "
                    "for each channel, between commas. "
                    "Each part of the expression between commas is a result: sum, mean, count, and "
                    "min and max of one argument are printed, and any other needs an -o");
    puts("\nOptions:");
    print_entry("--dtype NAME",
                "The type of the images that it gives, such as u8, u16 or f32. By default it "
                "follows from the inputs",
                NULL);
    print_entry("--mask FILE", "The pixels to work on: where it is not 0", NULL);
    print_common_options(true);
}

/* Of the types that files can give. */
static phrase describe_types(uint64_t types)
{
    static const visum_type readable[] = {VISUM_U8, VISUM_U16, VISUM_F32};
    phrase result = {""};
    for (size_t i = 0; i < sizeof readable / sizeof *readable; i++)
        if (types >> readable[i] & 1)
            result = make_phrase("%s%s%s", result.text, *result.text ? ", " : "",
                                 visum_type_name(readable[i]));
    return result;
}

static phrase describe_channels(int64_t min, int64_t max)
{
    if (max == 0)
        return min > 1 ? make_phrase("%" PRId64 " or more", min) : make_phrase("any");
    min = min > 1 ? min : 1;
    return min >= max ? make_phrase("%" PRId64, max)
                      : make_phrase("%" PRId64 " to %" PRId64, min, max);
}

static void print_input(const visum_operand *input)
{
    phrase label =
        input->optional ? make_phrase("--%s FILE", dashed(input->name).text) : make_phrase("INPUT");
    phrase takes = make_phrase("Types: %s. Channels: %s", describe_types(input->types).text,
                               describe_channels(input->min_channels, input->max_channels).text);
    print_entry(label.text, input->help, takes.text);
}

static phrase describe_default(const visum_option *option)
{
    if (has_many_values(option))
        return make_phrase("none");
    if (option->kind == VISUM_OPTION_CHOICE && !has_automatic_default(option))
        return dashed(option->choices[(int)option->initial]);
    return has_automatic_default(option) ? make_phrase("auto") : format_number(option->initial);
}

static void print_option(const visum_option *option)
{
    static const char *const placeholders[] = {
        [VISUM_OPTION_INT] = " N",         [VISUM_OPTION_REAL] = " X",
        [VISUM_OPTION_CHOICE] = " NAME",   [VISUM_OPTION_LIST] = " X,X,...",
        [VISUM_OPTION_SWITCH] = "",        [VISUM_OPTION_PAIR] = " NxN",
        [VISUM_OPTION_MATRIX] = " X,X/X,X"};
    phrase label = make_phrase("--%s%s", dashed(option->name).text, placeholders[option->kind]);
    phrase takes = make_phrase("Takes %s. Default: %s", allowed_values(option).text,
                               describe_default(option).text);
    print_entry(label.text, option->help, takes.text);
}

static void print_usage(const visum_op *op)
{
    printf("Usage: visum %s", dashed(op->name).text);
    for (int32_t i = 0; i < op->input_count; i++)
        if (!visum_op_input(op, i)->optional)
            fputs(" INPUT", stdout);
    for (int i = 0; i < count_image_outputs(op); i++)
        fputs(" -o OUTPUT", stdout);
    puts(is_detect(op) ? " [-o OUTPUT] [OPTION...]" : " [OPTION...]");
}

static void print_detect_options(void)
{
    print_entry("--cascade NAME",
                "An XML file; or a name such as eye or lbpcascade_frontalface, which is looked for "
                "in VISUM_CASCADE_PATH and in OpenCV's folders",
                "Default: frontalface_default");
    print_entry("--color X,X,...", "Of the boxes that -o draws: one value, or one for each channel",
                "Default: green, or white in a gray image");
    print_entry("--thickness N", "Of their lines; -1 fills them",
                "Default: 2, or more in a large image");
}

void print_op_help(const visum_op *op)
{
    print_usage(op);
    print_paragraph(op->summary);
    print_paragraph(op->details);
    if (is_detect(op))
        print_paragraph("It prints a line for each box, and with --json all the results. With -o, "
                        "it also writes the image with the boxes on it");
    if (is_optical_flow(op))
        print_paragraph(
            "An output in the format flo or kitti gets the flow, and any other a picture of it");
    if (takes_frame_pairs(op))
        print_paragraph("One video may stand for both inputs");
    puts("\nInputs:");
    for (int32_t i = 0; i < op->input_count; i++)
        print_input(visum_op_input(op, i));
    puts("\nResults:");
    for (int32_t i = 0; i < op->output_count; i++) {
        const visum_operand *output = visum_op_output(op, i);
        print_entry(is_small_result(output) ? output->name : "OUTPUT", output->help, NULL);
    }
    if (op->option_count > 0)
        puts("\nOptions:");
    if (is_detect(op))
        print_detect_options();
    if (is_optical_flow(op))
        print_entry("--truth FILE",
                    "The true flow, as .flo or in KITTI's PNG. It prints the mean end-point error, "
                    "and then needs no -o",
                    NULL);
    if (is_optical_flow(op))
        print_entry("--max-length X", "The motion that has the full colour in a picture",
                    "Default: the greatest, or in a video 1/150 of its width and height together");
    if (is_op(op, "interpolate_frames"))
        print_entry("--factor N", "For a video: how many times as many frames it gets",
                    "Default: 2");
    for (int32_t i = 0; i < count_flag_options(op); i++)
        print_option(visum_op_option(op, i));
    print_common_options(writes_images(op));
}
