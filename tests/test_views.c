/* Image views: making, checking, cropping and overlap; borders; allocators and the arena. */
#include <stdlib.h>

#include "core/image.h"
#include "support/random.h"
#include "support/unit.h"

/* So that an absurd request fails under AddressSanitizer as it does elsewhere. */
VISUM_API const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

static _Alignas(512) uint8_t bytes[4096];

static void types_have_sizes_and_names(void **state)
{
    (void)state;
    const size_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 8, 2, 2, 8, 8, 0};
    for (visum_type type = 0; type < VISUM_COUNT(sizes); type++)
        assert_int_equal(visum_type_size(type), sizes[type]);
    assert_string_equal(visum_type_name(VISUM_BF16), "bf16");
    assert_null(visum_type_name(-1));
    assert_null(visum_type_name(VISUM_S64 + 1));
}

static void wrapping_gives_interleaved_strides(void **state)
{
    (void)state;
    const visum_image dense = visum_image_wrap(bytes, VISUM_U16, 5, 4, 3, 0);
    assert_true(dense.channel_stride == 2 && dense.pixel_stride == 6 && dense.row_stride == 30);
    assert_true(dense.batch == 1 && dense.batch_stride == 120 && !dense.allocator);
    assert_int_equal(visum_image_wrap(bytes, VISUM_U16, 5, 4, 3, -64).row_stride, -64);
}

static void bad_views_are_refused_by_name(void **state)
{
    (void)state;
    const visum_image good = visum_image_wrap(bytes, VISUM_F32, 4, 3, 2, 0);
    visum_image bad = good;
    assert_ok(visum_check_view(&good, "src"));
    bad.data = bytes + 2;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_ARGUMENT, "aligned to 4 bytes");
    bad.row_stride = 34;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_ARGUMENT, "row stride of 34");
    bad.row_stride = INT64_MIN;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_LIMIT, "row stride");
    bad.reserved[2] = 1;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_ARGUMENT, "reserved");
    bad.memory = 4;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_ARGUMENT, "memory 4");
    bad.height = 0;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_SHAPE, "src has height 0");
    bad = visum_image_wrap(bytes, VISUM_F32, INT64_MAX, INT64_MAX, 3, 0);
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_LIMIT, "2^48");
    bad.type = 99;
    assert_refused(visum_check_view(&bad, "src"), VISUM_ERROR_TYPE, "type 99");
}

static void crops_and_slices_point_into_their_parent(void **state)
{
    (void)state;
    visum_image parent, view;
    assert_ok(visum_image_alloc(&parent, NULL, VISUM_U16, 10, 6, 3, 4));
    assert_true(parent.row_stride == 64 && parent.batch_stride == 384);
    assert_int_equal((uintptr_t)parent.data % 64, 0);

    assert_ok(visum_image_crop(&view, &parent, 7, 2, 3, 4));
    assert_ok(visum_image_slice(&view, &view, 1, 3));
    assert_ptr_equal(view.data, (uint8_t *)parent.data + 384 + 128 + 42);
    assert_true(view.width == 3 && view.height == 4 && view.batch == 3 && view.row_stride == 64);
    assert_true(!view.block && !view.allocator);

    const int64_t outside[][4] = {{8, 0, 3, 1}, {-1, 0, 2, 1},        {0, 6, 1, 1},
                                  {0, 0, 0, 1}, {1, 0, INT64_MAX, 1}, {INT64_MAX, 0, INT64_MAX, 1}};
    for (int i = 0; i < VISUM_COUNT(outside); i++)
        assert_refused(visum_image_crop(&view, &parent, outside[i][0], outside[i][1], outside[i][2],
                                        outside[i][3]),
                       VISUM_ERROR_SHAPE, "10x6 parent");
    assert_refused(visum_image_slice(&view, &parent, 2, 3), VISUM_ERROR_SHAPE, "batch of 4");
    assert_ok(visum_image_free(&parent));
    assert_null(parent.data);
    assert_ok(visum_image_free(&parent));
    assert_ok(visum_image_free(NULL));
}

static visum_image random_view(random_state *random)
{
    const visum_type types[] = {VISUM_U8, VISUM_U16, VISUM_F32};
    visum_image view = {.type = types[random_between(random, 0, 2)]};
    const int64_t element = visum_element_size(view.type);
    int64_t *const sizes[] = {&view.channels, &view.width, &view.height, &view.batch};
    int64_t *const strides[] = {&view.channel_stride, &view.pixel_stride, &view.row_stride,
                                &view.batch_stride};
    for (int i = 0; i < 4; i++) {
        *sizes[i] = random_between(random, 1, 3);
        *strides[i] = element * random_between(random, -(4 << i), 4 << i);
    }
    view.data = bytes + 2048 + element * random_between(random, -20, 20);
    return view;
}

