#include "src/backend/stack.h"

#include "src/backend/emulator/fiber.h"
#include "tile/args.h"
#include <pthread.h>
#include <stdbool.h>

/* This holds the largest array of any kernel, and as much again for spills and signal handlers. */
enum { KERNEL_STACK_BYTES = 2 * TP_MAX_ARRAY_BYTES };

typedef struct range_call {
    tp_range_work *work;
    void *user;
    int64_t begin, end;
} range_call;

static _Thread_local struct {
    uintptr_t lowest, usable; /* a frame in this range has enough stack below it */
    bool measured;
    range_call on_spare;
} thread;

static pthread_key_t spare_key;
static bool has_key;

static void free_spare(void *spare) {
    tp_fibers_destroy(spare);
}

__attribute__((constructor)) static void make_key(void) {
    has_key = pthread_key_create(&spare_key, free_spare) == 0;
}

/* A thread that outlives the library must not call into it. */
__attribute__((destructor)) static void delete_key(void) {
    if (has_key)
        pthread_key_delete(spare_key);
}

static void measure(void) {
    pthread_attr_t facts;
    void *bottom;
    size_t bytes;
    thread.measured = true;
    if (pthread_getattr_np(pthread_self(), &facts) != 0)
        return;
    if (pthread_attr_getstack(&facts, &bottom, &bytes) == 0 && bytes > KERNEL_STACK_BYTES) {
        thread.lowest = (uintptr_t)bottom + KERNEL_STACK_BYTES;
        thread.usable = bytes - KERNEL_STACK_BYTES;
    }
    pthread_attr_destroy(&facts);
}

static void call_on_spare(void) {
    const range_call call = thread.on_spare;
    call.work(call.user, call.begin, call.end);
}

static bool use_spare(range_call call) {
    tp_fibers *spare = has_key ? pthread_getspecific(spare_key) : NULL;
    bool kept = spare;
    if (!spare) {
        if (tp_fibers_create(1, &spare) != TILEPOOL_OK)
            return false;
        kept = has_key && pthread_setspecific(spare_key, spare) == 0;
    }
    thread.on_spare = call;
    tp_fiber_reset(spare, 0, call_on_spare);
    tp_fiber_resume(spare, 0);
    if (!kept)
        tp_fibers_destroy(spare);
    return true;
}

static bool has_enough_stack(void) {
    return (uintptr_t)__builtin_frame_address(0) - thread.lowest < thread.usable;
}

/* It is not inlined, so that the usual call saves no registers for it. */
__attribute__((noinline)) static bool find_stack(tp_range_work *work, void *user, int64_t begin,
                                                 int64_t end) {
    if (!thread.measured)
        measure();
    if (!has_enough_stack())
        return use_spare((range_call){work, user, begin, end});
    work(user, begin, end);
    return true;
}

bool tp_with_stack(tp_range_work *work, void *user, int64_t begin, int64_t end) {
    if (!has_enough_stack())
        return find_stack(work, user, begin, end);
    work(user, begin, end);
    return true;
}
