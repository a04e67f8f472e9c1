#include "problems/operation.h"

#include "problems/digest.h"
#include "problems/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_NAME = 1024, MAX_LISTED = 16, MAX_MESSAGE_BYTES = 512 };

static const tp_word FACTS[] = {{TP_SELECTS, "selects", ""},
                                {TP_ADDS, "adds", ""},
                                {TP_SLOPE, "slope", ""},
                                {TP_TAP_SLOPE, "tap_slope", "tap-slope"},
                                {TP_UNIT_SLOPE, "unit_slope", "unit-slope"},
                                {TP_DIVIDES, "divides", ""},
                                {TP_ORDERS_BITS, "orders_bits", "orders-bits"},
                                {TP_SQUARES, "squares", ""},
                                {TP_NORM, "norm", ""},
                                {TP_MAGNITUDE, "magnitude", ""},
                                {TP_MOMENTS, "moments", ""},
                                {0}};

int tp_op_line_of(const tp_operation *operation, const char *place) {
    int line = 1;
    for (const char *c = operation->text; c < place; c++)
        line += *c == '\n';
    return line;
}

tilepool_status tp_op_mistake(const tp_operation *operation, tp_token at, const char *format, ...) {
    char what[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return tp_fail(TILEPOOL_INVALID, "%s:%d: %s", operation->file,
                   tp_op_line_of(operation, at.start), what);
}

/* Reads "(name, ...)" after `at`, and leaves that at the closing bracket. */
static tilepool_status read_list(const tp_operation *operation, tp_token *at, tp_token *names,
                                 int *count) {
    *at = tp_next_token(*at);
    *count = 0;
    while (tp_token_is(*at, *count ? "," : "(") && *count < MAX_LISTED) {
        names[*count] = *at = tp_next_token(*at);
        if (!tp_token_is_name(*at))
            break;
        ++*count;
        *at = tp_next_token(*at);
        if (tp_token_is(*at, ")"))
            return TILEPOOL_OK;
    }
    return tp_op_mistake(operation, *at, "expected a list of names, such as (first, second)");
}

static tilepool_status read_facts(tp_operation *operation, const tp_token *names, int count) {
    for (const tp_token *name = names; name < names + count; name++) {
        const tp_word *fact = FACTS;
        while (fact->name && !tp_token_is(*name, fact->name))
            fact++;
        if (!fact->name)
            return tp_op_mistake(
                operation, *name,
                "a fact is one of selects, adds, divides, slope, tap_slope, unit_slope");
        operation->facts |= fact->value;
        if (fact->value == TP_MOMENTS)
            operation->values = TP_MOMENT_VALUES;
    }
    return TILEPOOL_OK;
}

static const char *contradiction(const tp_operation *operation) {
    const int facts = operation->facts;
    if (operation->values > TP_MAX_VALUES)
        return "OP_STATE has at most four values";
    if (operation->parameters > TP_MAX_PARAMETERS)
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
    tp_token at = tp_first_token(operation->text), names[MAX_LISTED];
    for (; at.length && (whole || !tp_token_is(at, "TP_FN")); at = tp_next_token(at)) {
        const tp_token statement = at;
        int count;
        if (!tp_token_is(at, "OP_STATE OP_PARAMETERS OP_FACTS"))
            continue;
        if (at.conditionals || at.in_directive)
            return tp_op_mistake(
                operation, at,
                "%.*s is read without a preprocessor, so it cannot be under #if or "
                "in a macro; a comment turns it off",
                (int)at.length, at.start);
        TP_TRY(read_list(operation, &at, names, &count));
        if (tp_token_is(statement, "OP_FACTS"))
            TP_TRY(read_facts(operation, names, count));
        else
            *(tp_token_is(statement, "OP_STATE") ? &operation->values : &operation->parameters) =
                count;
        if (contradiction(operation))
            return tp_op_mistake(operation, statement, "%s", contradiction(operation));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_op_require_parameters(const tp_operation *operation, int given) {
    if (given >= operation->parameters)
        return TILEPOOL_OK;
    tp_token at = tp_first_token(operation->text), names[MAX_LISTED];
    int count;
    while (!tp_token_is(at, "OP_PARAMETERS"))
        at = tp_next_token(at);
    TP_TRY(read_list(operation, &at, names, &count));
    return tp_op_mistake(
        operation, names[given],
        "the parameter %.*s is not given; op_parameters (--op-parameters) needs %d "
        "number%s",
        (int)names[given].length, names[given].start, count, count > 1 ? "s" : "");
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
    if (strnlen(operation->file, MAX_FILE_NAME) == MAX_FILE_NAME)
        return tp_fail(TILEPOOL_INVALID, "op_file is longer than %d bytes", MAX_FILE_NAME - 1);
    if (strnlen(operation->text, TP_MAX_OP_BYTES) == TP_MAX_OP_BYTES)
        return tp_fail(TILEPOOL_INVALID, "%s is longer than an operation's limit of 1 MB",
                       operation->file);
    if (strncmp(operation->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        operation->text += strlen(BYTE_ORDER_MARK);
    operation->digest = tp_digest(operation->text, strlen(operation->text));
    return read_statements(operation, true);
}

const char *tp_op_name(tilepool_op op) {
    return tp_word_name(tp_ops, (int)op);
}
