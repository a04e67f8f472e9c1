/* Keys are compared by the lines of their preludes, so this file names no field of a key. */
#include "src/cache/nearest_key.h"

#include "src/generator/generator.h"
#include <limits.h>
#include <string.h>

enum { MAX_LINES_SHOWN = 8 };

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static bool has_line(const char *prelude, const char *line) {
    for (; *prelude; prelude = next_line(prelude))
        if (strncmp(prelude, line, next_line(line) - line) == 0)
            return true;
    return false;
}

/* "#define TP_ENDING TP_BLENDS" becomes "ENDING BLENDS". */
static void append_plainly(tp_text *text, const char *line) {
    static const char *const noise[] = {"#define ", "typedef ", "TP_", "/* ", " */", ";"};
    while (*line && *line != '\n') {
        size_t skipped = 0;
        for (size_t i = 0; i < sizeof noise / sizeof *noise && !skipped; i++)
            if (strncmp(line, noise[i], strlen(noise[i])) == 0)
                skipped = strlen(noise[i]);
        if (!skipped)
            tp_append(text, "%c", *line);
        line += skipped ? skipped : 1;
    }
}

/* Counts the lines of `prelude` that `other` lacks, and lists them unless `list` is NULL. */
static int own_lines(const char *prelude, const char *other, tp_text *list) {
    int count = 0;
    for (const char *line = prelude; *line; line = next_line(line)) {
        if (has_line(other, line))
            continue;
        if (list && count < MAX_LINES_SHOWN) {
            tp_append(list, "%s", count ? ", " : "");
            append_plainly(list, line);
        }
        count++;
    }
    if (list && count > MAX_LINES_SHOWN)
        tp_append(list, " and %d more", count - MAX_LINES_SHOWN);
    return count;
}

void tp_explain_absence(const tilepool_kernel_table *const *tables, const tp_chip *chip,
                        const tp_key *key, tp_text *text) {
    char needed[TP_PRELUDE_CAPACITY];
    tp_write_prelude(key, needed);
    const char *nearest = NULL;
    int fewest = INT_MAX;
    bool any_table = false;
    for (; *tables && !chip->emulated; tables++) {
        if (*tables == &tp_builtin_kernels)
            continue;
        if (!tp_table_is_current(*tables)) {
            tp_append(text, "; a table in the options is from another release of tilepool");
            continue;
        }
        any_table = true;
        for (const struct tp_table_entry *entry = (*tables)->entries; entry->chip; entry++) {
            if (strcmp(entry->chip, chip->name) != 0)
                continue;
            const int differences = own_lines(needed, entry->prelude, NULL);
            if (differences < fewest) {
                fewest = differences;
                nearest = entry->prelude;
            }
        }
    }
    if (nearest) {
        tp_append(text, "; the job needs a kernel with (");
        own_lines(needed, nearest, text);
        tp_append(text, "), where the nearest in the options' tables has (");
        own_lines(nearest, needed, text);
        tp_append(text, ")");
    } else if (any_table) {
        tp_append(text, "; the options' tables have no kernel at all for %s", chip->name);
    }
}
