#include "src/launcher/conditionals.h"

#include "problems/error.h"
#include "src/launcher/names.h"
#include "src/system/text_stream.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MACROS = 1024, MAX_NESTING = 64 };

/* ---- The value of a condition ---- */

typedef struct value {
    bool is_known;
    long long number;
} value;

static const value UNKNOWN = {false, 0};

/* What the text has said of a macro so far. One from under an undecided #if may not be defined. */
typedef struct macro {
    tp_token name;
    value is_defined;
} macro;

typedef struct macro_table {
    macro entry[MAX_MACROS];
    int count;
} macro_table;

static value known(long long number) {
    return (value){true, number};
}

static macro look_up(const macro_table *macros, tp_token name) {
    for (int i = macros->count - 1; i >= 0; i--)
        if (tp_tokens_are_equal(macros->entry[i].name, name))
            return macros->entry[i];
    return (macro){name, strncasecmp(name.start, "tp_", 3) == 0 ? known(0) : UNKNOWN};
}

/* Reads the rest of one directive's line. It knows the operators that tilepool's conditions use. */
typedef struct parser {
    const macro_table *macros;
    tp_token at;
    int expansions; /* of macros, which are open */
    bool is_lost;
} parser;

static bool is_at_end(const parser *p) {
    return !p->at.length || !p->at.in_directive || tp_token_begins_directive(p->at);
}

static bool accept(parser *p, const char *text) {
    const char *after = p->at.start + strlen(text);
    if (is_at_end(p) || strncmp(p->at.start, text, strlen(text)) != 0 ||
        after < p->at.start + p->at.length || (*text == '&' && *after == '&') ||
        (*text == '|' && *after == '|'))
        return false;
    while (p->at.length && p->at.start < after)
        p->at = tp_next_token(p->at);
    return true;
}

static value parse_binary(parser *p, int level);

static value evaluate(const macro_table *macros, tp_token first, int expansions) {
    parser p = {macros, first, expansions, false};
    const value result = parse_binary(&p, 0);
    return p.is_lost || !is_at_end(&p) ? UNKNOWN : result;
}

/* A macro's replacement is taken as if it stood in brackets. */
static value expand(const parser *p, macro found) {
    if (!found.is_defined.is_known || !found.is_defined.number)
        return found.is_defined;
    if (found.name.start[found.name.length] == '(' || p->expansions == MAX_NESTING)
        return UNKNOWN;
    return evaluate(p->macros, tp_next_token(found.name), p->expansions + 1);
}

static value parse_operand(parser *p) {
    if (accept(p, "!")) {
        const value operand = parse_operand(p);
        return (value){operand.is_known, !operand.number};
    }
    const bool asks_if_defined = accept(p, "defined"), has_brackets = accept(p, "(");
    const tp_token token = p->at;
    value result = UNKNOWN;
    if (has_brackets && !asks_if_defined) {
        result = parse_binary(p, 0);
    } else if (is_at_end(p) || !(tp_token_is_name(token) || tp_token_is_number(token))) {
        p->is_lost = true;
    } else {
        const macro found = look_up(p->macros, token);
        result = asks_if_defined             ? found.is_defined
                 : tp_token_is_number(token) ? known((long long)strtoull(token.start, NULL, 0))
                                             : expand(p, found);
        p->at = tp_next_token(token);
    }
    p->is_lost |= has_brackets && !accept(p, ")");
    return result;
}

/* From the loosest to the tightest. */
static const char *const OPERATORS[][4] = {{"||"}, {"&&"},       {"|"},
                                           {"&"},  {"==", "!="}, {"<=", ">=", "<", ">"}};

static value apply(const char *op, value x, value y) {
    const bool is_or = strcmp(op, "||") == 0;
    if (is_or || strcmp(op, "&&") == 0) {
        /* One side may decide it, whatever the other is. */
        if ((x.is_known && !!x.number == is_or) || (y.is_known && !!y.number == is_or))
            return known(is_or);
        return x.is_known && y.is_known ? known(!is_or) : UNKNOWN;
    }
    const long long a = x.number, b = y.number;
    const bool holds = (strchr(op, '<') && a < b) || (strchr(op, '>') && a > b) ||
                       (strchr(op, '=') && (a == b) == (*op != '!'));
    return (value){x.is_known && y.is_known, *op == '|' ? a | b : *op == '&' ? a & b : holds};
}

