#include "src/generator/own_text.h"

#include "problems/token.h"

enum { MAX_NESTED = 16 };

/* What binds more loosely than a comparison, and so lies outside its operands. */
static bool separates(tp_token token) {
    return tp_token_is(token, ", ; = ? : & | ^ { } return else do case");
}

/* As `#define` does, and the operators # and ## do not. */
static bool starts_directive(tp_token token) {
    return *token.start == '#' && token.length > 1;
}

/* Whether `at` lies past the macro that `first` is in, or is a directive that interrupts code. */
static bool leaves_the_text_of(tp_token first, tp_token at) {
    return !at.length || at.in_directive != first.in_directive || starts_directive(at);
}

/* Where the comparison that begins with `first` ends, or NULL if that begins none. */
static const char *end_of_comparison(tp_token first) {
    tp_token at = first, last = first;
    bool compares = false;
    for (int depth = 0; depth || !(separates(at) || tp_token_is(at, ") ]"));
         at = tp_next_token(at)) {
        if (leaves_the_text_of(first, at)) {
            if (depth || !first.in_directive)
                return NULL;
            break; /* the end of a macro ends its last operand */
        }
        compares = compares || (!depth && tp_token_is(at, "< > <= >= == !="));
        depth += tp_token_is(at, "( [") - tp_token_is(at, ") ]");
        last = at;
    }
    /* A compound literal or an address cuts an operand short. */
    const bool is_whole =
        !tp_token_is(first, ". < > <= >= == !=") && !tp_token_is(at, "{") &&
        (tp_token_is_name(last) || tp_token_is_number(last) || tp_token_is(last, ") ]"));
    return compares && is_whole ? last.start + last.length : NULL;
}

/* The first value in the braces of `op_state name = {` or `(op_state){`, if `before` is followed by
 * that op_state. Else a token of no length. `{0}` is right as it stands. */
static tp_token first_value_after(tp_token before) {
    const tp_token brace = tp_initialiser_after(before, "op_state");
    if (!brace.length)
        return brace;
    const tp_token value = tp_next_token(brace);
    const bool is_zeros = tp_token_is(value, "0") && tp_token_is(tp_next_token(value), "}");
    return is_zeros ? (tp_token){0} : value;
}

/* Where the value at *value ends, or NULL if there is none to mark. Moves *value to the next. */
static const char *end_of_value(tp_token *value) {
    const tp_token first = *value;
    const char *end = NULL;
    *value = (tp_token){0};
    if (tp_token_is(first, ".")) { /* .name = */
        *value = tp_next_token(tp_next_token(tp_next_token(first)));
        return NULL;
    }
    tp_token at = first;
    for (int depth = 0; depth || !tp_token_is(at, ", }"); at = tp_next_token(at)) {
        if (!at.length || at.in_directive)
            return NULL;
        depth += tp_token_is(at, "( [ {") - tp_token_is(at, ") ] }");
        end = at.start + at.length;
    }
    if (tp_token_is(at, ","))
        *value = tp_next_token(at);
    return tp_token_is(first, "{") ? NULL : end;
}

/* The first token after the name and parameters of a #define. */
static tp_token body_of_macro(tp_token define) {
    const tp_token name = tp_next_token(define);
    tp_token at = tp_next_token(name);
    if (name.start[name.length] != '(')
        return at;
    while (at.length && !tp_token_is(at, ")"))
        at = tp_next_token(at);
    return tp_next_token(at);
}

/* A macro that an #if expands must stay something that the preprocessor can work out. */
static bool may_mark_macros(const char *text) {
    TP_EACH_TOKEN(at, text) {
        if (tp_token_is_directive(at, "if elif"))
            return false;
    }
    return true;
}

typedef struct marks {
    const char *ends[MAX_NESTED];
    int open;
} marks;

static void open_mark(FILE *out, const char *macro, const char *end, marks *all) {
    if (end && all->open < MAX_NESTED) {
        fprintf(out, " %s(", macro);
        all->ends[all->open++] = end;
    }
}

void tp_write_own_text(FILE *out, const char *text) {
    marks all = {0};
    tp_token value = {0}; /* the next one of a state */
    tp_token body = {0};  /* the first token of the macro that is being defined */
    const bool marks_macros = may_mark_macros(text);
    bool may_compare = false, has_state = false;
    TP_EACH_TOKEN(at, text) {
        if (!at.in_directive || starts_directive(at))
            body = marks_macros && tp_token_is_directive(at, "define") ? body_of_macro(at)
                                                                       : (tp_token){0};
        fwrite(text, 1, (size_t)(at.start - text), out);
        if (value.length && at.start == value.start)
            open_mark(out, "TP_AS_PACK", end_of_value(&value), &all);
        if (may_compare || (body.length && at.start == body.start))
            open_mark(out, "TP_AS_MASK", end_of_comparison(at), &all);
        fwrite(at.start, 1, at.length, out);
        text = at.start + at.length;
        for (; all.open && all.ends[all.open - 1] == text; all.open--)
            fputc(')', out);

        const bool is_code = !at.in_directive || (body.length && at.start >= body.start);
        may_compare = is_code && (separates(at) || tp_token_is(at, "( ["));
        has_state = has_state || tp_token_is(at, "OP_STATE");
        if (has_state && !value.length && !at.in_directive)
            value = first_value_after(at);
    }
    fputs(text, out);
}
