/* How many of OpenMP's threads a run may have. libgomp ends the process when it cannot make one. */
#ifndef TP_TEAM_H
#define TP_TEAM_H

/* Up to `wanted`, counting the caller. They exist when it returns, and wait for this thread. */
int tp_team_size(int wanted);

#endif
