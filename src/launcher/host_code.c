#include "src/launcher/host_code.h"

#include "problems/error.h"
#include "src/generator/inliner.h"
#include "src/launcher/names.h"
#include "src/launcher/prefix.h"
#include "src/launcher/prune.h"
#include "src/launcher/tables.h"
#include "src/policy/pipelines.h"
#include "src/system/text_stream.h"

#include <ctype.h>
#include <stdlib.h>

/* ---- Joining the files ---- */

static bool is_c_file(const char *path) {
    return path[strlen(path) - 1] == 'c';
}

/* Two .c files may have private names in common, so each gets its path as a prefix. */
static tilepool_status inline_c_file(tp_inliner *to, const tp_embedded_file *file) {
    tp_text prefix = {0};
    for (const char *letter = strchr(file->path, '/') + 1; *letter != '.'; letter++)
        tp_append(&prefix, "%c", isalnum((unsigned char)*letter) ? *letter : '_');
    tp_append(&prefix, "_");
    tp_text_stream text;
    char *renamed;
    TP_TRY(tp_text_stream_open(&text));
    TP_TRY(tp_text_stream_close(
        &text, tp_write_private_prefixed(text.out, prefix.chars, file->text), &renamed));
    const tilepool_status status = tp_inline_text(to, file->path, renamed);
    free(renamed);
    return status;
}

static bool is_in_folder(const char *path, const tp_pipeline_def *pipeline) {
    tp_text folder = {0};
    tp_append(&folder, "pipeline/%s/", pipeline->folder ? pipeline->folder : pipeline->name);
    return strncmp(path, folder.chars, folder.length) == 0;
}

/* Writes a pipeline/list.h that has only the pipelines in use, and the host side of each. */
static tilepool_status inline_pipelines(tp_inliner *to, uint32_t in_use) {
    tp_text list = {0};
    tp_append(&list, "#define TP_EACH_PIPELINE(X)");
    for (int i = 0; i < TP_PIPELINES; i++) {
        if (!(in_use >> i & 1))
            continue;
        tp_append(&list, " X(%s, ", tp_pipelines[i]->name);
        for (const char *letter = tp_pipelines[i]->name; *letter; letter++)
            tp_append(&list, "%c", toupper((unsigned char)*letter));
        tp_append(&list, ")");
    }
    TP_TRY(tp_inline_text(to, "pipeline/list.h", list.chars));
    for (const tp_embedded_file *file = tp_host_files; file->path; file++) {
        bool is_needed = false;
        for (int i = 0; i < TP_PIPELINES; i++)
            is_needed |= in_use >> i & 1 && is_in_folder(file->path, tp_pipelines[i]);
        if (is_needed && is_c_file(file->path))
            TP_TRY(inline_c_file(to, file));
    }
    return TILEPOOL_OK;
}

/* Writes NAME.c for each NAME.h so far, and for those that it includes in turn. */
static tilepool_status inline_modules(tp_inliner *to) {
    for (int i = 0; i < to->count; i++) {
        tp_text path = {0};
        tp_append(&path, "%.*sc", (int)strlen(to->written[i]) - 1, to->written[i]);
        const tp_embedded_file *file = tp_find_file(tp_host_files, path.chars);
        /* A pipeline's host.c has been written with its folder. */
        if (file && !is_c_file(to->written[i]) && !strstr(file->path, "/host.c"))
            TP_TRY(inline_c_file(to, file));
    }
    return TILEPOOL_OK;
}

static tilepool_status join_files(FILE *out, const tp_launcher_contents *contents,
                                  const tp_platform *platform) {
    tp_inliner to = {.out = out, .more_files = tp_host_files};
    TP_TRY(tp_inline_file(&to, "include/tilepool/tilepool.h"));
    const bool plans = contents->request->free_count > 0;
    tp_write_counts(out, contents);
    TP_TRY(tp_inline_file(&to, "src/launcher/text/types.h"));
    if (plans) {
        TP_TRY(inline_pipelines(&to, contents->pipelines));
        TP_TRY(tp_inline_file(&to, "src/policy/pipelines.h"));
        TP_TRY(tp_inline_file(&to, "src/policy/schedule.h"));
    }
    fputs("#line 1 \"this launcher's tables\"\n", out);
    TP_TRY(tp_write_tables(out, contents, platform));
    TP_TRY(tp_inline_file(&to, platform->host_code));
    if (plans)
        TP_TRY(tp_inline_file(&to, "src/launcher/text/planner.h"));
    return inline_modules(&to);
}

