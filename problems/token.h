/* Cuts C into tokens. Nothing is preprocessed, but each token says where it stands. */
#ifndef TP_TOKEN_H
#define TP_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

/* A name, a literal, a comparison, a shift, an arrow, one other mark, a # with its directive's
 * word, or a whole #include or #pragma. */
typedef struct tp_token {
    const char *start;
    size_t length; /* 0 at the end of the text */
    bool in_directive;
    int conditionals; /* the #if lines that are open around it, but for an include guard */
} tp_token;

/* These pass over spaces and comments. */
tp_token tp_first_token(const char *text);
tp_token tp_next_token(tp_token last);

#define TP_EACH_TOKEN(at, text)                                                                    \
    for (tp_token at = tp_first_token(text); (at).length; (at) = tp_next_token(at))

/* Whether it is one of `words`, which spaces separate, or begins such a directive. */
bool tp_token_is(tp_token token, const char *words);
bool tp_token_is_directive(tp_token token, const char *words);

bool tp_token_is_name(tp_token token);
bool tp_token_is_number(tp_token token);
bool tp_tokens_are_equal(tp_token one, tp_token other);

/* The brace of `type name = {` or `(type){`, if `before` is followed by one of those types. Else a
 * token of no length. */
tp_token tp_initialiser_after(tp_token before, const char *types);

#endif
