#include "src/generator/inliner.h"

#include "problems/error.h"

#include <string.h>

static bool starts_with(const char *line, const char *start) {
    return strncmp(line, start, strlen(start)) == 0;
}

/* Whether the line is `#include "PATH"`, or `#include MACRO` for a macro that is such a path. */
static bool read_include(const tp_inliner *to, const char *line, char path[TP_PATH_CAPACITY]) {
    if (!starts_with(line, "#include "))
        return false;
    const char *quoted = line + strlen("#include ");
    if (starts_with(quoted, "TP_")) {
        const int length =
            snprintf(path, TP_PATH_CAPACITY, "#define %.*s ", (int)strcspn(quoted, " \n"), quoted);
        const char *found = strstr(to->defines, path);
        quoted = found ? found + length : "";
    }
    if (*quoted++ != '"')
        return false;
    snprintf(path, TP_PATH_CAPACITY, "%.*s", (int)strcspn(quoted, "\""), quoted);
    return true;
}

const tp_embedded_file *tp_find_file(const tp_embedded_file *table, const char *path) {
    for (const tp_embedded_file *file = table; file && file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}

tilepool_status tp_inline_text(tp_inliner *to, const char *path, const char *text) {
    if (to->count == TP_MAX_INLINED_FILES)
        return tp_fail(TILEPOOL_FAILED, "a text includes over %d files", TP_MAX_INLINED_FILES);
    to->written[to->count++] = path;
    bool is_marked = false;
    for (int number = 1; *text; number++) {
        const size_t length = strcspn(text, "\n");
        char included[TP_PATH_CAPACITY];
        if (starts_with(text, "#include TP_OPERATION\n")) {
            to->write_operation(to);
            is_marked = false;
        } else if (read_include(to, text, included)) {
            TP_TRY(tp_inline_file(to, included));
            is_marked = false;
        } else if (is_marked || length) {
            if (!is_marked)
                fprintf(to->out, "#line %d \"%s\"\n", number, path);
            is_marked = true;
            fwrite(text, 1, starts_with(text, "#pragma once") ? 0 : length, to->out);
            fputc('\n', to->out);
        }
        text += length + (text[length] == '\n');
    }
    return TILEPOOL_OK;
}

tilepool_status tp_inline_file(tp_inliner *to, const char *path) {
    for (int i = 0; i < to->count; i++)
        if (strcmp(to->written[i], path) == 0)
            return TILEPOOL_OK;
    const tp_embedded_file *file = tp_find_file(tp_kernel_files, path);
    file = file ? file : tp_find_file(to->more_files, path);
    if (!file)
        return tp_fail(TILEPOOL_FAILED, "a text includes %s, which is not in this build", path);
    return tp_inline_text(to, file->path, file->text);
}
