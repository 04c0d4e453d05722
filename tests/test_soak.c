/* Memory is flat over a million calls of varying size. */
#include <malloc.h>

#include "core/call.h"
#include "support/poison.h"
#include "support/random.h"
#include "support/unit.h"

enum { SIDE = 48, KINDS = 8 };

typedef struct images {
    visum_image src, dst, numbers;
} images;

/* The stand-in and the sanitizers are too slow for a million, and one instruction set is enough. */
static bool is_long_run(const visum_stream *stream)
{
    return !VISUM_TESTS_ASAN &&
           (visum_stream_gpu(stream) >= 0 ? !standin()
                                          : stream->device.level == visum_cpu_supported_level());
}

/* On the CPU, more expressions than their cache holds. The stand-in cannot run them. */
static visum_status evaluate(visum_stream *stream, const images *views, random_state *random)
{
    const bool is_gpu = visum_stream_gpu(stream) >= 0;
    const visum_image *result = &views->dst;
    char text[32];
    snprintf(text, sizeof text, "a + %d",
             (int)random_between(random, 1, is_long_run(stream) && !is_gpu ? 700 : 4));
    if (is_gpu && standin())
        return VISUM_OK;
    return visum_evaluate(stream, text, &(visum_binding){"a", &views->src}, 1, NULL, &result, 1,
                          NULL);
}

static visum_status allocate_and_free(visum_stream *stream, const visum_image *model)
{
    visum_image image;
    VISUM_TRY(visum_image_alloc_like(&image, visum_stream_ordered_allocator(stream), model));
    VISUM_TRY(visum_copy(stream, model, &image));
    return visum_image_free(&image);
}

static visum_status call_something(visum_stream *stream, const images *whole, random_state *random)
{
    const int64_t width = random_between(random, 1, SIDE), height = random_between(random, 1, SIDE);
    images views = *whole;
    VISUM_TRY(visum_image_crop(&views.src, &whole->src, 0, 0, width, height));
    VISUM_TRY(visum_image_crop(&views.dst, &whole->dst, 0, 0, width, height));
    switch (random_between(random, 1, KINDS)) {
    case 1: return visum_count_nonzero(stream, &views.src, NULL, &views.numbers);
    case 2: return visum_box_blur(stream, &views.src, &views.dst, NULL);
    case 3: return visum_resize(stream, &whole->src, &views.dst, NULL);
    case 4: return visum_canny(stream, &views.src, &views.dst, NULL);
    case 5: return visum_equalize_hist(stream, &views.src, &views.dst);
    case 6: return evaluate(stream, &views, random);
    case 7: return allocate_and_free(stream, &views.src);
    default: return visum_flip(stream, &views.src, &views.dst, NULL);
    }
}

static int64_t host_bytes_in_use(void)
{
    const struct mallinfo2 info = mallinfo2();
    return (int64_t)(info.uordblks + info.hblkhd);
}

/* A real GPU's free memory depends on other programs, so the driver's pool is asked instead. */
static int64_t device_bytes_in_use(visum_stream *stream)
{
    enum { POOL_RESERVED_BYTES = 5 };
    if (visum_stream_gpu(stream) < 0 || standin())
        return visum_stream_gpu(stream) < 0 ? 0 : standin()->live.bytes;
    cu_result (*get_attribute)(void *, int, void *);
    int64_t bytes = 0;
    find_driver_function(&get_attribute, "cuMemPoolGetAttribute");
    if (stream->device.context->pool)
        assert_int_equal(get_attribute(stream->device.context->pool, POOL_RESERVED_BYTES, &bytes),
                         0);
    return bytes;
}

static void memory_is_flat(void **state)
{
    visum_stream *stream = *state;
    const int64_t calls = is_long_run(stream) ? 1000000 : 2000;
    const visum_allocator *allocator = visum_stream_allocator(stream);
    images whole;
    must(visum_image_alloc(&whole.src, allocator, VISUM_U8, SIDE, SIDE, 1, 1));
    must(visum_image_alloc_like(&whole.dst, allocator, &whole.src));
    must(visum_image_alloc(&whole.numbers, allocator, VISUM_S64, 1, 1, 1, 1));
    must(visum_fill(stream, &whole.src, &(double){7}, 1));

    random_state random = {1};
    int64_t host[2], device[2];
    for (int part = 0; part < 2; part++) {
        for (int64_t i = 0; i < (part ? calls : calls / 10); i++)
            must(call_something(stream, &whole, &random));
        must(visum_stream_synchronize(stream));
        host[part] = host_bytes_in_use();
        device[part] = device_bytes_in_use(stream);
    }
    print_message("%lld calls: the host grew by %lld bytes, and the device by %lld\n",
                  (long long)calls, (long long)(host[1] - host[0]),
                  (long long)(device[1] - device[0]));
    assert_true(host[1] - host[0] < 1 << 20);
    assert_true(device[1] - device[0] < 1 << 16);
    visum_image_free(&whole.src);
    visum_image_free(&whole.dst);
    visum_image_free(&whole.numbers);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_is_flat)};
    return run_on_each_device(tests);
}
