#include "src/launcher/token.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Of a backslash that joins two lines, or 0. */
static size_t splice_length(const char *text) {
    return starts_with(text, "\\\n") ? 2 : starts_with(text, "\\\r\n") ? 3 : 0;
}

static size_t line_length(const char *text) {
    size_t length = 0;
    while (text[length] && text[length] != '\n')
        length += splice_length(text + length) ? splice_length(text + length) : 1;
    return length;
}

/* Compilers take `$` and UTF-8 in names. */
static size_t word_length(const char *text) {
    const unsigned char *end = (const unsigned char *)text;
    while (isalnum(*end) || *end == '_' || *end == '$' || *end >= 0x80)
        end++;
    return (const char *)end - text;
}

static size_t blank_length(const char *text) {
    if (starts_with(text, "//"))
        return line_length(text);
    if (starts_with(text, "/*")) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    return isspace((unsigned char)*text) ? 1 : splice_length(text);
}

/* A quote that its line does not close, as in `#error don't`, stands alone. */
static size_t quoted_length(const char *text) {
    const size_t line = line_length(text);
    for (size_t at = 1; at < line; at += text[at] == '\\' ? 2 : 1)
        if (text[at] == *text)
            return at + 1;
    return 1;
}

static size_t number_length(const char *text) {
    size_t length = word_length(text);
    while (text[length] == '.')
        length += 1 + word_length(text + length + 1);
    return length;
}

static size_t directive_length(const char *text) {
    const char *word = text + 1 + strspn(text + 1, " \t");
    if (starts_with(word, "include") || starts_with(word, "pragma"))
        return line_length(text);
    return word - text + word_length(word);
}

bool tp_token_next(tp_token *token) {
    const char *text = token->text += token->length;
    token->kind = TP_TOKEN_OTHER;
    token->in_directive = token->in_directive && *text != '\n';
    if (blank_length(text)) {
        token->kind = TP_TOKEN_BLANK;
        token->length = blank_length(text);
    } else if (*text == '#' && !token->in_directive) {
        token->in_directive = true;
        token->length = directive_length(text);
    } else if (*text == '"' || *text == '\'') {
        token->length = quoted_length(text);
    } else if (isdigit((unsigned char)*text)) {
        token->length = number_length(text);
    } else if (word_length(text)) {
        token->kind = TP_TOKEN_NAME;
        token->length = word_length(text);
    } else {
        token->length = *text != '\0';
    }
    return token->length > 0;
}

bool tp_token_is(const tp_token *token, const char *text) {
    return strlen(text) == token->length && starts_with(token->text, text);
}
