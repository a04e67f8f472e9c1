/* Cuts C into tokens, finely enough to tell names from everything else. */
#ifndef TP_TOKEN_H
#define TP_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

typedef enum tp_token_kind {
    TP_TOKEN_BLANK, /* space and comments */
    TP_TOKEN_NAME,
    TP_TOKEN_OTHER /* a literal, one mark, a directive's own word, or a whole #include or #pragma */
} tp_token_kind;

/* Starts as {source}. */
typedef struct tp_token {
    const char *text;
    size_t length;
    tp_token_kind kind;
    bool in_directive;
} tp_token;

/* False at the end of the source. */
bool tp_token_next(tp_token *token);

bool tp_token_is(const tp_token *token, const char *text);

#endif