/* Sets `mark` in each byte of the view. Returns the marks that were already in any. */
static uint8_t mark_bytes(const visum_image *view, uint8_t mark)
{
    uint8_t met = 0;
    for (int64_t i = 0; i < view->batch * view->height * view->width * view->channels; i++) {
        const int64_t pixel = i / view->channels, row = pixel / view->width;
        uint8_t *element = visum_element_at(view, row / view->height, row % view->height,
                                            pixel % view->width, i % view->channels);
        for (int k = 0; k < visum_element_size(view->type); k++) {
            met |= element[k];
            element[k] |= mark;
        }
    }
    return met;
}

static void overlap_agrees_with_brute_force(void **state)
{
    (void)state;
    enum { PAIRS = 50000 };
    random_state random = {1};
    int sharing = 0;
    for (int i = 0; i < PAIRS; i++) {
        const visum_image a = random_view(&random), b = random_view(&random);
        memset(bytes, 0, sizeof bytes);
        if (mark_bytes(&a, 1))
            assert_true(visum_view_overlaps_itself(&a));
        const bool share = mark_bytes(&b, 2) & 1;
        assert_int_equal(visum_views_overlap(&a, &b), share);
        sharing += share;
    }
    assert_in_range(sharing, PAIRS / 10, PAIRS - PAIRS / 10);
}

static visum_image random_crop(const visum_image *parent, int64_t corner[2], random_state *random)
{
    visum_image crop;
    corner[0] = random_between(random, 0, parent->width - 1);
    corner[1] = random_between(random, 0, parent->height - 1);
    const int64_t width = random_between(random, 1, parent->width - corner[0]);
    const int64_t height = random_between(random, 1, parent->height - corner[1]);
    assert_ok(visum_image_crop(&crop, parent, corner[0], corner[1], width, height));
    return crop;
}

static void crops_overlap_only_where_their_rectangles_do(void **state)
{
    (void)state;
    visum_image parent;
    random_state random = {2};
    assert_ok(visum_image_alloc(&parent, NULL, VISUM_U16, 3840, 2160, 3, 2));
    for (int i = 0; i < 50000; i++) {
        int64_t at_a[2], at_b[2];
        const visum_image a = random_crop(&parent, at_a, &random);
        const visum_image b = random_crop(&parent, at_b, &random);
        const bool meet = at_a[0] < at_b[0] + b.width && at_b[0] < at_a[0] + a.width &&
                          at_a[1] < at_b[1] + b.height && at_b[1] < at_a[1] + a.height;
        assert_int_equal(visum_views_overlap(&a, &b), meet);
        assert_false(visum_view_overlaps_itself(&a));
    }
    assert_ok(visum_image_free(&parent));
}

static void borders_follow_their_pictures(void **state)
{
    (void)state;
    const char *const pictures[] = {
        [VISUM_BORDER_CONSTANT] = "..................abcd..................",
        [VISUM_BORDER_REPLICATE] = "aaaaaaaaaaaaaaaaaaabcddddddddddddddddddd",
        [VISUM_BORDER_REFLECT] = "baabcddcbaabcddcbaabcddcbaabcddcbaabcddc",
        [VISUM_BORDER_WRAP] = "cdabcdabcdabcdabcdabcdabcdabcdabcdabcdab",
        [VISUM_BORDER_REFLECT101] = "abcdcbabcdcbabcdcbabcdcbabcdcbabcdcbabcd"};
    for (visum_border border = 0; border < VISUM_COUNT(pictures); border++) {
        for (int i = 0; pictures[border][i]; i++) {
            assert_int_equal(".abcd"[1 + visum_border_index(i - 18, 4, border)],
                             pictures[border][i]);
            assert_int_equal(visum_border_index(i - 18, 1, border), border || i == 18 ? 0 : -1);
        }
    }
}

typedef struct ledger {
    int live;
    size_t last_size;
} ledger;

static visum_status ledger_allocate(const visum_allocator *self, size_t size, size_t alignment,
                                    void **block)
{
    ledger *books = self->context;
    if (size > 4096 || posix_memalign(block, alignment, size))
        return visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "over budget");
    books->live++;
    books->last_size = size;
    return VISUM_OK;
}

static visum_status ledger_release(const visum_allocator *self, void *block)
{
    ((ledger *)self->context)->live--;
    free(block);
    return VISUM_OK;
}

static void a_callers_allocator_serves_images_and_arenas(void **state)
{
    (void)state;
    ledger books = {0};
    visum_allocator own = {.size = sizeof own,
                           .memory = VISUM_MEMORY_DEVICE,
                           .device = 3,
                           .context = &books,
                           .allocate = ledger_allocate,
                           .release = ledger_release};
    visum_image image = visum_image_wrap(NULL, VISUM_U8, 130, 2, 1, 0), untouched = {0};
    visum_arena *arena = NULL;
    assert_ok(visum_image_alloc_like(&image, &own, &image));
    assert_true(image.memory == VISUM_MEMORY_DEVICE && image.device == 3);
    assert_true(image.row_stride == 256 && books.last_size == 512);
    assert_ok(visum_arena_create(&arena, &own, 1000));
    assert_int_equal(visum_arena_allocator(arena)->device, 3);
    assert_int_equal(books.live, 2);
    visum_arena_destroy(arena);
    assert_ok(visum_image_free(&image));
    assert_int_equal(books.live, 0);

    assert_refused(visum_image_alloc(&untouched, &own, VISUM_U8, 100, 100, 1, 1),
                   VISUM_ERROR_OUT_OF_MEMORY, "over budget");
    own.release = NULL;
    assert_refused(visum_image_alloc(&untouched, &own, VISUM_U8, 1, 1, 1, 1), VISUM_ERROR_ARGUMENT,
                   "both functions");
    assert_int_equal(untouched.width, 0);
}

