#include "src/backend/team.h"

#include "problems/text.h"
#include "src/system/environment.h"
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RUNS_BETWEEN_TRIES = 1000, MAX_YIELDS = 1000 };

/* Returns the stack size that libgomp gives each thread, or 0 for the system's default. The
 * variable counts kilobytes unless a letter follows. */
static size_t openmp_stack_bytes(void) {
    const char *given = tp_environment("OMP_STACKSIZE");
    given = given ? given : tp_environment("GOMP_STACKSIZE");
    if (!given)
        return 0;
    char *end;
    const size_t number = strtoull(given, &end, 10);
    const char unit = tp_lower(end[strspn(end, " \t")]);
    return number << (unit == 'b' ? 0 : unit == 'm' ? 20 : unit == 'g' ? 30 : 10);
}

typedef struct probe_thread {
    pthread_t handle;
    pthread_mutex_t *gate;
    long id;
} probe_thread;

static void *wait_at_gate(void *user) {
    probe_thread *self = user;
    self->id = syscall(SYS_gettid);
    pthread_mutex_lock(self->gate);
    pthread_mutex_unlock(self->gate);
    return NULL;
}

/* A thread still counts against the limits for a moment after it is joined. */
static void await_end(const probe_thread *thread) {
    pthread_join(thread->handle, NULL);
    for (int i = 0; i < MAX_YIELDS && syscall(SYS_tgkill, getpid(), thread->id, 0) == 0; i++)
        sched_yield();
}

/* Returns how many of `count` more threads can exist at once. */
static int threads_to_be_had(int count) {
    probe_thread *threads = calloc(count, sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, openmp_stack_bytes()); /* refuses 0 */
    pthread_mutex_lock(&gate);
    int made = 0;
    for (; threads && made < count; made++) {
        threads[made].gate = &gate;
        if (pthread_create(&threads[made].handle, &settings, wait_at_gate, &threads[made]) != 0)
            break;
    }
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < made; i++)
        await_end(&threads[i]);
    pthread_attr_destroy(&settings);
    free(threads);
    return made;
}

/* Near a limit it takes half of what is left, since the program needs threads too. */
static int grow(int size, int wanted) {
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    const int missing = wanted - size, available = threads_to_be_had(missing + 1);
    size += available > missing ? missing : available / 2;
#pragma omp parallel num_threads(size)
    (void)*(volatile int *)&size; /* an empty region would be optimised away */
    pthread_mutex_unlock(&one_at_a_time);
    return size;
}

/* libgomp keeps a team for each calling thread, and ends the threads that a smaller one leaves out.
 */
int tp_team_size(int wanted) {
    static _Thread_local int size = 1, runs_to_next_try;
    if (wanted <= size)
        return size = wanted;
    if (runs_to_next_try-- == 0) {
        size = grow(size, wanted);
        runs_to_next_try = size < wanted ? RUNS_BETWEEN_TRIES : 0;
    }
    return size;
}
