#include "src/generator/operations.h"

#include "src/generator/own_text.h"

#include <string.h>

/* What a built-in operation may define. */
static const char *const NAMES[] = {"op_parameters",
                                    "op_lift",
                                    "op_finish",
                                    "op_tap_slope",
                                    "op_tells_zeros",
                                    "op_finish_at",
                                    "op_window_slope",
                                    "op_gradient_at",
                                    "op_slope",
                                    "op_has_no_gradient",
                                    NULL};

/* 0 for one that is not generic. */
static int generic_facts_of(int op) {
    tp_operation operation;
    if (op == TILEPOOL_OWN ||
        tp_operation_of(&(tilepool_problem){.op = (tilepool_op)op}, &operation) != TILEPOOL_OK)
        return 0;
    const bool fits =
        tp_op_has(&operation, TP_SELECTS | TP_ADDS) && !tp_op_has(&operation, TP_SLOPE);
    return fits || tp_op_has(&operation, TP_MOMENTS) ? operation.facts : 0;
}

bool tp_op_is_generic(tilepool_op op) {
    return generic_facts_of((int)op) != 0;
}

int tp_generic_facts(int like) {
    int facts = 0;
    for (int op = 0; tp_ops[op].name; op++)
        if (!((generic_facts_of(op) ^ like) & TP_MOMENTS))
            facts |= generic_facts_of(op);
    return facts;
}

static void write_line_mark(FILE *out, const char *file) {
    fputs("#line 1 \"", out);
    /* A name may hold anything, and none of it may end the string. */
    for (const unsigned char *c = (const unsigned char *)file; *c; c++)
        fprintf(out, *c < ' ' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
    fputs("\"\n", out);
}

void tp_write_operation(FILE *out, const char *file, const char *text, bool is_own) {
    write_line_mark(out, file);
    if (is_own)
        tp_write_own_text(out, text);
    else
        fputs(text, out);
    fputs("\n\n", out);
}

static bool is_among(int op, int facts) {
    return generic_facts_of(op) && !(generic_facts_of(op) & ~facts);
}

static bool defines(int op, const char *function) {
    char call[32];
    snprintf(call, sizeof call, " %s(const", function);
    return strstr(tp_op_files[op].text, call);
}

static void write_switch(FILE *out, int facts, const char *function) {
    int last = -1;
    for (int op = 0; tp_ops[op].name; op++) {
        if (!is_among(op, facts) || !defines(op, function))
            continue;
        if (last < 0)
            fprintf(out, "#define %s(...) (", function);
        else
            fprintf(out, "a->choices.op == %d ? %s_%d(__VA_ARGS__) : ", last, function, last);
        last = op;
    }
    if (last >= 0)
        fprintf(out, "%s_%d(__VA_ARGS__))\n", function, last);
}

void tp_write_generic_operations(FILE *out, int facts) {
    for (int op = 0; tp_ops[op].name; op++) {
        if (!is_among(op, facts))
            continue;
        for (const char *const *name = NAMES; *name; name++)
            fprintf(out, "#define %s %s_%d\n", *name, *name, op);
        tp_write_operation(out, tp_op_files[op].file, tp_op_files[op].text, false);
        for (const char *const *name = NAMES; *name; name++)
            fprintf(out, "#undef %s\n", *name);
    }
    for (const char *const *name = NAMES; *name; name++)
        write_switch(out, facts, *name);
}
