/* Finds the flags that have no effect on a job. Release 1.0 accepted them, so the command and
 * Python warn of them and do not refuse them. */
#ifndef TP_IGNORED_H
#define TP_IGNORED_H

#include "problems/flags.h"

/* Why `flag` has no effect on `job`, which tp_flags_describe made of `flags`. NULL if it has one,
 * or was not given. The reason is static and spells no flag, so that it serves any front end:
 *
 *     "%s is ignored: %s", name of the flag or keyword, reason */
const char *tp_why_ignored(const tp_flags *flags, const tp_job *job, tp_flag flag);

#endif
