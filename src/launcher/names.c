#include "src/launcher/names.h"

#include "problems/error.h"

#include <stdlib.h>
#include <string.h>

/* How far a declaration outside any function has come. */
typedef struct declaration {
    int depth; /* of all three kinds of bracket */
    tp_token latest_name;
    bool has_parameters, has_value, is_enum, is_template;
} declaration;

bool tp_token_is_mark(tp_token token, const char *marks) {
    return token.length == 1 && strchr(marks, *token.start);
}

int tp_depth_change(tp_token token) {
    return tp_token_is_mark(token, "([{") - tp_token_is_mark(token, ")]}");
}

bool tp_list_has_name(const tp_name_list *list, tp_token name) {
    for (size_t i = 0; i < list->count; i++)
        if (tp_tokens_are_equal(list->names[i], name))
            return true;
    return false;
}

static tilepool_status add(tp_name_list *list, tp_token name) {
    if (!name.length || !tp_token_is_name(name))
        return TILEPOOL_OK;
    tp_token *grown = realloc(list->names, (list->count + 1) * sizeof *grown);
    if (!grown)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a launcher's names");
    list->names = grown;
    grown[list->count++] = name;
    return TILEPOOL_OK;
}

static tilepool_status read_outermost(tp_token token, tp_token previous, bool with_prototypes,
                                      declaration *now, tp_name_list *list) {
    const bool opens_body = tp_token_is_mark(token, "{");
    if (tp_token_is_name(token)) {
        now->is_enum |= tp_token_is(token, "enum");
        now->is_template |= tp_token_is(token, "template");
        if (tp_token_is(token, "enum struct union"))
            now->latest_name = (tp_token){0};
        else if (!tp_token_is(token, "__attribute__ asm"))
            now->latest_name = token;
    } else if (tp_token_is_mark(token, "(")) {
        now->has_parameters |= !tp_token_is(previous, "__attribute__");
    } else if (tp_token_is_mark(token, now->is_template ? "{;" : "{[=,;")) {
        if (!now->has_value && (!now->has_parameters || opens_body || with_prototypes))
            TP_TRY(add(list, now->latest_name));
        *now = (declaration){.is_enum = now->is_enum && opens_body && !now->has_parameters,
                             .has_value = tp_token_is_mark(token, "=") ||
                                          (now->has_value && tp_token_is_mark(token, "{["))};
    }
    return TILEPOOL_OK;
}

tilepool_status tp_find_names(tp_token first, const char *end, bool with_prototypes,
                              tp_name_list *list) {
    declaration now = {0};
    tp_token previous = {.start = ""}, previous_code = previous;
    for (tp_token token = first; token.length && token.start < end; token = tp_next_token(token)) {
        if (tp_token_is_directive(previous, "define"))
            TP_TRY(add(list, token));
        previous = token;
        if (token.in_directive)
            continue;
        if (now.depth == 0)
            TP_TRY(read_outermost(token, previous_code, with_prototypes, &now, list));
        else if (now.depth == 1 && now.is_enum && tp_token_is_mark(previous_code, "{,"))
            TP_TRY(add(list, token));
        now.depth += tp_depth_change(token);
        previous_code = token;
    }
    return TILEPOOL_OK;
}
