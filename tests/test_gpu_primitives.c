/* The primitives of cuda/device.h against scalar code. On a real GPU this checks their PTX, and on
 * the stand-in that it means the same. */
#include <stdlib.h>

#include "core/half.h"
#include "probe/launch.h"
#include "support/random.h"
#include "support/unit.h"

static probe_memory memory;

static uint32_t byte_of(uint64_t bytes, uint32_t index)
{
    return bytes >> 8 * index & 255;
}

static void check_packed_bytes(const probe_thread *self)
{
    const uint64_t both = (uint64_t)self->b << 32 | self->a;
    uint32_t dot = self->c;
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t a = byte_of(self->a, i), b = byte_of(self->b, i), digit = self->c >> 4 * i;
        const uint32_t picked = byte_of(both, digit & 7);
        dot += a * b;
        assert_int_equal(byte_of(self->difference, i), abs((int)a - (int)b));
        assert_int_equal(byte_of(self->permuted, i), digit & 8 ? picked / 128 * 255 : picked);
    }
    assert_int_equal(self->dot, dot);
    assert_int_equal(self->funnelled, (uint32_t)(both >> self->c % 32));
    assert_int_equal(self->product, (int64_t)(int32_t)self->a * (int32_t)self->b);

    assert_int_equal(self->halves & 0xffff,
                     round_to_f16(visum_float_from_bits(self->a & 0xbfffffff)));
    assert_int_equal(self->halves >> 16, round_to_f16((float)(self->b >> 15)));

    uint8_t expected[16] = {0};
    const uint32_t offset = self->b % PROBE_ROW_BYTES;
    memcpy(expected, memory.row + self->a % 16 + offset,
           (size_t)visum_min(16, PROBE_ROW_BYTES - offset));
    assert_memory_equal(self->loaded, expected, sizeof expected);
}

static void check_dots(const probe_thread *self)
{
    int64_t mixed = self->c, pairs[] = {self->c, self->c, self->c};
    for (uint32_t i = 0; i < 4; i++)
        mixed += (int64_t)byte_of(self->a, i) * (int8_t)byte_of(self->b, i);
    for (uint32_t i = 0; i < 2; i++) {
        const int64_t half = self->a >> 16 * i & 0xffff,
                      byte = byte_of(self->b, self->c % 2 * 2 + i);
        pairs[0] += half * byte;
        pairs[1] += (int16_t)half * byte;
        pairs[2] += (int64_t)(int16_t)half * (int8_t)byte;
    }
    assert_int_equal(self->mixed_dot, (uint32_t)mixed);
    for (int i = 0; i < 3; i++)
        assert_int_equal(self->pair_dots[i], (uint32_t)pairs[i]);
    const int32_t values[] = {(int32_t)self->a >> 22, (int32_t)self->b >> 22,
                              (int32_t)self->c >> 22, (int32_t)self->a};
    for (int i = 0; i < 4; i++)
        assert_int_equal(self->saturated >> 8 * i & 255, visum_clamp32(values[i], 0, 255));
    assert_int_equal(self->rounded, visum_narrow_unsigned(probe_float(self->a, self->b), 255));
    assert_int_equal(self->replaced, (self->a | self->b) + self->c);
}

static void check_exchanges(int index)
{
    const int thread = index % PROBE_THREADS;
    const probe_thread *self = &memory.threads[index], *warp = self - index % 32;
    const probe_thread *partner = &warp[(thread + thread / 32) % 32];
    uint32_t ballot = 0, sum32 = 0;
    uint64_t sum64 = 0, largest = 0;
    for (int lane = 0; lane < 32; lane++) {
        ballot |= (uint32_t)(warp[lane].a < warp[lane].b) << lane;
        sum32 += warp[lane].a;
        sum64 += (uint64_t)warp[lane].a * warp[lane].b;
        const uint64_t word = (uint64_t)(warp[lane].a & 0x80000003) << 32 | warp[lane].b;
        largest = word > largest ? word : largest;
    }
    check_dots(self);
    assert_int_equal(self->neighbour, self[PROBE_THREADS - 1 - 2 * thread].a);
    assert_int_equal(self->shuffled, warp[self->b % 32].a);
    assert_int_equal(self->shuffled64, (uint64_t)partner->b << 32 | partner->c);
    assert_int_equal(self->ballot, ballot);
    assert_int_equal(self->sum32, sum32);
    assert_int_equal(self->sum64, sum64);
    assert_int_equal(self->largest, largest);
}

static void every_primitive_gives_what_scalar_code_does(void **state)
{
    random_state random = {7};
    for (int round = 0; round < 10; round++) {
        for (size_t i = 0; i < sizeof memory; i++)
            ((uint8_t *)&memory)[i] = (uint8_t)random_bits(&random);
        memory.total = memory.tickets = 0;
        assert_ok(run_probe(*state, "probe_primitives", probe_grid(), OFFENCE_NONE, &memory));

        bool taken[VISUM_COUNT(memory.threads)] = {false};
        uint64_t total = 0;
        for (int i = 0; i < VISUM_COUNT(memory.threads); i++) {
            const probe_thread *self = &memory.threads[i];
            check_packed_bytes(self);
            check_exchanges(i);
            assert_true(self->ticket < VISUM_COUNT(taken) && !taken[self->ticket]);
            taken[self->ticket] = true;
            total += (uint64_t)self->a * PROBE_BLOCKS;
        }
        assert_int_equal(memory.total, total);
    }
}

static void a_kernel_may_have_all_the_shared_memory(void **state)
{
    const visum_stream *stream = *state;
    visum_grid grid = probe_grid();
    grid.shared_bytes = stream->device.context->gpu->shared_limit;
    assert_ok(run_probe(*state, "probe_primitives", grid, OFFENCE_NONE, &memory));
}

static void a_launch_that_is_refused_leaves_the_gpu_usable(void **state)
{
    const visum_stream *stream = *state;
    visum_grid grids[] = {probe_grid(), probe_grid(), probe_grid()};
    grids[0].shared_bytes = stream->device.context->gpu->shared_limit + 1;
    grids[1].threads = PROBE_THREADS + 32;
    grids[2].blocks = (int64_t)1 << 31;
    for (int i = 0; i < VISUM_COUNT(grids); i++)
        assert_refused(run_probe(*state, "probe_primitives", grids[i], OFFENCE_NONE, &memory),
                       i < 2 ? VISUM_ERROR_DRIVER : VISUM_ERROR_LIMIT,
                       i < 2 ? "cuLaunchKernel" : "2147483648 blocks");
    assert_refused(run_probe(*state, "no_such_kernel", probe_grid(), OFFENCE_NONE, &memory),
                   VISUM_ERROR_DRIVER, "cuModuleGetFunction");
    assert_ok(run_probe(*state, "probe_primitives", probe_grid(), OFFENCE_NONE, &memory));
}

int main(void)
{
    choose_devices(ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_primitive_gives_what_scalar_code_does),
        cmocka_unit_test(a_kernel_may_have_all_the_shared_memory),
        cmocka_unit_test(a_launch_that_is_refused_leaves_the_gpu_usable),
    };
    return run_on_each_device(tests);
}
