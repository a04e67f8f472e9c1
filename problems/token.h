/* The one tokenizer for C text. It does not preprocess, but each token says whether it is in a
 * directive or under an #if. */
#ifndef TP_TOKEN_H
#define TP_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

/* A token is a name, a literal, a comparison, a shift, an arrow or one other punctuation mark. It
 * may also be a # with its directive's word, or a whole #include or #pragma. */
typedef struct tp_token {
    const char *start;
    size_t length; /* 0 at the end of the text */
    bool in_directive;
    int conditionals; /* the #if lines that are open around it, but for an include guard */
} tp_token;

/* These skip spaces and comments. */
tp_token tp_first_token(const char *text);
tp_token tp_next_token(tp_token last);

#define TP_EACH_TOKEN(at, text)                                                                    \
    for (tp_token at = tp_first_token(text); (at).length; (at) = tp_next_token(at))

/* These return true if the token is one of the space-separated `words`, or begins such a
 * directive. */
bool tp_token_is(tp_token token, const char *words);
bool tp_token_is_directive(tp_token token, const char *words);

/* Returns true for the first token of any directive. */
bool tp_token_begins_directive(tp_token token);

/* Returns the last token of the directive that begins with `first`. */
tp_token tp_end_of_directive(tp_token first);

bool tp_token_is_name(tp_token token);
bool tp_token_is_number(tp_token token);
bool tp_tokens_are_equal(tp_token one, tp_token other);

/* Returns the brace of `type name = {` or `(type){`, if `before` is followed by one of those types.
 * Otherwise it returns a token of length 0. */
tp_token tp_initialiser_after(tp_token before, const char *types);

#endif
