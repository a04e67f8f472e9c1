#include "src/launcher/prefix.h"

#include "problems/error.h"
#include "problems/token.h"

#include <stdlib.h>
#include <string.h>

typedef struct name_set {
    tp_token *names;
    size_t count;
} name_set;

/* What has been read so far of a declaration outside any function. */
typedef struct declaration {
    int depth; /* of all three kinds of bracket */
    tp_token latest_name;
    bool has_parameters, has_value, is_enum, is_template;
} declaration;

static bool is_own(const name_set *set, const tp_token *name) {
    static const char *const starts[] = {"tp_", "TP_", "op_", "OP_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name->start, starts[i], strlen(starts[i])) == 0)
            return true;
    for (size_t i = 0; i < set->count; i++)
        if (tp_tokens_are_equal(set->names[i], *name))
            return true;
    return false;
}

static tilepool_status add(name_set *set, const tp_token *name) {
    if (!name->length || !tp_token_is_name(*name) || is_own(set, name))
        return TILEPOOL_OK;
    tp_token *grown = realloc(set->names, (set->count + 1) * sizeof *grown);
    if (!grown)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a kernel's names");
    set->names = grown;
    grown[set->count++] = *name;
    return TILEPOOL_OK;
}

static bool is_mark(const tp_token *token, const char *marks) {
    return token->length == 1 && strchr(marks, *token->start);
}

static int depth_change(const tp_token *token) {
    return is_mark(token, "([{") - is_mark(token, ")]}");
}

/* A function counts only with its body: a mere prototype may be of the C library. */
static tilepool_status read_outermost(const tp_token *token, const tp_token *previous,
                                      declaration *now, name_set *set) {
    if (tp_token_is_name(*token)) {
        now->is_enum |= tp_token_is(*token, "enum");
        now->is_template |= tp_token_is(*token, "template");
        if (!tp_token_is(*token, "enum struct union __attribute__"))
            now->latest_name = *token;
        else if (!tp_token_is(*token, "__attribute__"))
            now->latest_name = (tp_token){0};
    } else if (is_mark(token, "(")) {
        now->has_parameters |= !tp_token_is(*previous, "__attribute__");
    } else if (is_mark(token, now->is_template ? "{;" : "{[=,;")) {
        if (!now->has_value && (!now->has_parameters || is_mark(token, "{")))
            TP_TRY(add(set, &now->latest_name));
        *now = (declaration){.is_enum = now->is_enum && is_mark(token, "{") && !now->has_parameters,
                             .has_value =
                                 is_mark(token, "=") || (now->has_value && is_mark(token, "{["))};
    }
    return TILEPOOL_OK;
}

static tilepool_status collect(const char *source, name_set *set) {
    declaration now = {0};
    tp_token previous = {.start = ""}, previous_code = previous;
    TP_EACH_TOKEN(token, source) {
        if (tp_token_is_directive(previous, "define"))
            TP_TRY(add(set, &token));
        previous = token;
        if (token.in_directive)
            continue;
        if (now.depth == 0)
            TP_TRY(read_outermost(&token, &previous_code, &now, set));
        else if (now.depth == 1 && now.is_enum && is_mark(&previous_code, "{,"))
            TP_TRY(add(set, &token));
        now.depth += depth_change(&token);
        previous_code = token;
    }
    return TILEPOOL_OK;
}

/* A helper may be called `shared`, and the attribute of that name must stay as it is. */
static void write_source(FILE *out, const char *prefix, const char *source, const name_set *set) {
    enum { OUTSIDE = -1, AMONG_ATTRIBUTES = 2 };
    int depth = OUTSIDE;
    TP_EACH_TOKEN(token, source) {
        if (tp_token_is(token, "__attribute__"))
            depth = 0;
        else if (depth != OUTSIDE && depth_change(&token))
            depth = depth + depth_change(&token) ? depth + depth_change(&token) : OUTSIDE;
        if (tp_token_is_name(token) && depth != AMONG_ATTRIBUTES && is_own(set, &token)) {
            fwrite(source, 1, (size_t)(token.start - source), out);
            fputs(prefix, out);
            source = token.start;
        }
    }
    fputs(source, out);
}

tilepool_status tp_write_prefixed(FILE *out, const char *prefix, const char *source) {
    name_set set = {0};
    const tilepool_status status = collect(source, &set);
    if (status == TILEPOOL_OK)
        write_source(out, prefix, source, &set);
    free(set.names);
    return status;
}
