/* Words and numbers as text, the same in every locale. */
#ifndef TP_TEXT_H
#define TP_TEXT_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* Starts as {0}. What does not fit is cut off. */
typedef struct tp_text {
    size_t length;
    char chars[TILEPOOL_LINE_CAPACITY];
} tp_text;

__attribute__((format(printf, 2, 3))) void tp_append(tp_text *text, const char *format, ...);

/* As in 1x3x8x8. */
tp_text tp_list_text(const int64_t *values, int count);

/* Few digits, but enough to read back the same value. */
tp_text tp_real_text(double value);

/* As in 0,inf. */
tp_text tp_reals_text(const double *values, int count);

char tp_lower(char letter);

/* Whether `text` is the first `length` characters of `word`, letter case and _ for - aside. */
bool tp_same_word(const char *word, size_t length, const char *text);

/* Reads integers that are separated by x or commas. Returns their count, or 0 if the text is
 * anything else or holds more than `capacity`. */
int tp_read_integers(const char *text, int64_t *values, int capacity);

/* The same for real numbers, which only commas separate. */
int tp_read_reals(const char *text, double *values, int capacity);

bool tp_read_real(const char *text, double *value);

#endif
