#include "src/backend/emulator/fiber.h"

#include "problems/error.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* These exist only if the program has AddressSanitizer, which must be told of each switch of
 * stacks. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

/* Below each stack lies a gap that faults, as wide as any processor's page. */
enum { STACK_BYTES = 448 << 10, GAP_BYTES = 64 << 10, SLOT_BYTES = STACK_BYTES + GAP_BYTES };

#ifdef __x86_64__

/* This switch is ten times as fast as ucontext's, which makes a system call each time. */
typedef void *context; /* the stack pointer, under the registers that calls preserve */

void tp_fiber_switch(context *from, const context *to);
__asm__(".pushsection .text\n"
        ".globl tp_fiber_switch\n"
        ".hidden tp_fiber_switch\n"
        ".type tp_fiber_switch, @function\n"
        "tp_fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size tp_fiber_switch, . - tp_fiber_switch\n"
        ".popsection");

static void make_context(context *made, char *stack, void (*start)(void)) {
    void (*const frame[8])(void) = {[6] = start}; /* six registers, then start and its caller */
    *made = memcpy(stack + STACK_BYTES - sizeof frame, frame, sizeof frame);
}

#else

#include <ucontext.h>
typedef ucontext_t context;

static void tp_fiber_switch(context *from, const context *to) {
    swapcontext(from, to);
}

static void make_context(context *made, char *stack, void (*start)(void)) {
    getcontext(made);
    made->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(made, start, 0);
}

#endif

typedef struct fiber {
    context saved;
    char *stack;
    void (*body)(void); /* NULL once it has returned */
} fiber;

struct tp_fibers {
    int count;
    char *memory;
    fiber *running;
    context home;
    const void *home_stack;
    size_t home_stack_bytes;
    fiber fiber[];
};

static _Thread_local tp_fibers *active;

static void arrive(void *fake_stack) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &active->home_stack, &active->home_stack_bytes);
}

static void leave(void **fake_stack) {
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(fake_stack, active->home_stack, active->home_stack_bytes);
    tp_fiber_switch(&active->running->saved, &active->home);
}

static void start(void) {
    arrive(NULL);
    active->running->body();
    active->running->body = NULL;
    leave(NULL);
}

void tp_fiber_yield(void) {
    void *fake_stack = NULL;
    leave(&fake_stack);
    arrive(fake_stack);
}

void tp_fiber_resume(tp_fibers *fibers, int number) {
    active = fibers;
    fibers->running = &fibers->fiber[number];
    void *fake_stack = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, fibers->running->stack, STACK_BYTES);
    tp_fiber_switch(&fibers->home, &fibers->running->saved);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

/* Frames that never returned still have their red zones. */
static void forget_frames(const fiber *abandoned) {
    if (abandoned->body && __asan_unpoison_memory_region)
        __asan_unpoison_memory_region(abandoned->stack, STACK_BYTES);
}

void tp_fiber_reset(tp_fibers *fibers, int number, void (*body)(void)) {
    fiber *chosen = &fibers->fiber[number];
    forget_frames(chosen);
    chosen->body = body;
    make_context(&chosen->saved, chosen->stack, start);
}

tilepool_status tp_fibers_create(int count, tp_fibers **fibers) {
    tp_fibers *made = calloc(1, sizeof *made + count * sizeof(fiber));
    if (!made)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    made->count = count;
    made->memory = mmap(NULL, (size_t)count * SLOT_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool mapped = made->memory != MAP_FAILED;
    for (int i = 0; i < count && mapped; i++) {
        made->fiber[i].stack = made->memory + (size_t)i * SLOT_BYTES + GAP_BYTES;
        mapped = mprotect(made->fiber[i].stack, STACK_BYTES, PROT_READ | PROT_WRITE) == 0;
    }
    if (!mapped) {
        tp_fibers_destroy(made);
        return tp_fail(TILEPOOL_NO_MEMORY, "cannot map %d stacks for the emulator", count);
    }
    *fibers = made;
    return TILEPOOL_OK;
}

void tp_fibers_destroy(tp_fibers *fibers) {
    if (!fibers)
        return;
    for (int i = 0; i < fibers->count; i++)
        forget_frames(&fibers->fiber[i]);
    if (fibers->memory != MAP_FAILED)
        munmap(fibers->memory, (size_t)fibers->count * SLOT_BYTES);
    free(fibers);
}
