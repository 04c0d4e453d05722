/* Writing PTX. Only numbers and our own words go into it, never a user's text. */
#ifndef VISUM_OPS_PTX_H
#define VISUM_OPS_PTX_H

#include <stdio.h>

#include "ops/arith/builder.h"

/* A register's name. Those of 32 bits are %rN, those of 64 %dN, and predicates %pN. */
typedef struct reg {
    char name[16];
} reg;

typedef struct writer {
    char *text; /* NULL once there has been no memory for it */
    size_t length, capacity;
    const program *code;
    int registers;
    reg *values; /* by node, for the pixel in hand */
} writer;

void visum_ptx_line(writer *w, const char *format, ...) VISUM_PRINTF(2, 3);

/* Writes "INSTRUCTION NEW, OPERANDS;" and gives the new register, of kind r, d or p. */
reg visum_ptx_op(writer *w, char kind, const char *instruction, const char *format, ...)
    VISUM_PRINTF(4, 5);

/* Any node but a load, from the registers of its operands. `x` and `y` have 64 bits. */
reg visum_ptx_node(writer *w, const node *of, reg x, reg y);

/* An integer node's register, made safe as an operand of min or max. */
reg visum_ptx_comparable(writer *w, value x);

/* An integer in a register of that width. */
reg visum_ptx_resize(writer *w, reg from, bool wide);

/* Of two 64-bit numbers. */
reg visum_ptx_combine(writer *w, const fold *how, reg a, reg b);

static inline bool is_wide(const node *of)
{
    return of->kind == DOUBLE || (of->kind == WHOLE && !node_within(of, INT32_MIN, INT32_MAX));
}

#endif
