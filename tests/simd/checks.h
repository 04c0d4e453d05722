/* Holds the primitives of simd/simd.h against scalar code. It is built for each instruction set. */
#ifndef VISUM_TESTS_SIMD_CHECKS_H
#define VISUM_TESTS_SIMD_CHECKS_H

#include "simd/dispatch.h"

/* Returns how many lanes were wrong, and prints the first few. */
VISUM_SIMD_DECLARE(int, check_primitives, (void))

#endif
