/* Prints the command's warnings and progress on standard error. */
#ifndef TP_MESSAGES_H
#define TP_MESSAGES_H

__attribute__((format(printf, 1, 2))) void tp_warn(const char *format, ...);

/* Shows one short line in place of the last, on a terminal only. */
__attribute__((format(printf, 1, 2))) void tp_progress(const char *format, ...);

/* Takes that line away, so that something else can be printed. */
void tp_progress_clear(void);

#endif
