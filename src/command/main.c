/* Reads the command line, runs its verb, and reports a failure. */
#include "problems/error.h"
#include "problems/names.h"
#include "problems/op_file.h"
#include "problems/text.h"
#include "src/command/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTION(name) (1U << TP_OPTION_##name)

/* Every verb takes these, so that one set of flags serves a whole script. */
enum {
    ANY_VERB =
        OPTION(DEVICE) | OPTION(NO_COMPILE) | OPTION(CACHE_DIR) | OPTION(TUNING) | OPTION(VERBOSE)
};

enum {
    RANGE_FILES = OPTION(OFFSETS) | OPTION(STARTS) | OPTION(ENDS),
    BOUNDS_FILES = RANGE_FILES | OPTION(BOXES),
    WITH_FILES = OPTION(OP_FILE) | OPTION(INDICES) | OPTION(MASK) | OPTION(OUTPUT) | OPTION(VERIFY),
    WITHOUT_FILES = OPTION(OP_FILE) | OPTION(INDICES)
};

typedef struct verb {
    const char *name;
    tp_verb *run;
    bool takes_file;
    unsigned options;
} verb;

static const verb VERBS[] = {
    {"run", tp_verb_run, true, WITH_FILES | BOUNDS_FILES | OPTION(PRIOR)},
    {"grad", tp_verb_grad, true, WITH_FILES | BOUNDS_FILES | OPTION(PRIOR) | OPTION(INPUT)},
    {"unpool", tp_verb_unpool, true, WITH_FILES | RANGE_FILES},
    {"shape", tp_verb_shape, false, WITHOUT_FILES},
    {"gen", tp_verb_gen, false, WITHOUT_FILES | OPTION(TARGET) | OPTION(LAUNCHER)},
    {"plan", tp_verb_plan, true, WITHOUT_FILES | OPTION(TARGET)},
    {"compile", tp_verb_compile, true, WITHOUT_FILES | OPTION(TARGET)},
    {"bench", tp_verb_bench, false, WITHOUT_FILES | BOUNDS_FILES | OPTION(VERIFY)},
    {"tune", tp_verb_tune, true, OPTION(OP_FILE) | OPTION(OUTPUT)},
    {"check", tp_verb_check, false, OPTION(SECONDS)},
    {"devices", tp_verb_devices, false, 0},
};
enum { VERB_COUNT = sizeof VERBS / sizeof *VERBS };

static bool is_word(const char *word, const char *text) {
    return tp_same_word(word, strlen(word), text);
}

/* Says what stands in for a file that the verb does not take. */
static const char *hint_for(const verb *chosen, tp_option option) {
    if (chosen->options & OPTION(MASK))
        return "";
    return option == TP_OPTION_MASK    ? "; a job without files has --mask-shape"
           : option == TP_OPTION_BOXES ? "; a job without files has --max-boxes"
           : RANGE_FILES >> option & 1 ? "; a job without files has --ranges"
                                       : "";
}

