/* Lanes take turns, each running until it ends or must wait for others. One that waits needs a
 * stack of its own, which is a fiber. Most kernels never wait, so unless the key says that the
 * kernel synchronises, lanes run on the caller's stack. If one of them then votes, it stays there,
 * and runs the rest of its wave on fibers from within that call. */
#include "src/backend/emulator/block.h"

#include "problems/error.h"
#include "src/backend/emulator/fiber.h"
#include "src/backend/emulator/traffic.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum lane_state { UNSTARTED, READY, AT_VOTE, AT_SHUFFLE, AT_BARRIER, ENDED } lane_state;

typedef struct lane {
    lane_state state;
    int line;     /* of its barrier */
    int distance; /* of its shuffle */
    int vote;     /* the number of its vote */
    unsigned brought;
    uint64_t taken;
    int64_t passes[TP_MAX_MARKS];
} lane;

enum { WIDEST_ACCESS = 16 };

struct tp_block_runner {
    const tp_chip *chip;
    void (*entry)(const tp_args *args);
    tp_emu_controls *controls;
    bool synchronises;
    tp_fibers *fibers;   /* NULL until a lane needs one */
    lane *without_fiber; /* the lane that is on the caller's stack, if one is */
    tp_trace trace;

    /* This is as large as the chip's whole shared memory. A kernel gets the end of it, so that a
     * sanitizer sees an overrun. */
    char *shared;
    bool poisoned;

    const tp_args *args;
    int64_t block;
    int threads, thread;
    bool descending;
    tilepool_status status;
    lane lane[];
};

static _Thread_local tp_block_runner *running;

/* Keeps the first fault. The thread carries on, harmlessly, until it next yields. */
#define FAULT(...)                                                                                 \
    (running->status = running->status ? running->status : tp_fail(TILEPOOL_FAILED, __VA_ARGS__))

/* ---- What the kernel calls ---- */

static long long link_block(void) {
    return running->block;
}

static int link_thread(void) {
    return running->thread;
}

static void *link_shared(int bytes) {
    const int limit = running->chip->shared_bytes;
    if (bytes > limit) {
        FAULT("the kernel has %d bytes of shared memory, and the chip %d", bytes, limit);
        if (&running->lane[running->thread] != running->without_fiber)
            tp_fiber_yield(); /* for good */
    }
    char *start = running->shared + (bytes > limit ? 0 : (limit - bytes) & -WIDEST_ACCESS);
    if (!running->poisoned)
        memset(start, ~running->controls->poison, running->shared + limit - start);
    running->poisoned = true;
    return start;
}

static void wait_at(lane_state state) {
    if (!running->synchronises) {
        FAULT("the kernel synchronises, but its key says that it does not");
        return;
    }
    running->lane[running->thread].state = state;
    tp_fiber_yield();
}

static void link_barrier(int line) {
    running->lane[running->thread].line = line;
    wait_at(AT_BARRIER);
}

static unsigned link_shuffle(unsigned value, int distance) {
    lane *own = &running->lane[running->thread];
    own->brought = value;
    own->distance = distance;
    wait_at(AT_SHUFFLE);
    return (unsigned)own->taken;
}

static void run_wave(int first);

static unsigned long long link_vote(int condition, int number) {
    const int thread = running->thread, place = thread % running->chip->wave_width;
    lane *own = &running->lane[thread];
    own->state = AT_VOTE;
    own->vote = number;
    own->brought = condition;
    own->taken = (uint64_t)condition << place; /* for a lane that carries on after a fault */
    if (own == running->without_fiber) {
        run_wave(thread - place);
        running->thread = thread;
    } else {
        tp_fiber_yield();
    }
    return own->taken;
}

