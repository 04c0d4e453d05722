#include "ops/arith/formula.h"

#include <inttypes.h>
#include <math.h>

#include "ops/arith/builder.h"

extern const visum_module visum_module_expression_finish;

/* The sizes that the images share. One pixel stands for any size, and one image for any batch. */
typedef struct extent {
    int64_t width, height, batch;
} extent;

static bool is_one_pixel(const visum_image *image)
{
    return image->width == 1 && image->height == 1;
}

static visum_status refuse_sizes(const visum_image *a, const char *a_name, const visum_image *b,
                                 const char *b_name)
{
    return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s, but %s is %s; their sizes must match", b_name,
                      visum_describe_shape(b).text, a_name, visum_describe_shape(a).text);
}

static visum_status find_extent(const formula *of, extent *size)
{
    int sized = -1, batched = -1;
    for (int i = 0; i < of->count; i++) {
        const visum_image *image = of->variables[i];
        if (visum_is_scalar(image))
            continue;
        sized = sized < 0 || is_one_pixel(of->variables[sized]) ? i : sized;
        batched = batched < 0 || of->variables[batched]->batch == 1 ? i : batched;
        if (!is_one_pixel(image) && (image->width != of->variables[sized]->width ||
                                     image->height != of->variables[sized]->height))
            return refuse_sizes(of->variables[sized], of->names[sized], image, of->names[i]);
        if (image->batch != 1 && image->batch != of->variables[batched]->batch)
            return refuse_sizes(of->variables[batched], of->names[batched], image, of->names[i]);
    }
    if (sized < 0)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "every operand is a scalar; one must be an image");
    *size = (extent){of->variables[sized]->width, of->variables[sized]->height,
                     of->variables[batched]->batch};
    const visum_image *mask = of->mask;
    if (mask && (mask->width != size->width || mask->height != size->height ||
                 (mask->batch != 1 && mask->batch != size->batch)))
        return refuse_sizes(of->variables[sized], of->names[sized], mask, "mask");
    return VISUM_OK;
}

static variable_form classify_scalar(const visum_image *scalar)
{
    variable_form form = BYTE_SCALAR;
    for (int64_t c = 0; c < scalar->channels; c++) {
        const double x = ((const double *)scalar->data)[c];
        const variable_form own =
            !(fabs(x) < 0x1p63) || x != (double)(int64_t)x || (x == 0 && signbit(x)) ? REAL_SCALAR
            : x >= 0 && x <= 255                                                     ? BYTE_SCALAR
            : x >= INT16_MIN && x <= INT16_MAX                                       ? SHORT_SCALAR
            : x >= INT32_MIN && x <= INT32_MAX                                       ? INT_SCALAR
                                                                                     : LONG_SCALAR;
        form = own > form ? own : form;
    }
    return form;
}

static void find_signature(signature *key, const formula *of, extent size)
{
    key->first_channel = 0;
    key->dtype = of->dtype;
    key->lettered = of->lettered;
    key->masked = of->mask ? PIXEL_MASK : NO_MASK;
    key->is_huge = size.width * size.height > INT32_MAX;
    key->variable_count = (uint8_t)of->count;
    for (int i = 0; i < of->count; i++) {
        const visum_image *image = of->variables[i];
        const bool repeats = is_one_pixel(image) && size.width * size.height > 1;
        key->variables[i].form = visum_is_scalar(image) ? classify_scalar(image)
                                 : repeats              ? ONE_PIXEL
                                                        : PIXELS;
        key->variables[i].type = image->type;
        key->variables[i].channels = image->channels;
    }
}

visum_status visum_formula_check_dtype(visum_type dtype)
{
    if (dtype == VISUM_U64)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "dtype is u64, and integers are computed as s64");
    return VISUM_OK;
}

visum_status visum_formula_shapes(const formula *of, visum_image *results)
{
    VISUM_TRY(visum_formula_check_dtype(of->dtype));
    extent size;
    signature key;
    program *code = NULL;
    VISUM_TRY(find_extent(of, &size));
    find_signature(&key, of, size);
    VISUM_TRY(visum_acquire_program(&code, of->text, &key));
    for (int i = 0; i < code->result_count; i++) {
        const int64_t channels = code->results[i].channels;
        results[i] = code->results[i].is_reduction
                         ? visum_dense_image(code->results[i].type, channels, 1, 1, size.batch)
                         : visum_dense_image(code->results[i].type, size.width, size.height,
                                             channels, size.batch);
    }
    visum_release_program(code);
    return VISUM_OK;
}

static const visum_image *image_in_slot(const formula *of, const visum_image *results, int slot)
{
    return slot < MASK_SLOT    ? of->variables[slot]
           : slot == MASK_SLOT ? of->mask
                               : &results[slot - FIRST_RESULT_SLOT];
}

/* Makes rows as long as every image allows: first of an image's rows, then of the batch's images.
 */
static void join_rows(const program *code, program_args *args)
{
    bool rows = !code->uses_position, images = rows && !code->fold_count;
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++) {
        if (!slot_is_used(code, slot))
            continue;
        const int64_t row_bytes = slot == MASK_SLOT ? args->width / mask_spread(code)
                                                    : args->width * slot_pixel_bytes(code, slot);
        rows &= args->height == 1 || args->slots[slot].row_stride == row_bytes;
        images &= rows && args->slots[slot].batch_stride == args->height * row_bytes;
    }
    if (rows) {
        args->width *= args->height * (images ? args->batch : 1);
        args->height = 1;
        args->batch = images ? 1 : args->batch;
    }
}

