#include "src/generator/comparisons.h"

#include "problems/token.h"

enum { MOST_NESTED = 16 };

/* What binds more loosely than a comparison, and so lies outside its operands. */
static bool separates(tp_token token) {
    return tp_token_is(token, ", ; = ? : & | ^ { } return else do case");
}

/* Where the comparison that begins with `first` ends, or NULL if that begins none. */
static const char *end_of_comparison(tp_token first) {
    tp_token at = first, last = first;
    bool compares = false;
    for (int depth = 0; depth || !(separates(at) || tp_token_is(at, ") ]"));
         at = tp_next_token(at)) {
        if (!at.length || at.in_directive)
            return NULL;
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

void tp_write_marking_comparisons(FILE *out, const char *text) {
    const char *ends[MOST_NESTED];
    int open = 0;
    bool may_begin = false;
    TP_EACH_TOKEN(at, text) {
        fwrite(text, 1, (size_t)(at.start - text), out);
        const char *end = may_begin && open < MOST_NESTED ? end_of_comparison(at) : NULL;
        if (end) {
            fputs(" TP_AS_MASK(", out);
            ends[open++] = end;
        }
        fwrite(at.start, 1, at.length, out);
        text = at.start + at.length;
        for (; open && ends[open - 1] == text; open--)
            fputc(')', out);
        may_begin = !at.in_directive && (separates(at) || tp_token_is(at, "( ["));
    }
    fputs(text, out);
}
