#include "problems/op_mistakes.h"

#include "problems/error.h"

#include <string.h>

enum { MAX_OPEN_BRACKETS = 256 };

static tp_token find(const tp_operation *operation, const char *name) {
    tp_token at = tp_first_token(operation->text);
    while (at.length && !tp_token_is(at, name))
        at = tp_next_token(at);
    return at;
}

/* A compiler would blame the line that calls a missing function, which is not the user's. */
static tilepool_status check_functions(const tp_operation *operation) {
    const bool merges = !tp_op_has(operation, TP_SELECTS | TP_ADDS);
    const struct {
        const char *name, *if_unasked;
        bool is_needed;
    } functions[] = {{"op_init", "an operation that selects or adds has no op_init", merges},
                     {"op_lift", NULL, true},
                     {"op_merge", "an operation that selects or adds has no op_merge", merges},
                     {"op_finish", NULL, true},
                     {"op_slope", "op_slope needs OP_FACTS(slope)", tp_op_has(operation, TP_SLOPE)},
                     {"op_tap_slope", "op_tap_slope needs OP_FACTS(tap_slope)",
                      tp_op_has(operation, TP_TAP_SLOPE)}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const tp_token at = find(operation, functions[i].name);
        if (at.length && !functions[i].is_needed)
            return tp_op_mistake(operation, at, "%s", functions[i].if_unasked);
        if (!at.length && functions[i].is_needed)
            return tp_op_mistake(operation, at, "the file ends without a function %s",
                                 functions[i].name);
    }
    return TILEPOOL_OK;
}

/* Returns true if only a preprocessor could tell which brackets and functions the text has. */
static bool needs_preprocessing(const tp_operation *operation) {
    TP_EACH_TOKEN(at, operation->text) {
        if (at.in_directive ? tp_token_is(at, "TP_FN") : at.conditionals > 0)
            return true;
    }
    return false;
}

static tilepool_status check_brackets(const tp_operation *operation) {
    tp_token open[MAX_OPEN_BRACKETS];
    int depth = 0;
    TP_EACH_TOKEN(at, operation->text) {
        if (at.in_directive)
            continue;
        if (tp_token_is(at, "( [ {")) {
            if (depth == MAX_OPEN_BRACKETS)
                return tp_op_mistake(operation, at, "brackets are nested too deeply");
            open[depth++] = at;
        } else if (tp_token_is(at, ") ] }")) {
            const char opener = *at.start == ')' ? '(' : *at.start == ']' ? '[' : '{';
            if (!depth || (*open[depth - 1].start == '{' && opener != '{'))
                return tp_op_mistake(operation, at, "this %c closes nothing", *at.start);
            if (*open[depth - 1].start != opener)
                break;
            depth--;
        }
    }
    return depth ? tp_op_mistake(operation, open[depth - 1], "this %c is never closed",
                                 *open[depth - 1].start)
                 : TILEPOOL_OK;
}

/* A GPU's compiler would refuse a function without TP_FN. On a CPU, a function of the C library
 * with the same name might take its place. */
static tilepool_status check_functions_are_marked(const tp_operation *operation) {
    tp_token last = {.start = ""}, name = last;
    bool is_marked = false, is_data = false;
    int depth = 0;
    TP_EACH_TOKEN(at, operation->text) {
        if (at.in_directive)
            continue;
        if (depth == 0 && tp_token_is(at, "("))
            name = last;
        if (depth == 0 && tp_token_is(at, "{") && tp_token_is(last, ")") && !is_marked &&
            !is_data && !tp_token_is(name, "__attribute__"))
            return tp_op_mistake(operation, name, "the function %.*s must begin with TP_FN",
                                 (int)name.length, name.start);
        is_marked = is_marked || tp_token_is(at, "TP_FN");
        is_data = is_data || tp_token_is(at, "=");
        depth += tp_token_is(at, "( {") - tp_token_is(at, ") }");
        if (depth == 0 && tp_token_is(at, "; }"))
            is_marked = is_data = false;
        last = at;
    }
    return TILEPOOL_OK;
}

static bool is_zero(tp_token token) {
    return tp_token_is_number(token) && strspn(token.start, "0.fF") >= token.length;
}

/* Matches `{1e30f}` and the like, which set one lane of a pack and leave the others 0. */
static bool starts_lone_scalar(tp_token brace) {
    tp_token number = tp_next_token(brace);
    if (tp_token_is(number, "- +"))
        number = tp_next_token(number);
    return tp_token_is(brace, "{") && tp_token_is_number(number) && !is_zero(number) &&
           tp_token_is(tp_next_token(number), "}");
}

/* Returns true if the braces give values to single lanes. `{}` and `{0}` set them all to 0. */
static bool sets_lanes(tp_token brace) {
    const tp_token value = tp_next_token(brace);
    return tp_token_is(brace, "{") &&
           !tp_token_is(is_zero(value) ? tp_next_token(value) : value, "}");
}

/* Matches `tp_pack gain = {k}`, and the inner braces of `op_state s = {{k}, {-k}}`. */
static bool starts_pack_in_braces(const tp_operation *operation, tp_token before) {
    const tp_token pack =
        tp_initialiser_after(before, operation->values ? "tp_pack" : "tp_pack op_state");
    if (pack.length)
        return sets_lanes(pack);
    int depth = 0;
    for (tp_token at = tp_initialiser_after(before, "op_state"); at.length;
         at = tp_next_token(at)) {
        if (depth == 1 && sets_lanes(at) && !tp_token_is(before, ")"))
            return true;
        depth += tp_token_is(at, "{") - tp_token_is(at, "}");
        if (!depth)
            break;
        before = at;
    }
    return false;
}

static bool starts_cast_to_pack(tp_token before, tp_token bracket) {
    const tp_token type = tp_next_token(bracket), end = tp_next_token(type);
    return (!tp_token_is_name(before) || tp_token_is(before, "return")) &&
           tp_token_is(bracket, "(") && tp_token_is(type, "tp_pack op_state") &&
           tp_token_is(end, ")") && !tp_token_is(tp_next_token(end), "{");
}

static tilepool_status check_packs(const tp_operation *operation) {
    tp_token last = {.start = ""};
    TP_EACH_TOKEN(at, operation->text) {
        if (!at.conditionals && (starts_lone_scalar(at) || starts_pack_in_braces(operation, last)))
            return tp_op_mistake(operation, at,
                                 "a scalar in braces fills only one lane; write tp_splat(scalar)");
        if (!at.conditionals && starts_cast_to_pack(last, at))
            return tp_op_mistake(operation, at,
                                 "a cast to a pack keeps the bits and converts nothing; write "
                                 "tp_select(mask, yes, no) or tp_splat(scalar)");
        last = at;
    }
    return TILEPOOL_OK;
}

tilepool_status tp_op_check_text(const tp_operation *operation) {
    if (!needs_preprocessing(operation)) {
        TP_TRY(check_brackets(operation));
        TP_TRY(check_functions_are_marked(operation));
    }
    TP_TRY(check_packs(operation));
    return check_functions(operation);
}
