/* The flags that describe a window: how they are read, written and explained. */
#ifndef TP_WINDOW_FLAGS_H
#define TP_WINDOW_FLAGS_H

#include "problems/flags.h"
#include "problems/text.h"

/* `rank` is the number of spatial axes. */
tilepool_status tp_window_read_flags(const tp_flags *flags, int rank, tilepool_window *window);

/* Appends the flags of the job's window, leaving out those that have their default. */
void tp_window_write_flags(tp_text *line, const tp_job *job);

/* The lines of `tilepool --help` for these flags. */
extern const char tp_window_flags_help[];

#endif
