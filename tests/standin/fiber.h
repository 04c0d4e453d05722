/* Fibers. swapcontext() makes a system call at each switch, and a launch switches millions of
 * times. */
#ifndef VISUM_STANDIN_FIBER_H
#define VISUM_STANDIN_FIBER_H

#include <stddef.h>

/* All zeros stands for the thread that first switches away. */
typedef struct fiber {
    void *stack_pointer;
    void (*body)(void);
    const void *stack;
    size_t stack_size;
} fiber;

/* `body` never returns, and a fiber is never freed. */
void fiber_create(fiber *made, void (*body)(void));

/* One thread at a time may use fibers. */
void fiber_switch(fiber *from, fiber *to);

#endif