/* ---- Fitting them for a header ---- */

/* Returns the closing bracket of the call that begins with `name`, and finds its first comma. */
static tp_token end_of_call(tp_token name, tp_token *comma) {
    *comma = (tp_token){0};
    int depth = 0;
    for (tp_token token = tp_next_token(name);; token = tp_next_token(token)) {
        depth += tp_depth_change(token);
        if (depth == 0 || !token.length)
            return token;
        if (depth == 1 && !comma->length && tp_token_is_mark(token, ","))
            *comma = token;
    }
}

/* A launcher has no messages, so `tp_fail(status, ...)` becomes `(status)`. Its system headers have
 * been included before it, and nothing of it is `extern "C"`. */
static void write_without_messages(FILE *out, const char *source) {
    tp_token previous = {.start = ""};
    TP_EACH_TOKEN(token, source) {
        const bool is_include = strncmp(token.start, "#include", strlen("#include")) == 0;
        const bool is_failure =
            tp_token_is(token, "tp_fail") && !tp_token_is_directive(previous, "define");
        previous = token;
        if (!is_include && !is_failure && !tp_token_is(token, "__cplusplus"))
            continue;
        fwrite(source, 1, (size_t)(token.start - source), out);
        source = token.start + token.length;
        if (is_failure) {
            tp_token comma;
            token = end_of_call(token, &comma);
            fwrite(source, 1, (size_t)(comma.start - source), out);
            source = token.start;
        } else if (!is_include) {
            fputs("TP_NEVER_DEFINED", out);
        }
    }
    fputs(source, out);
}

/* Several files may include one launcher, so each declaration gets a macro of text/begin.h that
 * keeps it private. This relies on tp_prune, which ends each declaration with a line break. One
 * that begins with a capital letter is a macro's call, and is left as it is. */
static void write_with_internal_linkage(FILE *out, const char *source) {
    int depth = 0;
    bool begins_declaration = true;
    TP_EACH_TOKEN(token, source) {
        const bool is_extern = tp_token_is(token, "extern");
        const bool lacks_static = begins_declaration && !token.in_directive &&
                                  tp_token_is_name(token) &&
                                  !isupper((unsigned char)*token.start) &&
                                  !tp_token_is(token, "static typedef enum struct");
        if (is_extern || lacks_static) {
            fprintf(out, "%.*s%s", (int)(token.start - source), source,
                    is_extern ? "TILEPOOL_EXTERN" : "TILEPOOL_PRIVATE ");
            source = token.start + (is_extern ? token.length : 0);
        }
        if (token.in_directive)
            continue;
        depth += tp_depth_change(token);
        begins_declaration =
            depth == 0 && token.start[token.length] == '\n' && tp_token_is_mark(token, ";})");
    }
    fputs(source, out);
}

/* Replaces *text with what `rewrite` makes of it. */
static tilepool_status apply(void (*rewrite)(FILE *out, const char *source), char **text) {
    tp_text_stream stream;
    char *old = *text;
    TP_TRY(tp_text_stream_open(&stream));
    rewrite(stream.out, old);
    TP_TRY(tp_text_stream_close(&stream, TILEPOOL_OK, text));
    free(old);
    return TILEPOOL_OK;
}

tilepool_status tp_write_host_code(FILE *out, const char *prefix,
                                   const tp_launcher_contents *contents,
                                   const tp_platform *platform) {
    tp_text_stream stream;
    char *joined, *pruned = NULL;
    TP_TRY(tp_text_stream_open(&stream));
    TP_TRY(tp_text_stream_close(&stream, join_files(stream.out, contents, platform), &joined));
    tilepool_status status = apply(write_without_messages, &joined);
    if (status == TILEPOOL_OK)
        status = tp_prune(joined, "tp_launcher_run tp_launcher_workspace", &pruned);
    if (status == TILEPOOL_OK)
        status = apply(write_with_internal_linkage, &pruned);
    if (status == TILEPOOL_OK) {
        fputs("#ifdef __cplusplus\nnamespace {\n#endif\n", out);
        status = tp_write_prefixed(out, prefix, pruned);
        fputs("#ifdef __cplusplus\n}\n#endif\n", out);
    }
    free(joined);
    free(pruned);
    return status;
}
