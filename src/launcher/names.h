/* Finds the names that a C text declares outside its functions. */
#ifndef TP_LAUNCHER_NAMES_H
#define TP_LAUNCHER_NAMES_H

#include "problems/token.h"

#include <tilepool/tilepool.h>

/* The tokens point into the text. Initialise it to {0}, and free `names`. */
typedef struct tp_name_list {
    tp_token *names;
    size_t count;
} tp_name_list;

/* Appends the macros, types, enumerators, variables and functions from the token `first` up to
 * `end`. A function without a body counts only with `with_prototypes`, since it may be one of the C
 * library's. */
tilepool_status tp_find_names(tp_token first, const char *end, bool with_prototypes,
                              tp_name_list *list);

bool tp_list_has_name(const tp_name_list *list, tp_token name);

/* Whether the token is one of these punctuation marks. */
bool tp_token_is_mark(tp_token token, const char *marks);

/* 1 for an opening bracket of any kind, -1 for a closing one, and otherwise 0. */
int tp_depth_change(tp_token token);

#endif