static value parse_binary(parser *p, int level) {
    if (level == sizeof OPERATORS / sizeof *OPERATORS)
        return parse_operand(p);
    value result = parse_binary(p, level + 1);
    for (int i = 0; i < 4 && OPERATORS[level][i]; i++) {
        if (accept(p, OPERATORS[level][i])) {
            result = apply(OPERATORS[level][i], result, parse_binary(p, level + 1));
            i = -1;
        }
    }
    return result;
}

static value condition_of(const macro_table *macros, tp_token directive) {
    const tp_token first = tp_next_token(directive);
    if (tp_token_is_directive(directive, "else"))
        return known(1);
    if (tp_token_is_directive(directive, "if elif"))
        return evaluate(macros, first, 0);
    const value is_defined = look_up(macros, first).is_defined;
    return (value){is_defined.is_known,
                   is_defined.number == tp_token_is_directive(directive, "ifdef")};
}

/* ---- Copying the branches that may be taken ---- */

/* An #if that has not met its #endif. */
typedef struct group {
    bool is_copying; /* the present branch */
    bool is_over;    /* no later branch can be taken */
    bool stays;      /* some branch was undecided, so the directives are copied too */
} group;

typedef struct resolver {
    FILE *out;
    macro_table macros;
    group open[MAX_NESTING]; /* the first stands for the text outside any #if */
    int depth;
} resolver;

static void note_macro(resolver *r, tp_token directive) {
    macro noted = {tp_next_token(directive), known(tp_token_is_directive(directive, "define"))};
    for (int i = 1; i <= r->depth; i++)
        if (r->open[i].stays)
            noted.is_defined = UNKNOWN;
    r->macros.entry[r->macros.count++] = noted;
}

/* Returns the part of the directive's line that is to be copied, or NULL. */
static const char *enter_branch(resolver *r, tp_token directive) {
    group *now = &r->open[r->depth];
    const value condition = now->is_over ? known(0) : condition_of(&r->macros, directive);
    now->is_copying = !condition.is_known || condition.number;
    now->is_over |= condition.is_known && condition.number;
    if (condition.is_known) {
        fputs(condition.number && now->stays ? "#else\n" : "", r->out);
        return NULL;
    }
    const bool is_first = !now->stays && tp_token_is_directive(directive, "elif");
    now->stays = true;
    fputs(is_first ? "#if" : "", r->out);
    return is_first ? directive.start + directive.length : directive.start;
}

static const char *read_directive(resolver *r, tp_token directive) {
    const bool was_copying = r->open[r->depth].is_copying;
    if (tp_token_is_directive(directive, "if ifdef ifndef"))
        r->open[++r->depth] = (group){.is_over = !was_copying};
    if (r->depth > 0 && tp_token_is_directive(directive, "if ifdef ifndef elif else"))
        return enter_branch(r, directive);
    if (r->depth > 0 && tp_token_is_directive(directive, "endif"))
        return r->open[r->depth--].stays ? directive.start : NULL;
    if (was_copying && tp_token_is_directive(directive, "define undef"))
        note_macro(r, directive);
    return was_copying ? directive.start : NULL;
}

static tilepool_status resolve(resolver *r, const char *source) {
    r->open[0].is_copying = true;
    for (tp_token token = tp_first_token(source);; token = tp_next_token(token)) {
        if (token.length && !tp_token_begins_directive(token))
            continue;
        if (r->open[r->depth].is_copying)
            fwrite(source, 1, (size_t)(token.start - source), r->out);
        if (!token.length)
            return TILEPOOL_OK;
        if (r->depth + 1 == MAX_NESTING || r->macros.count == MAX_MACROS)
            return tp_fail(TILEPOOL_UNSUPPORTED, "a text has too many macros or nested #if lines");
        const tp_token last = tp_end_of_directive(token);
        const char *copied = read_directive(r, token);
        source = last.start + last.length;
        if (copied)
            fprintf(r->out, "%.*s\n", (int)(source - copied), copied);
    }
}

tilepool_status tp_resolve_conditionals(const char *source, char **resolved) {
    tp_text_stream text;
    TP_TRY(tp_text_stream_open(&text));
    resolver *r = calloc(1, sizeof *r);
    if (r)
        r->out = text.out;
    const tilepool_status status =
        r ? resolve(r, source) : tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a launcher");
    free(r);
    return tp_text_stream_close(&text, status, resolved);
}
