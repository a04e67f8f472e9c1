/* The words that problem lines and messages use for the values of each enum. */
#ifndef TP_NAMES_H
#define TP_NAMES_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* One value of an enum. A vocabulary is an array of these that ends with a NULL name. */
typedef struct tp_word {
    int value;
    const char *name;
    const char *aliases; /* other spellings, separated by spaces */
} tp_word;

extern const tp_word tp_element_types[];
extern const tp_word tp_compute_types[];
extern const tp_word tp_index_types[];
extern const tp_word tp_ops[];
extern const tp_word tp_nan_modes[];
extern const tp_word tp_index_modes[];
extern const tp_word tp_divisors[];
extern const tp_word tp_roundings[];
extern const tp_word tp_same_paddings[];
extern const tp_word tp_borders[];
extern const tp_word tp_layouts[];
extern const tp_word tp_booleans[];

/* Returns NULL if the vocabulary has no such value. */
const char *tp_word_name(const tp_word *words, int value);

/* Returns NULL if the vocabulary has no such word. */
const tp_word *tp_word_find(const tp_word *words, const char *text);

/* Fails with a message that lists the choices. */
tilepool_status tp_word_read(const char *field, const tp_word *words, const char *text, int *value);
tilepool_status tp_word_check(const char *field, const tp_word *words, int value);

#endif
