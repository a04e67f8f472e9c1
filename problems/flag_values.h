/* Reads the value of one flag, and writes one flag to a problem line. */
#ifndef TP_FLAG_VALUES_H
#define TP_FLAG_VALUES_H

#include "problems/flags.h"
#include "problems/text.h"

/* Fails with a message that quotes the flag and its value, and then gives the cause. */
tilepool_status tp_flag_refuse(const tp_flags *flags, tp_flag flag, const char *cause);

/* Sets the enum at `field` to the flag's word, or leaves it alone if the flag was not given. */
tilepool_status tp_flag_read_word(const tp_flags *flags, tp_flag flag, const tp_word *words,
                                  void *field);

/* These also leave the field alone if the flag was not given. */
tilepool_status tp_flag_read_count(const tp_flags *flags, tp_flag flag, int least, int64_t *field);
tilepool_status tp_flag_read_real(const tp_flags *flags, tp_flag flag, double *field);

/* `value` is NULL for a switch. */
void tp_flag_write(tp_text *line, tp_flag flag, const char *value);

/* These write nothing if the value is the usual one. A list of equal values is written as one. */
void tp_flag_write_count(tp_text *line, tp_flag flag, int64_t value, int64_t usual);
void tp_flag_write_real(tp_text *line, tp_flag flag, double value, double usual);
void tp_flag_write_word(tp_text *line, tp_flag flag, const tp_word *words, int value, int usual);
void tp_flag_write_list(tp_text *line, tp_flag flag, const int64_t *values, int count,
                        const int64_t *usual);

#endif
