#include "standin/fiber.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "standin/kernel.h"
#include "support/poison.h"

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };

/* Saves the registers that a callee must keep on this stack, and restores them from the other. */
__attribute__((visibility("hidden"))) void fiber_swap_stacks(void **save, void *resume);

#ifdef __x86_64__
enum { FRAME_WORDS = 8, RETURN_WORD = 6 };
__asm__(".pushsection .text\n.globl fiber_swap_stacks\n.hidden fiber_swap_stacks\n"
        "fiber_swap_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n.popsection");
#else
enum { FRAME_WORDS = 20, RETURN_WORD = 1 };
__asm__(".pushsection .text\n.balign 4\n.globl fiber_swap_stacks\n.hidden fiber_swap_stacks\n"
        "fiber_swap_stacks:\n"
        "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"
        "stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp d8, d9, [sp, 96]\n"
        "ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "ldp x29, x30, [sp], 160\n"
        "ret\n.popsection");
#endif

static fiber *previous, *current;

/* This is also how the bounds of a thread's own stack become known. */
static void finish_switch(void *fake_stack)
{
#if VISUM_TESTS_ASAN
    __sanitizer_finish_switch_fiber(fake_stack, &previous->stack, &previous->stack_size);
#else
    (void)fake_stack;
#endif
}

static void start(void)
{
    finish_switch(NULL);
    current->body();
}

void fiber_create(fiber *made, void (*body)(void))
{
    uint8_t *guard =
        mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
        standin_fault("no memory for a thread's stack");

    /* Staggered, or the tops of all stacks would compete for the same few cache lines. */
    static size_t count;
    void **frame = (void **)(guard + GUARD_BYTES + STACK_BYTES - count++ % 64 * 448) - FRAME_WORDS;
    void (*const entry)(void) = start;
    memcpy(&frame[RETURN_WORD], &entry, sizeof entry);
    *made = (fiber){frame, body, guard + GUARD_BYTES, STACK_BYTES};
}

void fiber_switch(fiber *from, fiber *to)
{
    void *fake_stack = NULL;
    previous = from;
    current = to;
#if VISUM_TESTS_ASAN
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
#endif
    fiber_swap_stacks(&from->stack_pointer, to->stack_pointer);
    finish_switch(fake_stack);
}
