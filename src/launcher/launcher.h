/* A launcher is one header that runs a job and needs nothing of tilepool to compile or to run.
 *
 *     a comment, and the functions' prototypes        launcher.c
 *     checks of the user's compiler flags             text/hip_begin.h, text/cpu_begin.h
 *     each kernel that the job has at some size       contents.c finds them
 *     the library's own policy and arguments.c        host_code.c
 *     the job, its chips and its kernels as tables    tables.c
 *     code that plans, binds and launches             text/run.h, text/hip.h, text/cpu.h
 *
 * Since the header runs the library's policy, it picks the library's kernel at every size, and
 * gives the library's bits. prune.c leaves out what cannot be reached, and prefix.c renames the
 * rest, so that any launchers can share a file. */
#ifndef TP_LAUNCHER_H
#define TP_LAUNCHER_H

#include "src/launcher/contents.h"

/* The caller frees *header. */
tilepool_status tp_launcher_write(const tp_launcher_request *request, char **header);

#endif
