/* The named operations that compare and choose. */
#include <stdio.h>

#include "ops/arith/masked_cpu.h"
#include "ops/arith/named.h"
#include "ops/layout/fill.h"

static const char *const comparisons[] = {"==", ">", ">=", "<", "<=", "!=", NULL};

static const visum_option compare_options[] = {
    {"op", "the comparison", VISUM_OPTION_CHOICE, offsetof(visum_compare_options, op),
     .choices = comparisons, .position = 1},
};

NAMED_OP(compare, "255 where a comparison holds, and 0 elsewhere",
         "The comparison is exact, whatever the two types. Nothing equals NaN.", 2, 1,
         compare_options, visum_compare_options, TWO_INPUTS("a", "b", FORMULA_TYPES), ONE_RESULT,
         MEANING({"select(a == b, 255, 0)", "select(a > b, 255, 0)", "select(a >= b, 255, 0)",
                  "select(a < b, 255, 0)", "select(a <= b, 255, 0)", "select(a == b, 0, 255)"},
                 BYTE_RESULT),
         .trials = visum_named_trials, .bench = visum_byte_rows);

VISUM_DEFINE_INIT(compare)

visum_status visum_compare(visum_stream *stream, const visum_image *a, const visum_image *b,
                           const visum_image *mask, const visum_image *dst,
                           const visum_compare_options *options)
{
    return visum_op_run(&visum_op_def_compare.info, stream, (const visum_image *[]){a, b, mask},
                        &dst, options);
}

const visum_op_def visum_op_def_in_range = {
    .info = {"in_range", "255 where every channel is within bounds, and 0 elsewhere",
             "The bounds are images or scalars, and are included. The result has one channel.", 4,
             1},
    .inputs = {VALUE_INPUT("src", FORMULA_TYPES), VALUE_INPUT("low", FORMULA_TYPES),
               VALUE_INPUT("high", FORMULA_TYPES), MASK_INPUT(1)},
    ONE_RESULT,
    NAMED_FIELDS,
    MEANING({"select(all(a >= b && a <= c), 255, 0)"}, BYTE_RESULT),
    .bench = visum_byte_rows,
};

visum_status visum_in_range(visum_stream *stream, const visum_image *src, const visum_image *low,
                            const visum_image *high, const visum_image *mask,
                            const visum_image *dst)
{
    return visum_op_run(&visum_op_def_in_range.info, stream,
                        (const visum_image *[]){src, low, high, mask}, &dst, NULL);
}

static bool has_size_of(const visum_image *image, const visum_image *dst)
{
    return !visum_is_scalar(image) && image->width == dst->width && image->height == dst->height &&
           image->batch == dst->batch;
}

static bool has_pixels_of(const visum_image *image, const visum_image *dst)
{
    return has_size_of(image, dst) && image->type == dst->type && image->channels == dst->channels;
}

/* The formula serves whatever needs converting or repeating. */
static void choose_on_cpu(visum_call *call, const visum_image *chosen, const visum_image *other,
                          const visum_image *mask)
{
    const visum_image *dst = &call->out[0];
    uint8_t pixel[BLEND_MAX_PIXEL_BYTES];
    const bool is_scalar = visum_is_scalar(chosen);
    const blend_task task = {visum_view_of(chosen),  visum_view_of(other),
                             visum_view_of(mask),    visum_view_of(dst),
                             visum_pixel_bytes(dst), is_scalar ? pixel : NULL};
    const bool is_plain = task.pixel_bytes <= BLEND_MAX_PIXEL_BYTES && has_size_of(mask, dst) &&
                          has_pixels_of(other, dst) && (is_scalar || has_pixels_of(chosen, dst));
    if (is_plain && is_scalar)
        visum_narrow_values(pixel, dst->type, dst->channels, chosen->data, chosen->channels);
    if (!is_plain || !visum_blend_by_mask_for(call)(call, &task))
        visum_named_run(call);
}

static void copy_masked_on_cpu(visum_call *call)
{
    choose_on_cpu(call, &call->in[0], &call->out[0], &call->in[1]);
}

static void fill_masked_on_cpu(visum_call *call)
{
    choose_on_cpu(call, &call->in[1], &call->in[0], &call->in[2]);
}

const visum_op_def visum_op_def_copy_masked = {
    .info = {"copy_masked", "Copies the pixels under a mask",
             "Elsewhere the result keeps what it held, and a new one is 0.", 2, 1},
    .inputs = {VALUE_INPUT("src", FORMULA_TYPES), MASK_INPUT(0)},
    ONE_RESULT,
    NAMED_FIELDS_WITH(copy_masked_on_cpu),
    MEANING({"a"}),
    .bench = visum_masked_rows,
};

visum_status visum_copy_masked(visum_stream *stream, const visum_image *src,
                               const visum_image *mask, const visum_image *dst)
{
    return visum_op_run(&visum_op_def_copy_masked.info, stream, (const visum_image *[]){src, mask},
                        &dst, NULL);
}

/* The mask chooses, as a variable. The cast keeps a float value from rounding the other pixels. */
static void adjust_fill(named_formula *made)
{
    formula *own = &made->own;
    snprintf(made->text, sizeof made->text, "select(c, %s(b), a)", visum_type_name(own->dtype));
    own->text = made->text;
    own->names[own->count] = "mask";
    own->variables[own->count++] = own->mask;
    own->mask = NULL;
}

const visum_op_def visum_op_def_fill_masked = {
    .info = {"fill_masked", "Sets the pixels under a mask",
             "The result is the value where the mask is not 0, and the image elsewhere. It may be "
             "the image itself.",
             3, 1},
    .inputs = {{"src", "the image", .types = FORMULA_TYPES},
               VALUE_INPUT("value", FORMULA_TYPES),
               MASK_INPUT(0)},
    .outputs = {{"dst", "the result"}},
    NAMED_FIELDS_WITH(fill_masked_on_cpu),
    MEANING(.rule = LIKE_FIRST, .adjust = adjust_fill),
    .bench = visum_masked_rows,
};

visum_status visum_fill_masked(visum_stream *stream, const visum_image *src,
                               const visum_image *fill, const visum_image *mask,
                               const visum_image *dst)
{
    return visum_op_run(&visum_op_def_fill_masked.info, stream,
                        (const visum_image *[]){src, fill, mask}, &dst, NULL);
}
