#include "src/system/fork.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint32_t generation = 1; /* one more in each child; a held lock has its holder's */
static pthread_rwlock_t forks = PTHREAD_RWLOCK_INITIALIZER;

static void before_fork(void) {
    pthread_rwlock_wrlock(&forks);
}

static void in_child(void) {
    generation++;
    forks = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(before_fork, tp_forks_allow, in_child);
}

bool tp_is_forked(void) {
    return generation > 1;
}

void tp_lock_take(tp_lock *lock) {
    while (atomic_exchange(lock, generation) == generation)
        syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, generation, NULL);
}

void tp_lock_give(tp_lock *lock) {
    *lock = 0;
    syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

void tp_forks_hold(void) {
    pthread_rwlock_rdlock(&forks);
}

void tp_forks_allow(void) {
    pthread_rwlock_unlock(&forks);
}