static void bind(program_args *args, const program *code, const formula *of,
                 const visum_image *results, extent size)
{
    args->width = size.width * (code->is_flat ? code->most_channels : 1);
    args->height = size.height;
    args->batch = size.batch;
    args->tallies = NULL;
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++) {
        const bool is_result =
            slot >= FIRST_RESULT_SLOT && slot < FIRST_RESULT_SLOT + code->result_count;
        const visum_image *image =
            is_result || slot_is_used(code, slot) ? image_in_slot(of, results, slot) : NULL;
        args->slots[slot].data = image ? image->data : NULL;
        args->slots[slot].row_stride = image && image->height > 1 ? image->row_stride : 0;
        args->slots[slot].batch_stride = image && image->batch > 1 ? image->batch_stride : 0;
    }
    join_rows(code, args);
    for (int i = 0; i < code->scalar_count; i++) {
        const double x = ((const double *)of->variables[code->scalars[i].variable]
                              ->data)[code->scalars[i].channel];
        args->scalars[i] = code->scalars[i].is_real ? (number){.real = x} : (number){(int64_t)x};
    }
}

static void finish_image(const finish_args *args, int64_t image)
{
    const int64_t count =
        args->count_fold < 0
            ? args->pixels
            : fold_parts(args, image, args->count_fold, FOLD_SUM, false, 0, 1).whole;
    for (int i = 0; i < args->result_folds; i++) {
        const fold how = args->folds[i].how;
        const number total = fold_parts(args, image, i, how.kind, how.is_real, 0, 1);
        const double spare =
            how.spare ? fold_parts(args, image, how.spare, FOLD_SUM, true, 0, 1).real : 0;
        fold_store(args, image, i, fold_result(how, total, spare, count));
    }
}

static void finish_folds(visum_call *call, const program *code, const program_args *args,
                         const visum_image *results)
{
    if (!code->fold_count || args->tallies || !visum_call_live(call))
        return;
    finish_args finish = {args->partials,   args->parts,        args->width * args->height,
                          code->fold_count, code->result_folds, code->count_fold};
    for (int i = 0; i < code->result_folds; i++) {
        const fold *how = &code->folds[i];
        finish.folds[i].how = *how;
        finish.folds[i].result = visum_element_at(&results[how->output], 0, 0,
                                                  code->key.first_channel + how->channel, 0);
        finish.folds[i].batch_stride = results[how->output].batch_stride;
    }
    if (call->gpu) {
        const visum_grid grid = {args->batch * code->result_folds,
                                 (int)visum_min(visum_round_up(args->parts, 32), FINISH_THREADS),
                                 96 * sizeof(number)};
        visum_launch(call, &visum_module_expression_finish, "expression_finish", grid, &finish);
        return;
    }
    for (int64_t image = 0; image < args->batch; image++)
        finish_image(&finish, image);
}

/* Channels are written a few at a time, so the later ones would read what the earlier have stored.
 */
static visum_status check_in_place(const program *code, const formula *of,
                                   const visum_image *results)
{
    if (code->is_flat || code->most_channels <= PROGRAM_CHANNELS)
        return VISUM_OK;
    for (int r = 0; r < code->result_count; r++)
        for (int i = 0; i <= of->count; i++) {
            const visum_image *input = i < of->count ? of->variables[i] : of->mask;
            if (input && input->data && input->data == results[r].data &&
                (code->mixes_channels || input->channels == 1))
                return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                                  "with more than 4 channels, an input that serves other channels "
                                  "than its own cannot be a result too");
        }
    return VISUM_OK;
}

void visum_formula_run(visum_call *call, const formula *of, const visum_image *results)
{
    extent size;
    signature key;
    visum_note(call, find_extent(of, &size));
    if (call->status < 0)
        return;
    find_signature(&key, of, size);
    if (of->mask && !call->gpu && call->stream->device.level != VISUM_CPU_REFERENCE)
        key.masked = SPREAD_MASK;
    for (int64_t channels = 1; key.first_channel < channels && call->status >= 0;
         key.first_channel += PROGRAM_CHANNELS) {
        program *code = NULL;
        visum_note(call, visum_acquire_program(&code, of->text, &key));
        if (!code)
            return;
        channels = code->is_flat ? 1 : code->most_channels;
        if (visum_call_live(call))
            visum_note(call, check_in_place(code, of, results));
        const size_t mark = visum_scratch_mark(call);
        program_args args;
        bind(&args, code, of, results, size);
        if (call->gpu)
            visum_run_program_gpu(call, code, &args);
        else if (call->stream->device.level == VISUM_CPU_REFERENCE)
            visum_run_program_reference(call, code, &args);
        else
            visum_run_program_cpu(call, code, &args);
        finish_folds(call, code, &args, results);
        visum_scratch_rewind(call, mark);
        visum_release_program(code);
    }
}

int64_t visum_formula_reach(const void *options)
{
    (void)options;
    return 0;
}

void visum_formula_inputs(const visum_call *call, const visum_image **inputs)
{
    for (int i = 0; i < call->op->info.input_count; i++)
        inputs[i] = call->in[i].width ? &call->in[i] : NULL;
}