static void link_access(const void *address, int bytes, int is_store) {
    if (running->chip->vendor == TP_VENDOR_NVIDIA) {
        const int natural = (bytes | WIDEST_ACCESS) & -(bytes | WIDEST_ACCESS);
        if ((uintptr_t)address % natural != 0)
            FAULT("thread %d %s %d bytes at the misaligned address %p", running->thread,
                  is_store ? "stores" : "loads", bytes, address);
    }
    if (running->controls->line_bytes && running->status == TILEPOOL_OK)
        running->status = tp_trace_add(&running->trace, __builtin_return_address(0),
                                       running->thread, address, bytes, is_store);
}

static void link_mark(const char *name) {
    for (int i = 0; i < TP_MAX_MARKS && running->controls->line_bytes; i++) {
        tp_mark_count *mark = &running->controls->mark[i];
        if (!mark->name[0] || strcmp(mark->name, name) == 0) {
            snprintf(mark->name, sizeof mark->name, "%s", name);
            running->lane[running->thread].passes[i]++;
            return;
        }
    }
}

const tp_emulator tp_block_link = {link_block,   link_thread, link_shared, link_barrier,
                                   link_shuffle, link_vote,   link_access, link_mark};

/* ---- Taking turns ---- */

static void run_thread(void) {
    running->entry(running->args);
    running->lane[running->thread].state = ENDED;
}

static int in_order(int turn, int count) {
    return running->descending ? count - 1 - turn : turn;
}

/* Completes a vote, if lanes wait at one. Lanes that have ended, or are in another branch, take no
 * part. The vote that is first in the text goes first, so that lanes inside a branch or a loop
 * catch up with those that wait after it, as on a GPU. */
static bool count_votes(int first, int width) {
    lane *wave = &running->lane[first];
    int earliest = INT_MAX;
    for (int i = 0; i < width; i++)
        if (wave[i].state == AT_VOTE && wave[i].vote < earliest)
            earliest = wave[i].vote;
    if (earliest == INT_MAX)
        return false;
    uint64_t ballot = 0;
    for (int i = 0; i < width; i++)
        if (wave[i].state == AT_VOTE && wave[i].vote == earliest)
            ballot |= (uint64_t)wave[i].brought << i;
    for (int i = 0; i < width; i++) {
        if (wave[i].state == AT_VOTE && wave[i].vote == earliest) {
            wave[i].taken = ballot;
            wave[i].state = READY;
        }
    }
    return true;
}

/* Completes the shuffle that the wave's lanes wait at. Returns false if no lane waits. */
static bool exchange(int first, int width) {
    lane *wave = &running->lane[first];
    int shuffling = 0, waiting = 0;
    for (int i = 0; i < width; i++) {
        waiting += wave[i].state == AT_BARRIER;
        if (wave[i].state != AT_SHUFFLE)
            continue;
        shuffling++;
        const int other = i ^ wave[i].distance;
        if (other < 0 || other >= width || wave[other].state != AT_SHUFFLE ||
            wave[other].distance != wave[i].distance)
            FAULT("thread %d shuffles with lane %d, which takes no part", first + i, other);
        else
            wave[i].taken = wave[other].brought;
    }
    if (shuffling && waiting)
        FAULT("the wave of thread %d is split between a shuffle and a barrier", first);
    for (int i = 0; i < width; i++)
        if (wave[i].state == AT_SHUFFLE)
            wave[i].state = READY;
    return shuffling > 0;
}

/* Without barriers a wave ends before the next begins, so they all use the same fibers. */
static int fiber_count(void) {
    return running->synchronises ? running->threads : running->chip->wave_width;
}

static void take_turn(lane *own) {
    const bool starts = own->state == UNSTARTED;
    own->state = READY;
    if (starts && !running->synchronises && !running->without_fiber) {
        running->without_fiber = own;
        run_thread();
        running->without_fiber = NULL;
        return;
    }
    if (!running->fibers)
        running->status = tp_fibers_create(fiber_count(), &running->fibers);
    if (!running->fibers)
        return;
    const int fiber = running->thread % fiber_count();
    if (starts)
        tp_fiber_reset(running->fibers, fiber, run_thread);
    tp_fiber_resume(running->fibers, fiber);
}