static tilepool_status read_arguments(const verb *chosen, char **words, tp_request *request) {
    const tp_flag_name names[TP_OPTIONS] = {
        [TP_OPTION_OUTPUT] = {"-o", false},
        [TP_OPTION_INPUT] = {"--input", false},
        [TP_OPTION_INDICES] = {"--indices", (chosen->options & WITH_FILES) != WITH_FILES},
        [TP_OPTION_MASK] = {"--mask", false},
        [TP_OPTION_PRIOR] = {"--prior", false},
        [TP_OPTION_OFFSETS] = {"--offsets", false},
        [TP_OPTION_STARTS] = {"--starts", false},
        [TP_OPTION_ENDS] = {"--ends", false},
        [TP_OPTION_BOXES] = {"--boxes", false},
        [TP_OPTION_OP_FILE] = {"--op-file", false},
        [TP_OPTION_TARGET] = {"--target", false},
        [TP_OPTION_LAUNCHER] = {"--launcher", false},
        [TP_OPTION_VERIFY] = {"--verify", true},
        [TP_OPTION_SECONDS] = {"--seconds", false},
        [TP_OPTION_DEVICE] = {"--device", false},
        [TP_OPTION_NO_COMPILE] = {"--no-compile", true},
        [TP_OPTION_CACHE_DIR] = {"--cache-dir", false},
        [TP_OPTION_TUNING] = {"--tuning", false},
        [TP_OPTION_VERBOSE] = {"--verbose", true},
    };
    const tp_extra_flags options = {names, request->option, TP_OPTIONS};
    bool only_files = false;
    for (int at = 0; words[at];) {
        if (!only_files && !strcmp(words[at], "--"))
            only_files = ++at;
        else if (!only_files && words[at][0] == '-')
            TP_TRY(tp_flags_take(&request->flags, &options, words, &at));
        else if (chosen->takes_file && !request->file)
            request->file = words[at++];
        else
            return tp_fail(TILEPOOL_INVALID,
                           "'%s' is not a flag, and `tilepool %s` takes %s file; write a list "
                           "without spaces, as 3x3",
                           words[at], chosen->name, chosen->takes_file ? "only one" : "no");
    }

    for (tp_option option = 0; option < TP_OPTIONS; option++) {
        int on = true;
        if (request->option[option] && !((chosen->options | ANY_VERB) >> option & 1))
            return tp_fail(TILEPOOL_INVALID, "%s does not go with `tilepool %s`%s",
                           names[option].name, chosen->name, hint_for(chosen, option));
        if (request->option[option] && names[option].is_switch)
            TP_TRY(tp_word_read(names[option].name, tp_booleans, request->option[option], &on));
        if (!on)
            request->option[option] = NULL;
    }
    return TILEPOOL_OK;
}

static tilepool_status read_op_file(tp_request *request) {
    const char *path = request->option[TP_OPTION_OP_FILE];
    if (!path)
        return TILEPOOL_OK;
    TP_TRY(tp_op_file_read(path, &request->op_text));
    request->flags.own = (tp_own_op){.source = request->op_text, .file = path};
    return TILEPOOL_OK;
}

static tilepool_status dispatch(char **words, tp_request *request) {
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
        const bool help = is_word("--help", *word) || is_word("-h", *word);
        if (help || is_word("help", words[0]))
            return tp_print_help(stdout), TILEPOOL_OK;
        if (is_word("--version", *word))
            return printf("tilepool %s\n", tilepool_version()), TILEPOOL_OK;
    }
    tp_text known = {0};
    for (const verb *candidate = VERBS; candidate < VERBS + VERB_COUNT; candidate++) {
        if (is_word(candidate->name, words[0])) {
            TP_TRY(read_arguments(candidate, words + 1, request));
            TP_TRY(tp_single_translate(&request->flags, &request->single));
            TP_TRY(read_op_file(request));
            return candidate->run(request);
        }
        tp_append(&known, "%s%s", known.length ? ", " : "", candidate->name);
    }
    return tp_fail(TILEPOOL_INVALID, "'%s' is not one of the commands %s; see tilepool --help",
                   words[0], known.chars);
}

/* The library's messages start with a field's name, and here its flag is the better name. */
static void report(const tp_request *request, const char *message) {
    char field[32];
    snprintf(field, sizeof field, "%.*s", (int)strcspn(message, " "), message);
    const char *flag = is_word("in-type", field) ? "--type" : NULL;
    for (int i = 0; i < TP_FLAGS; i++)
        if (is_word(tp_flag_names[i].name + 2, field))
            flag = tp_flag_names[i].name;
    if (request->op_text && is_word("op", field))
        flag = "--op-file";
    fprintf(stderr, "tilepool: %s%s\n", flag ? flag : "", flag ? message + strlen(field) : message);
}

int main(int count, char **arguments) {
    if (count < 2)
        return tp_print_help(stderr), 2;
    tp_request request = {.flags.sum_default = TP_SUM_WIDENS};
    tilepool_status status = dispatch(arguments + 1, &request);
    if (status == TILEPOOL_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = tp_fail(TILEPOOL_FAILED, "cannot write to standard output: %m");
    if (status != TILEPOOL_OK)
        report(&request, tilepool_error());
    tilepool_context_destroy(request.context);
    free(request.op_text);
    return status == TILEPOOL_OK ? 0 : status == TILEPOOL_INVALID ? 2 : 1;
}
