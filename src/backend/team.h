/* Sizes the OpenMP team, which is the set of threads that a run uses. libgomp ends the process if
 * it cannot create a thread, so the threads are tried first. */
#ifndef TP_TEAM_H
#define TP_TEAM_H

/* Returns a size of up to `wanted`, which counts the caller. The other threads then exist, and wait
 * for work from this one. */
int tp_team_size(int wanted);

#endif
