#include "src/system/wait.h"

#include "problems/error.h"
#include "problems/text.h"
#include "src/system/environment.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>

#define LIMIT_VARIABLE "TILEPOOL_COMPILE_TIMEOUT"

tilepool_status tp_time_limit(double usual, double *seconds) {
    const char *given = tp_environment(LIMIT_VARIABLE);
    *seconds = usual;
    if (given && !(tp_read_real(given, seconds) && *seconds > 0))
        return tp_fail(TILEPOOL_INVALID,
                       LIMIT_VARIABLE " is '%.32s', not a number of seconds above 0", given);
    return TILEPOOL_OK;
}

/* A library may not install signal handlers. So only SIGINT is let in during each short sleep, and
 * a sleep that is interrupted reveals it. Adding up the sleeps leaves out any time for which the
 * process is stopped. */
tilepool_status tp_wait(const char *name, double seconds, bool (*has_ended)(void *), void *user) {
    sigset_t interrupt, callers, napping;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &callers);
    sigfillset(&napping);
    if (!sigismember(&callers, SIGINT))
        sigdelset(&napping, SIGINT);

    tilepool_status status = TILEPOOL_OK;
    for (double waited = 0; status == TILEPOOL_OK && !has_ended(user);) {
        const struct timespec nap = {.tv_nsec = waited < 0.01 ? 250000 : 4000000};
        if (waited >= seconds)
            status = tp_fail(TP_TIMED_OUT, "%s did not finish in %s seconds (" LIMIT_VARIABLE ")",
                             name, tp_real_text(seconds).chars);
        else if (ppoll(NULL, 0, &nap, &napping) < 0 && errno == EINTR)
            status = tp_fail(TP_INTERRUPTED, "interrupted while waiting for %s", name);
        waited += 1e-9 * (double)nap.tv_nsec;
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return status;
}
