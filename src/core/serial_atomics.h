/* The atomics of cuda/primitives.h, for running a kernel's steps on one thread of the host. */
#ifndef VISUM_CORE_SERIAL_ATOMICS_H
#define VISUM_CORE_SERIAL_ATOMICS_H

#include "core/portable.h"

VISUM_INLINE uint32_t visum_atomic_add32(uint32_t *address, uint32_t value)
{
    return (*address += value) - value;
}

VISUM_INLINE uint64_t visum_atomic_add64(uint64_t *address, uint64_t value)
{
    return (*address += value) - value;
}

VISUM_INLINE void visum_atomic_or32(uint32_t *address, uint32_t value)
{
    *address |= value;
}

VISUM_INLINE uint32_t visum_atomic_exchange32(uint32_t *address, uint32_t value)
{
    const uint32_t old = *address;
    *address = value;
    return old;
}

VISUM_INLINE uint32_t visum_load_fresh32(const uint32_t *address)
{
    return *address;
}

VISUM_INLINE uint32_t visum_atomic_replace32(uint32_t *address, uint32_t expected, uint32_t value)
{
    const uint32_t old = *address;
    *address = old == expected ? value : old;
    return old;
}

VISUM_INLINE void visum_atomic_max64(uint64_t *address, uint64_t value)
{
    *address = value > *address ? value : *address;
}

#endif
