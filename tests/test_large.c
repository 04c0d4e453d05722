/* Every operation past the sizes at which 16 and 32 bits run out. tests/python/test_large.py has
 * images that really hold more than 4 GB. */
#include <sys/mman.h>

#include "support/placed.h"
#include "support/unit.h"

static const int64_t SPREAD_BYTES = INT64_C(9) << 30;
enum { OPERAND_BYTES = 1 << 20 }; /* the room for one row of each */

static const char *only_op;

static bool is_chosen(int op)
{
    return !only_op || strcmp(only_op, tested_op(op)->info.name) == 0;
}

/* These are slow on the stand-in, and the same in each build of the SIMD code. */
static void skip_if_needless(const visum_stream *stream)
{
    const char *const *last = test_devices();
    while (last[1])
        last++;
    if (visum_stream_gpu(stream) >= 0 ? standin() != NULL : strcmp(current_device(), *last) != 0)
        skip();
}

static void check_size(visum_stream *stream, visum_size size)
{
    skip_if_needless(stream);
    const int cases = visum_stream_gpu(stream) >= 0 ? 6 : 1;
    for (int op = 0; tested_op(op); op++) {
        for (int64_t index = 0; index < cases && is_chosen(op); index++) {
            test_case drawn;
            /* A strip that is rotated needs a vast canvas. */
            if (draw_case_of_size(&drawn, tested_op(op), index, size) &&
                element_count(&drawn.out[0].values) < 1 << 24) {
                compute_reference(&drawn);
                placed_case placed = place_case(&drawn, stream, false);
                must(run_case(&placed, stream));
                assert_true(has_right_results(&placed));
                remove_case(&placed);
            }
            free_case(&drawn);
        }
    }
    release_tested_ops();
}

static void more_than_65535_rows(void **state)
{
    check_size(*state, (visum_size){2, 65600});
}

static void more_than_65535_columns(void **state)
{
    check_size(*state, (visum_size){65600, 2});
}

static const case_operand *nth_operand(const test_case *drawn, int n)
{
    return n % 2 ? &drawn->out[n / 2] : &drawn->in[n / 2];
}

/* Long lists stay dense. */
static bool can_spread(const visum_image *shape)
{
    return shape->data && shape->height <= 500 && shape->row_stride <= OPERAND_BYTES;
}

/* The operands lie side by side, in rows that fill the block. */
static int64_t widest_stride(const test_case *drawn)
{
    int64_t rows = 1;
    for (int i = 0; i < 2 * VISUM_MAX_OPERANDS; i++) {
        const visum_image *shape = &nth_operand(drawn, i)->values;
        rows = can_spread(shape) ? visum_max(rows, shape->height * shape->batch) : rows;
    }
    return SPREAD_BYTES / rows / OPERAND_BYTES * OPERAND_BYTES;
}

static visum_image spread(const visum_image *block, const visum_image *shape, int64_t row_stride,
                          int place)
{
    visum_image view = *shape;
    view.data = (uint8_t *)block->data + (int64_t)place * OPERAND_BYTES;
    view.memory = block->memory;
    view.device = block->device;
    view.row_stride = row_stride;
    view.batch_stride = view.row_stride * shape->height;
    return view;
}

static void check_spread(visum_stream *stream, const visum_image *block, const test_case *drawn)
{
    visum_image views[2][VISUM_MAX_OPERANDS];
    const visum_image *given[2][VISUM_MAX_OPERANDS] = {{NULL}};
    for (int i = 0, place = 0; i < 2 * VISUM_MAX_OPERANDS; i++) {
        const case_operand *operand = nth_operand(drawn, i);
        const visum_image *contents = i % 2 ? initial_contents(operand) : &operand->values;
        if (!operand->values.data)
            continue;
        visum_image *view = &views[i % 2][i / 2];
        const bool fits = can_spread(&operand->values);
        *view = fits ? spread(block, &operand->values, widest_stride(drawn), place++)
                     : copy_to_device(stream, &operand->values);
        view->allocator = fits ? NULL : view->allocator;
        given[i % 2][i / 2] = view;
        if (contents)
            must(visum_copy(stream, contents, view));
    }
    must(visum_op_run(&drawn->op->info, stream, given[0], given[1], &drawn->options.options));
    for (int i = 0; i < drawn->op->info.output_count; i++) {
        visum_image result = dense_host_image(given[1][i]);
        must(visum_copy(stream, given[1][i], &result));
        if (first_difference(&result, &drawn->out[i].values, case_tolerance(drawn)) >= 0)
            fail_msg("%s is wrong with%s", drawn->op->info.name, drawn->options.text);
        visum_image_free(&result);
    }
    for (int i = 0; i < 2 * VISUM_MAX_OPERANDS; i++)
        if (given[i % 2][i / 2])
            visum_image_free(&views[i % 2][i / 2]);
}

/* On the host, only the pages that are touched take memory. */
static visum_image reserve_block(visum_stream *stream)
{
    visum_image block = {0};
    if (visum_stream_gpu(stream) < 0) {
        block.data = mmap(NULL, (size_t)SPREAD_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        assert_ptr_not_equal(block.data, MAP_FAILED);
        madvise(block.data, (size_t)SPREAD_BYTES, MADV_NOHUGEPAGE);
    } else if (visum_image_alloc(&block, visum_stream_allocator(stream), VISUM_U8, SPREAD_BYTES, 1,
                                 1, 1) < 0) {
        skip();
    }
    return block;
}

static void rows_more_than_4_gb_apart(void **state)
{
    visum_stream *stream = *state;
    skip_if_needless(stream);
    visum_image block = reserve_block(stream);
    for (int op = 0; tested_op(op); op++) {
        /* The reference is too slow for a whole round. A prime step meets most trials and types. */
        const int64_t cases = visum_stream_gpu(stream) >= 0 ? 24 : 12;
        for (int64_t index = 0; index < 7 * cases && is_chosen(op); index += 7) {
            test_case drawn;
            const visum_size size = {index % 3 ? 160 : 37, index % 5 ? 40 : 2};
            if (draw_case_of_size(&drawn, tested_op(op), index, size)) {
                compute_reference(&drawn);
                check_spread(stream, &block, &drawn);
            }
            free_case(&drawn);
        }
    }
    release_tested_ops();
    if (!block.allocator)
        munmap(block.data, (size_t)SPREAD_BYTES);
    visum_image_free(&block);
}

/* With the name of an operation, it tests only that one. */
int main(int count, char **arguments)
{
    only_op = count > 1 ? arguments[1] : NULL;
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_than_65535_rows),
        cmocka_unit_test(more_than_65535_columns),
        cmocka_unit_test(rows_more_than_4_gb_apart),
    };
    return run_on_each_device(tests);
}