/* Runs a wave until each lane has ended or waits at a barrier. When the lane without a fiber calls
 * it, it runs only until that lane may go on. */
static void run_wave(int first) {
    const int rest = running->threads - first;
    const int width = rest < running->chip->wave_width ? rest : running->chip->wave_width;
    do {
        for (int turn = 0; turn < width && running->status == TILEPOOL_OK; turn++) {
            running->thread = first + in_order(turn, width);
            lane *own = &running->lane[running->thread];
            if (own->state != UNSTARTED && own->state != READY)
                continue;
            if (own == running->without_fiber)
                return;
            take_turn(own);
        }
    } while (running->status == TILEPOOL_OK &&
             (count_votes(first, width) || exchange(first, width)));
}

/* Lets the threads pass their barrier. Returns false if all have ended. */
static bool pass_barrier(void) {
    int waiter = 0;
    while (waiter < running->threads && running->lane[waiter].state != AT_BARRIER)
        waiter++;
    if (waiter == running->threads)
        return false;
    const int line = running->lane[waiter].line;
    for (int i = 0; i < running->threads; i++) {
        if (running->lane[i].state != AT_BARRIER || running->lane[i].line != line)
            FAULT("thread %d does not reach the barrier at line %d, where thread %d waits", i, line,
                  waiter);
        running->lane[i].state = READY;
    }
    return true;
}

static void count_marks(tp_block_runner *runner) {
    for (int mark = 0; mark < TP_MAX_MARKS; mark++) {
        int64_t most = 0; /* in the wave so far */
        for (int i = 0; i < runner->threads; i++) {
            int64_t *passes = &runner->lane[i].passes[mark];
            most = i % runner->chip->wave_width == 0 ? 0 : most;
            if (*passes > most) {
                runner->controls->mark[mark].wave_passes += *passes - most;
                most = *passes;
            }
            *passes = 0;
        }
    }
}

tilepool_status tp_block_run(tp_block_runner *runner, const tp_args *args, int64_t block) {
    tp_emu_controls *controls = runner->controls;
    running = runner;
    runner->args = args;
    runner->block = block;
    runner->poisoned = false;
    runner->descending = controls->order == TP_WAVES_DESCENDING ||
                         (controls->order == TP_WAVES_ALTERNATE && block % 2 == 1);
    for (int i = 0; i < runner->threads; i++)
        runner->lane[i].state = UNSTARTED;
    const int width = runner->chip->wave_width, waves = (runner->threads + width - 1) / width;
    do {
        for (int turn = 0; turn < waves; turn++)
            run_wave(in_order(turn, waves) * width);
    } while (runner->status == TILEPOOL_OK && pass_barrier());
    if (controls->line_bytes) {
        tp_trace_count(&runner->trace, &controls->loads, &controls->stores);
        count_marks(runner);
        controls->blocks_run++;
    }
    return runner->status;
}

tilepool_status tp_block_runner_create(const tp_chip *chip, const tp_host_kernel *kernel,
                                       int threads, tp_emu_controls *controls,
                                       tp_block_runner **runner) {
    tp_block_runner *made = calloc(1, sizeof *made + threads * sizeof(lane));
    if (!made)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    made->chip = chip;
    made->entry = (void (*)(const tp_args *))kernel->entry;
    made->synchronises = kernel->synchronises;
    made->controls = controls;
    made->threads = threads;
    made->trace = (tp_trace){.line_bytes = controls->line_bytes, .wave_width = chip->wave_width};
    const tilepool_status status =
        tp_host_allocate(NULL, chip->shared_bytes, (void **)&made->shared);
    if (status == TILEPOOL_OK)
        *runner = made;
    else
        tp_block_runner_destroy(made);
    return status;
}

void tp_block_runner_destroy(tp_block_runner *runner) {
    tp_fibers_destroy(runner->fibers);
    free(runner->trace.fragments);
    free(runner->shared);
    free(runner);
}
