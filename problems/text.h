/* Reads and writes words and numbers, in the same way in every locale. */
#ifndef TP_TEXT_H
#define TP_TEXT_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* A string of bounded length. Initialise it to {0}. Text that does not fit is dropped. */
typedef struct tp_text {
    size_t length;
    char chars[TILEPOOL_LINE_CAPACITY];
} tp_text;

__attribute__((format(printf, 2, 3))) void tp_append(tp_text *text, const char *format, ...);

/* Formats integers, as in 1x3x8x8. */
tp_text tp_list_text(const int64_t *values, int count);

/* Formats a number with few digits, but enough to read back the same value. */
tp_text tp_real_text(double value);

/* Formats numbers, as in 0,inf. */
tp_text tp_reals_text(const double *values, int count);

char tp_lower(char letter);

/* Returns true if `text` equals the first `length` characters of `word`. It ignores letter case,
 * and takes _ for -. */
bool tp_same_word(const char *word, size_t length, const char *text);

/* Reads integers that are separated by x or commas. Returns their count, or 0 if the text is
 * anything else or holds more than `capacity`. */
int tp_read_integers(const char *text, int64_t *values, int capacity);

/* Reads real numbers in the same way. Only commas separate them. */
int tp_read_reals(const char *text, double *values, int capacity);

bool tp_read_real(const char *text, double *value);

#endif
