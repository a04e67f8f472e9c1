#include "problems/token.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Returns the length of a backslash and the line end that it escapes, or 0. */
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
    while (text[length] == '.' ||
           ((text[length] == '-' || text[length] == '+') && strchr("eEpP", text[length - 1])))
        length += 1 + word_length(text + length + 1);
    return length;
}

static size_t directive_length(const char *text) {
    const char *word = text + 1 + strspn(text + 1, " \t");
    if (starts_with(word, "include") || starts_with(word, "pragma"))
        return line_length(text);
    return word - text + word_length(word);
}

bool tp_token_is_number(tp_token token) {
    return isdigit((unsigned char)token.start[token.start[0] == '.']);
}

bool tp_token_is_name(tp_token token) {
    return word_length(token.start) && !tp_token_is_number(token);
}

bool tp_tokens_are_equal(tp_token one, tp_token other) {
    return one.length == other.length && strncmp(one.start, other.start, one.length) == 0;
}

bool tp_token_is(tp_token token, const char *words) {
    for (tp_token word = {.start = words}; *word.start;
         word.start += word.length + (word.start[word.length] == ' ')) {
        word.length = strcspn(word.start, " ");
        if (tp_tokens_are_equal(word, token))
            return true;
    }
    return false;
}

bool tp_token_is_directive(tp_token token, const char *words) {
    if (*token.start != '#')
        return false;
    const size_t before = 1 + strspn(token.start + 1, " \t");
    return token.length > before &&
           tp_token_is((tp_token){.start = token.start + before, .length = token.length - before},
                       words);
}

static tp_token token_after(tp_token token) {
    for (token.start += token.length; blank_length(token.start);
         token.start += blank_length(token.start))
        token.in_directive = token.in_directive && *token.start != '\n';
    const char *text = token.start;
    token.length = 2;
    if (*text == '#' && !token.in_directive) {
        token.in_directive = true;
        token.length = directive_length(text);
    } else if (*text == '"' || *text == '\'') {
        token.length = quoted_length(text);
    } else if (tp_token_is_number(token)) {
        token.length = number_length(text);
    } else if (word_length(text)) {
        token.length = word_length(text);
    } else if (!tp_token_is(token, "<= >= == != << >> ->")) {
        token.length = *text != '\0';
    }
    return token;
}

/* Matches `#ifndef NAME` followed by `#define NAME`. */
static bool is_include_guard(tp_token directive) {
    const tp_token name = token_after(directive), define = token_after(name);
    return tp_token_is_directive(directive, "ifndef") && tp_token_is_directive(define, "define") &&
           tp_tokens_are_equal(name, token_after(define));
}

tp_token tp_next_token(tp_token last) {
    tp_token token = token_after(last);
    if (tp_token_is_directive(token, "if ifdef ifndef"))
        token.conditionals += token.conditionals || !is_include_guard(token);
    else if (tp_token_is_directive(token, "endif") && token.conditionals)
        token.conditionals--;
    return token;
}

tp_token tp_first_token(const char *text) {
    return tp_next_token((tp_token){.start = text});
}

bool tp_token_begins_directive(tp_token token) {
    return *token.start == '#' && token.length > 1;
}

tp_token tp_end_of_directive(tp_token first) {
    for (tp_token last = first, next;; last = next) {
        next = tp_next_token(last);
        if (!next.length || !next.in_directive || tp_token_begins_directive(next))
            return last;
    }
}

tp_token tp_initialiser_after(tp_token before, const char *types) {
    const tp_token type = tp_next_token(before), next = tp_next_token(type);
    const tp_token third = tp_next_token(next);
    const tp_token brace = tp_token_is(third, "=") ? tp_next_token(third) : third;
    const bool initialises = tp_token_is(third, "=")
                                 ? tp_token_is_name(next)
                                 : tp_token_is(before, "(") && tp_token_is(next, ")");
    return initialises && tp_token_is(type, types) && tp_token_is(brace, "{") ? brace
                                                                              : (tp_token){0};
}
