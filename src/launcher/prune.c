#include "src/launcher/prune.h"

#include "problems/error.h"
#include "src/launcher/conditionals.h"
#include "src/launcher/names.h"
#include "src/system/text_stream.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

/* One declaration, or one directive outside any declaration. */
typedef struct chunk {
    tp_token first;
    const char *end;
    size_t first_name, names; /* those that it declares, in the program's list */
    int under;                /* the #if that it stands in, or that it is a later part of */
    tp_token file;            /* of the last #line before it */
    bool is_kept;
} chunk;

typedef struct program {
    chunk *chunks;
    int count;
    tp_name_list declared;
} program;

/* ---- Splitting the text ---- */

/* Such as TP_DEFINE_ACCESS(8), which declares names that cannot be seen from here. */
static bool is_macro_call(tp_token first) {
    return isupper((unsigned char)*first.start) && tp_token_is_mark(tp_next_token(first), "(");
}

static tp_token last_token_of(tp_token first) {
    if (tp_token_begins_directive(first))
        return tp_end_of_directive(first);
    int depth = 0;
    bool is_function = false;
    for (tp_token token = first, previous = first;; token = tp_next_token(token)) {
        const tp_token next = tp_next_token(token);
        if (!next.length)
            return token;
        if (token.in_directive)
            continue;
        is_function |=
            depth == 0 && tp_token_is_mark(token, "{") && tp_token_is_mark(previous, ")");
        depth += tp_depth_change(token);
        previous = token;
        const bool ends_call =
            tp_token_is_mark(token, ")") && is_macro_call(first) && !tp_token_is_mark(next, "{;");
        if (depth == 0 && (tp_token_is_mark(token, is_function ? "}" : ";") || ends_call))
            return token;
    }
}

static tilepool_status split(const char *source, program *p) {
    int open = NONE;
    tp_token file = {0};
    for (tp_token first = tp_first_token(source), last; first.length; first = tp_next_token(last)) {
        last = last_token_of(first);
        if (tp_token_is_directive(first, "line")) {
            file = last;
            continue;
        }
        chunk *grown = realloc(p->chunks, (p->count + 1) * sizeof *grown);
        if (!grown)
            return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a launcher");
        p->chunks = grown;
        chunk *added = &grown[p->count++];
        *added = (chunk){first, last.start + last.length, p->declared.count, 0, open, file, false};
        if (!is_macro_call(first))
            TP_TRY(tp_find_names(first, added->end, true, &p->declared));
        added->names = p->declared.count - added->first_name;
        if (tp_token_is_directive(first, "if ifdef ifndef"))
            open = p->count - 1;
        else if (tp_token_is_directive(first, "endif") && open != NONE)
            open = grown[open].under;
    }
    return TILEPOOL_OK;
}

/* ---- Finding what is reached ---- */

static void keep(program *p, int number);

/* Keeps whatever declares a name that begins with `head` and ends with `tail`, or is `head`. */
static void keep_names(program *p, tp_token head, const tp_token *tail) {
    for (int number = 0; number < p->count; number++) {
        const chunk *one = &p->chunks[number];
        for (size_t i = 0; i < one->names && !one->is_kept; i++) {
            const tp_token name = p->declared.names[one->first_name + i];
            if (tail ? name.length > head.length + tail->length &&
                           !memcmp(name.start, head.start, head.length) &&
                           !memcmp(name.start + name.length - tail->length, tail->start,
                                   tail->length)
                     : tp_tokens_are_equal(name, head))
                keep(p, number);
        }
    }
}

static bool is_pasted_on(tp_token token) {
    return strncmp(token.start + token.length, "##", 2) == 0;
}

/* Of a name that a macro pastes together, only the parts that are no parameters are known. */
static tp_token known_part(tp_token definition, tp_token part) {
    for (tp_token token = definition; !tp_token_is_mark(token, ")") && token.start < part.start;
         token = tp_next_token(token))
        if (tp_tokens_are_equal(token, part))
            return (tp_token){.start = ""};
    return part;
}

static void keep_names_used(program *p, tp_token first, const char *end) {
    tp_token directive = first;
    for (tp_token token = first; token.length && token.start < end; token = tp_next_token(token)) {
        if (tp_token_begins_directive(token))
            directive = token;
        if (!tp_token_is_name(token))
            continue;
        if (!is_pasted_on(token)) {
            keep_names(p, token, NULL);
            continue;
        }
        const tp_token head = known_part(directive, token);
        while (is_pasted_on(token))
            token = tp_next_token(tp_next_token(tp_next_token(token)));
        const tp_token tail = known_part(directive, token);
        if (head.length || tail.length)
            keep_names(p, head, &tail);
    }
}

static void keep(program *p, int number) {
    if (number == NONE || p->chunks[number].is_kept)
        return;
    chunk *one = &p->chunks[number];
    one->is_kept = true;
    keep(p, one->under);
    for (int later = number + 1; later < p->count; later++)
        if (p->chunks[later].under == number &&
            tp_token_is_directive(p->chunks[later].first, "elif else endif"))
            keep(p, later);
    keep_names_used(p, one->first, one->end);
}

static bool is_root(const chunk *one) {
    return one->names == 0 && !tp_token_is_directive(one->first, "if ifdef ifndef elif else endif");
}

/* ---- Writing it ---- */

/* Writes the space between two tokens, with its line breaks but without its comments. */
static void write_gap(FILE *out, tp_token before, tp_token token) {
    const char *gap = before.start + before.length;
    const char *line = memrchr(gap, '\n', (size_t)(token.start - gap));
    if (!line) {
        fputs(gap < token.start ? " " : "", out);
        return;
    }
    const bool continues = token.in_directive && !tp_token_begins_directive(token);
    fprintf(out, "%s\n%*s", continues ? " \\" : "", (int)strspn(line + 1, " "), "");
}

static void write_kept(FILE *out, const program *p) {
    tp_token file = {0};
    for (const chunk *one = p->chunks; one < p->chunks + p->count; one++) {
        if (!one->is_kept)
            continue;
        if (one->file.length && !tp_tokens_are_equal(one->file, file))
            fprintf(out, "\n/* %.*s */\n", (int)one->file.length - 2, one->file.start + 1);
        file = one->file;
        for (tp_token token = one->first, next;; token = next) {
            fwrite(token.start, 1, token.length, out);
            next = tp_next_token(token);
            if (next.start >= one->end)
                break;
            write_gap(out, token, next);
        }
        fputc('\n', out);
    }
}

static tilepool_status write_reached(FILE *out, const char *source, const char *roots) {
    program p = {0};
    const tilepool_status status = split(source, &p);
    if (status == TILEPOOL_OK) {
        keep_names_used(&p, tp_first_token(roots), roots + strlen(roots));
        for (int number = 0; number < p.count; number++)
            if (is_root(&p.chunks[number]))
                keep(&p, number);
        write_kept(out, &p);
    }
    free(p.chunks);
    free(p.declared.names);
    return status;
}

tilepool_status tp_prune(const char *source, const char *roots, char **pruned) {
    char *resolved;
    TP_TRY(tp_resolve_conditionals(source, &resolved));
    tp_text_stream text;
    tilepool_status status = tp_text_stream_open(&text);
    if (status == TILEPOOL_OK)
        status = tp_text_stream_close(&text, write_reached(text.out, resolved, roots), pruned);
    free(resolved);
    return status;
}