static void the_pageable_allocator_aligns_and_refuses(void **state)
{
    (void)state;
    const visum_allocator *pageable = NULL;
    void *block = NULL;
    assert_ok(visum_native_allocator(&pageable, VISUM_MEMORY_PAGEABLE, 0));
    for (size_t alignment = 1; alignment <= 512; alignment *= 2) {
        assert_ok(pageable->allocate(pageable, 3, alignment, &block));
        assert_int_equal((uintptr_t)block % alignment, 0);
        assert_ok(pageable->release(pageable, block));
    }
    assert_refused(pageable->allocate(pageable, 3, 24, &block), VISUM_ERROR_ARGUMENT, "is 24");
    assert_refused(pageable->allocate(pageable, 0, 8, &block), VISUM_ERROR_ARGUMENT, "size is 0");
    assert_refused(visum_native_allocator(&pageable, 7, 0), VISUM_ERROR_ARGUMENT, "memory is 7");
    visum_image image;
    assert_refused(visum_image_alloc(&image, NULL, VISUM_U8, 1 << 24, 1 << 24, 1, 1),
                   VISUM_ERROR_OUT_OF_MEMORY, "281474976710656 bytes");
    assert_refused(visum_image_alloc(&image, NULL, VISUM_U16, 1 << 24, 1 << 24, 1, 1),
                   VISUM_ERROR_LIMIT, "2^48");
}

static void the_arena_is_a_stack(void **state)
{
    (void)state;
    visum_arena *arena = NULL;
    void *first = NULL, *second = NULL, *third = NULL;
    assert_ok(visum_arena_wrap(&arena, bytes + 1, 100, VISUM_MEMORY_PAGEABLE, 0));
    const visum_allocator *stack = visum_arena_allocator(arena);
    assert_ok(stack->allocate(stack, 10, 1, &first));
    assert_ok(stack->allocate(stack, 37, 64, &second));
    assert_true(first == bytes + 1 && second == bytes + 64);
    assert_refused(stack->allocate(stack, 1, 1, &third), VISUM_ERROR_OUT_OF_MEMORY,
                   "0 left of 100");
    assert_refused(stack->release(stack, first), VISUM_ERROR_ARGUMENT, "out of order");
    assert_ok(stack->release(stack, second));
    assert_refused(stack->allocate(stack, SIZE_MAX, 8, &third), VISUM_ERROR_OUT_OF_MEMORY, "fit");
    assert_ok(stack->allocate(stack, 1, 1, &third));
    assert_ptr_equal(third, bytes + 11);
    assert_ok(stack->release(stack, third));
    assert_ok(stack->release(stack, first));
    assert_refused(stack->release(stack, first), VISUM_ERROR_ARGUMENT, "no piece is in use");
    assert_int_equal(visum_arena_peak(arena), 100);
    visum_arena_destroy(arena);
    visum_arena_destroy(NULL);
}

static void an_arena_holds_many_images(void **state)
{
    (void)state;
    enum { IMAGES = 300 };
    static visum_image images[IMAGES];
    visum_arena *arena = NULL;
    assert_ok(visum_arena_create(&arena, NULL, (size_t)IMAGES * 128));
    for (int i = 0; i < IMAGES; i++)
        assert_ok(
            visum_image_alloc(&images[i], visum_arena_allocator(arena), VISUM_U8, 3, 2, 1, 1));
    assert_refused(visum_image_free(&images[0]), VISUM_ERROR_ARGUMENT, "out of order");
    assert_non_null(images[0].data);
    for (int i = IMAGES - 1; i >= 0; i--)
        assert_ok(visum_image_free(&images[i]));
    visum_arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_have_sizes_and_names),
        cmocka_unit_test(wrapping_gives_interleaved_strides),
        cmocka_unit_test(bad_views_are_refused_by_name),
        cmocka_unit_test(crops_and_slices_point_into_their_parent),
        cmocka_unit_test(overlap_agrees_with_brute_force),
        cmocka_unit_test(crops_overlap_only_where_their_rectangles_do),
        cmocka_unit_test(borders_follow_their_pictures),
        cmocka_unit_test(a_callers_allocator_serves_images_and_arenas),
        cmocka_unit_test(the_pageable_allocator_aligns_and_refuses),
        cmocka_unit_test(the_arena_is_a_stack),
        cmocka_unit_test(an_arena_holds_many_images),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
