#include "problems/operation.h"

#include "problems/error.h"
#include "problems/text.h"

#include <string.h>

enum { MOST_FILE_NAME = 1024, MOST_LISTED = 16 };

static const tp_word FACTS[] = {{TP_SELECTS, "selects", ""},
                                {TP_ADDS, "adds", ""},
                                {TP_SLOPE, "slope", ""},
                                {TP_TAP_SLOPE, "tap_slope", "tap-slope"},
                                {TP_UNIT_SLOPE, "unit_slope", "unit-slope"},
                                {TP_DIVIDES, "divides", ""},
                                {TP_RANKS_BITS, "ranks_bits", "ranks-bits"},
                                {TP_SQUARES, "squares", ""},
                                {TP_NORM, "norm", ""},
                                {TP_MAGNITUDE, "magnitude", ""},
                                {0}};

typedef struct token {
    const char *start;
    size_t length;
} token;

static bool is_in_name(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is(token given, const char *text) {
    return given.length == strlen(text) && strncmp(given.start, text, given.length) == 0;
}

/* A name or one other character, past comments. It is empty at the end. */
static token next_token(token last) {
    const char *at = last.start + last.length;
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            break;
        const char *end = strstr(at + 2, at[1] == '*' ? "*/" : "\n");
        at = !end ? at + strlen(at) : end + (at[1] == '*' ? 2 : 1);
    }
    size_t length = 0;
    while (is_in_name(at[length]))
        length++;
    return (token){at, length || !*at ? length : 1};
}

static tilepool_status mistake(const tp_operation *operation, token at, const char *what) {
    int line = 1;
    for (const char *c = operation->text; c < at.start; c++)
        line += *c == '\n';
    return tp_fail(TILEPOOL_INVALID, "%s:%d: %s", operation->file, line, what);
}

/* Reads "(name, ...)" after `at`, and leaves that at the closing bracket. */
static tilepool_status read_list(const tp_operation *operation, token *at, token *names,
                                 int *count) {
    *at = next_token(*at);
    *count = 0;
    while (is(*at, *count ? "," : "(") && *count < MOST_LISTED) {
        names[*count] = *at = next_token(*at);
        if (!is_in_name(*at->start))
            break;
        ++*count;
        *at = next_token(*at);
        if (is(*at, ")"))
            return TILEPOOL_OK;
    }
    return mistake(operation, *at, "expected a list of names, such as (first, second)");
}

static tilepool_status read_facts(tp_operation *operation, const token *names, int count) {
    for (const token *name = names; name < names + count; name++) {
        const tp_word *fact = FACTS;
        while (fact->name && !is(*name, fact->name))
            fact++;
        if (!fact->name)
            return mistake(operation, *name,
                           "a fact is one of selects, adds, divides, slope, tap_slope, unit_slope");
        operation->facts |= fact->value;
    }
    return TILEPOOL_OK;
}

static const char *contradiction(const tp_operation *operation) {
    const int facts = operation->facts;
    if (operation->values > TP_MOST_VALUES)
        return "OP_STATE has at most four values";
    if (operation->parameters > TP_MOST_PARAMETERS)
        return "OP_PARAMETERS has at most four names";
    if (__builtin_popcount(facts & (TP_SLOPE | TP_TAP_SLOPE | TP_UNIT_SLOPE | TP_NORM)) > 1)
        return "an operation has only one kind of slope";
    if (facts & TP_SELECTS && facts & (TP_ADDS | TP_DIVIDES | TP_SLOPE | TP_NORM))
        return "an operation that selects neither adds nor divides, and its slope is a tap_slope";
    if (facts & (TP_SELECTS | TP_ADDS) && operation->values)
        return "the state of an operation that selects or adds is one pack, so it has no OP_STATE";
    if (facts & TP_DIVIDES && facts & (TP_SLOPE | TP_NORM))
        return "the slope of an operation that divides is a unit_slope or a tap_slope";
    return NULL;
}

/* A built-in file is read only up to its first function, since every plan pays for this. */
static tilepool_status read_statements(tp_operation *operation, bool whole) {
    token at = next_token((token){operation->text, 0}), names[MOST_LISTED];
    for (; at.length && (whole || !is(at, "TP_FN")); at = next_token(at)) {
        const token statement = at;
        int count;
        if (!is(at, "OP_STATE") && !is(at, "OP_PARAMETERS") && !is(at, "OP_FACTS"))
            continue;
        TP_TRY(read_list(operation, &at, names, &count));
        if (is(statement, "OP_FACTS"))
            TP_TRY(read_facts(operation, names, count));
        else
            *(is(statement, "OP_STATE") ? &operation->values : &operation->parameters) = count;
        if (contradiction(operation))
            return mistake(operation, statement, contradiction(operation));
    }
    return TILEPOOL_OK;
}

static token find(const tp_operation *operation, const char *name) {
    token at = next_token((token){operation->text, 0});
    while (at.length && !is(at, name))
        at = next_token(at);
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
        const token at = find(operation, functions[i].name);
        if (at.length && !functions[i].is_needed)
            return mistake(operation, at, functions[i].if_unasked);
        if (!at.length && functions[i].is_needed) {
            tp_text what = {0};
            tp_append(&what, "the file ends without a function %s", functions[i].name);
            return mistake(operation, at, what.chars);
        }
    }
    return TILEPOOL_OK;
}

tilepool_status tp_operation_of(const tilepool_problem *problem, tp_operation *operation) {
    if (problem->op != TILEPOOL_OWN) {
        *operation = tp_op_files[problem->op];
        return read_statements(operation, false);
    }
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    *operation = (tp_operation){.file = problem->op_file ? problem->op_file : "op_source",
                                .text = problem->op_source};
    if (!operation->text)
        return tp_fail(
            TILEPOOL_INVALID,
            "op own needs its text, which no problem line holds: --op-file, or op_source");
    if (strnlen(operation->file, MOST_FILE_NAME) == MOST_FILE_NAME)
        return tp_fail(TILEPOOL_INVALID, "op_file is longer than %d bytes", MOST_FILE_NAME - 1);
    if (strnlen(operation->text, TP_MOST_OP_BYTES) == TP_MOST_OP_BYTES)
        return tp_fail(TILEPOOL_INVALID, "%s is longer than an operation's limit of 1 MB",
                       operation->file);
    if (strncmp(operation->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        operation->text += strlen(BYTE_ORDER_MARK);
    TP_TRY(read_statements(operation, true));
    return check_functions(operation);
}

const char *tp_op_name(tilepool_op op) {
    return tp_word_name(tp_ops, (int)op);
}
