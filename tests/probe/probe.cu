#include "cuda/device.h"
#include "probe.h"

VISUM_KERNEL(probe_primitives, probe_args, PROBE_THREADS, 1)
{
    probe_thread *self = &args.memory->threads[visum_global_thread()];
    const uint32_t a = self->a, b = self->b, c = self->c;
    uint32_t *shared = (uint32_t *)visum_shared();
    shared[visum_thread()] = a;
    visum_barrier();
    self->neighbour = shared[visum_block_threads() - 1 - visum_thread()];

    self->shuffled = visum_shuffle(a, (int32_t)(b & 63));
    self->shuffled64 = visum_shuffle64((uint64_t)b << 32 | c, visum_lane() + visum_warp());
    self->ballot = visum_ballot(a < b);
    visum_warp_barrier();
    self->sum32 = visum_warp_sum32(a);
    self->sum64 = visum_warp_sum64((uint64_t)a * b);
    self->largest = visum_warp_max64((uint64_t)(a & 0x80000003) << 32 | b);
    self->dot = visum_dot4(a, b, c);
    self->mixed_dot = visum_dot4_mixed(a, b, c);
    self->pair_dots[0] = visum_dot2(a, b, c & 1, c);
    self->pair_dots[1] = visum_dot2_mixed(a, b, c & 1, c);
    self->pair_dots[2] = visum_dot2_signed(a, b, c & 1, c);
    self->rounded = visum_round_to_u8(probe_float(a, b));
    self->saturated =
        visum_pack_saturated((int32_t)a >> 22, (int32_t)b >> 22, (int32_t)c >> 22, (int32_t)a);
    visum_atomic_exchange32(&self->swapped, a);
    visum_atomic_or32(&self->swapped, b);
    self->replaced =
        visum_atomic_exchange32(&self->swapped, c) + visum_load_fresh32(&self->swapped);
    self->difference = visum_absdiff4(a, b);
    self->permuted = visum_permute(a, b, c & 0xffff);
    self->halves = visum_pack_f16(visum_float_from_bits(a & 0xbfffffff), (float)(b >> 15));
    self->funnelled = visum_funnel_right(a, b, c & 31);
    self->product = visum_wide_product((int32_t)a, (int32_t)b);

    visum_atomic_add64(&args.memory->total, (uint64_t)a * (uint32_t)visum_blocks());
    visum_fence();
    self->ticket = visum_atomic_add32(&args.memory->tickets, 1);
    const visum_words4 bytes =
        visum_load16_within(args.memory->row + a % 16, b % PROBE_ROW_BYTES, PROBE_ROW_BYTES);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        self->loaded[i] = bytes.word[i];
}

/* For the stand-in alone. */
VISUM_KERNEL(probe_offences, probe_args, PROBE_THREADS, 1)
{
    uint32_t *shared = (uint32_t *)visum_shared();
    const uint8_t *bytes = (const uint8_t *)args.memory;
    uint32_t *result = &args.memory->threads[visum_global_thread()].neighbour;
    const int32_t shift = args.offence == OFFENCE_PAST_SHARED     ? 1
                          : args.offence == OFFENCE_BEFORE_SHARED ? -1
                                                                  : 0;
    shared[visum_thread() + shift] = 1;
    if (args.offence != OFFENCE_NO_BARRIER)
        visum_barrier();
    *result = shared[PROBE_THREADS - 1 - visum_thread()];

    if (args.offence == OFFENCE_MISALIGNED_WORD)
        *result = *(const uint32_t *)(bytes + 2);
    if (args.offence == OFFENCE_MISALIGNED_WIDE_LOAD)
        *result = visum_load16(bytes + 8).word[0];
    if (args.offence == OFFENCE_WIDE_LOAD_FROM_SHARED)
        *result = visum_load16(shared).word[0];
    if (args.offence == OFFENCE_PAST_BLOCK)
        *(uint8_t *)(args.memory + 1) = 0;
    if (args.offence == OFFENCE_DIVERGENT_SHUFFLE && visum_lane() < 16)
        *result = visum_shuffle(1, 0);
}
