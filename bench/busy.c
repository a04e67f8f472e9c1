/* What small jobs take on the CPU when it is idle, and beside two busy processes for each core. */
#include "bench/measure.h"
#include "src/harness/harness.h"
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RUNS = 1 << 20, MICROSECONDS_EACH = 1000000 };

typedef struct timing {
    double median, mean;
} timing;

static timing measure(const tp_harness *harness) {
    static double times[MAX_RUNS];
    const double start = microseconds();
    double now = start;
    int runs = 0;
    do {
        const double before = now;
        check(tilepool_run(harness->plan, &harness->buffers));
        now = microseconds();
        times[runs++] = now - before;
    } while (runs < MAX_RUNS && now - start < MICROSECONDS_EACH);
    return (timing){median(times, runs), (now - start) / runs};
}

static pid_t start_busy_process(void) {
    const pid_t parent = getpid(), child = fork();
    if (child < 0) {
        perror("fork");
        exit(1);
    }
    if (child)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (volatile bool has_parent = getppid() == parent; has_parent;)
        continue;
    _exit(0);
}

static timing measure_when_busy(const tp_harness *harness, int processes) {
    pid_t busy[2 * CPU_SETSIZE];
    for (int i = 0; i < processes; i++)
        busy[i] = start_busy_process();
    const timing found = measure(harness);
    for (int i = 0; i < processes; i++) {
        kill(busy[i], SIGKILL);
        waitpid(busy[i], NULL, 0);
    }
    return found;
}

int main(void) {
    static const char *const shapes[] = {"1x16x56x56", "1x64x56x56", "1x64x112x112",
                                         "4x64x112x112"};
    enum { SHAPES = sizeof shapes / sizeof *shapes };
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        perror("sched_getaffinity");
        return 1;
    }
    tilepool_context *context;
    check(tilepool_context_create(NULL, &context));
    tp_harness harnesses[SHAPES];
    tilepool_job *jobs[SHAPES];
    timing idle[SHAPES];
    /* All idle times come first, as runs keep to one thread for a while after a busy spell. */
    for (int i = 0; i < SHAPES; i++) {
        char line[128];
        snprintf(line, sizeof line, "--window 3 --stride 2 --pad 1 --shape %s", shapes[i]);
        check(tilepool_job_parse(line, &jobs[i]));
        check(tp_harness_open(&harnesses[i], context, jobs[i], 0));
        tp_harness_fill(&harnesses[i], TP_DATA_SMOOTH, 1);
        check(tp_harness_run(&harnesses[i]));
        idle[i] = measure(&harnesses[i]);
    }
    printf("%-14s%27s%27s\n", "", "median us: idle, busy", "mean us: idle, busy");
    for (int i = 0; i < SHAPES; i++) {
        const timing busy = measure_when_busy(&harnesses[i], 2 * CPU_COUNT(&cores));
        printf("%-14s%9.1f%9.1f (%5.1fx)%9.1f%9.1f (%5.1fx)\n", shapes[i], idle[i].median,
               busy.median, busy.median / idle[i].median, idle[i].mean, busy.mean,
               busy.mean / idle[i].mean);
        tp_harness_close(&harnesses[i]);
        tilepool_job_destroy(jobs[i]);
    }
    tilepool_context_destroy(context);
    return 0;
}
