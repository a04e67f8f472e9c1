#include "problems/list.h"

#include "problems/error.h"
#include "problems/ignored.h"
#include "problems/text.h"

#include <errno.h>
#include <string.h>

enum { MAX_LINE_BYTES = 4 * TILEPOOL_LINE_CAPACITY, MAX_COMBINATIONS = 4096 };

typedef struct list_reader {
    const char *path;
    long line;
    tp_own_op own;
    tp_list_visitor *visit;
    tp_list_warner *warn; /* may be NULL */
    void *user;
} list_reader;

/* Splits a flag's value in place, so that each alternative ends in a zero byte. Returns their
 * number. */
static int cut_alternatives(tp_flag flag, char *value) {
    const char *separators = flag < TP_FLAG_SHAPE ? ",|" : "|";
    int count = 1;
    for (; (value = strpbrk(value, separators)); count++)
        *value++ = '\0';
    return count;
}

/* Cuts the chip's name and its colon off the front of a line, if it has them. */
static const char *cut_chip(char **line) {
    char *name = *line + strspn(*line, " \t"), *end = name + strcspn(name, "-: \t");
    char *colon = end + strspn(end, " \t");
    if (*colon != ':')
        return NULL;
    *line = colon + 1;
    *end = '\0';
    for (char *letter = name; letter < end; letter++)
        *letter = tp_lower(*letter);
    return name;
}

static tilepool_status visit_line(char *line, const list_reader *reader) {
    const char *chip = cut_chip(&line);
    tp_flags first = {.sum_default = TP_SUM_KEEPS_TYPE};
    TP_TRY(tp_flags_split(line, &first));
    first.axis_order = first.value[TP_FLAG_LAYOUT];

    int counts[TP_FLAGS], combinations = 1;
    bool blank = !chip;
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++) {
        counts[flag] = first.value[flag] ? cut_alternatives(flag, (char *)first.value[flag]) : 1;
        blank = blank && !first.value[flag];
        combinations *= counts[flag];
        if (combinations > MAX_COMBINATIONS)
            return tp_fail(TILEPOOL_UNSUPPORTED, "the alternatives make more than %d problems",
                           MAX_COMBINATIONS);
    }

    const char *ignored[TP_FLAGS] = {0};
    for (int combination = 0; !blank && combination < combinations; combination++) {
        tp_flags flags = first;
        for (int flag = TP_FLAGS - 1, rest = combination; flag >= 0; rest /= counts[flag--])
            for (int skip = rest % counts[flag]; skip > 0; skip--)
                flags.value[flag] += strlen(flags.value[flag]) + 1;
        const tp_word *op =
            flags.value[TP_FLAG_OP] ? tp_word_find(tp_ops, flags.value[TP_FLAG_OP]) : NULL;
        if (op && op->value == TILEPOOL_OWN)
            flags.own = reader->own;
        flags.own.may_lack_parameters = true;
        tp_described_job described;
        TP_TRY(tp_flags_describe(&flags, &described));
        TP_TRY(reader->visit(&described.resolved, chip, reader->user));
        for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
            if (!combination || ignored[flag])
                ignored[flag] = tp_why_ignored(&flags, &described.resolved, flag);
    }
    for (tp_flag flag = 0; reader->warn && flag < TP_FLAGS; flag++)
        if (ignored[flag])
            reader->warn(reader->path, reader->line, flag, ignored[flag]);
    return TILEPOOL_OK;
}

/* Reads up to the line's end, which may be LF, CRLF or CR, and leaves out the comment. */
static tilepool_status read_line(FILE *file, char line[MAX_LINE_BYTES]) {
    size_t length = 0;
    bool in_comment = false;
    int byte = 0;
    while ((byte = getc(file)) != EOF && byte != '\n' && byte != '\r') {
        if (!byte)
            return tp_fail(TILEPOOL_INVALID, "has a zero byte; save the list as UTF-8 text");
        if (length == MAX_LINE_BYTES - 1)
            return tp_fail(TILEPOOL_INVALID, "the line is longer than %zu bytes", length);
        in_comment = in_comment || byte == '#';
        if (!in_comment)
            line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (byte == '\r' && (byte = getc(file)) != '\n')
        ungetc(byte, file);
    return ferror(file) ? tp_fail(TILEPOOL_FAILED, "cannot read: %m") : TILEPOOL_OK;
}

static tilepool_status read_lines(FILE *file, list_reader *reader) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    for (reader->line = 1; !feof(file); reader->line++) {
        char line[MAX_LINE_BYTES];
        tilepool_status status = read_line(file, line);
        if (status == TILEPOOL_OK)
            status = visit_line(strncmp(line, byte_order_mark, 3) ? line : line + 3, reader);
        if (status != TILEPOOL_OK)
            return tp_fail(status, "%s:%ld: %s", reader->path, reader->line, tilepool_error());
    }
    return TILEPOOL_OK;
}

tilepool_status tp_list_read_stream(const char *path, FILE *file, tp_list_visitor *visit,
                                    void *user) {
    return read_lines(file, &(list_reader){.path = path, .visit = visit, .user = user});
}

tilepool_status tp_list_read_with_op(const char *path, tp_own_op own, tp_list_visitor *visit,
                                     tp_list_warner *warn, void *user) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tp_fail(errno == ENOMEM ? TILEPOOL_NO_MEMORY : TILEPOOL_INVALID,
                       "%s: cannot open: %m", path);
    const tilepool_status status = read_lines(
        file, &(list_reader){.path = path, .own = own, .visit = visit, .warn = warn, .user = user});
    fclose(file);
    return status;
}

tilepool_status tp_list_read(const char *path, tp_list_visitor *visit, void *user) {
    return tp_list_read_with_op(path, (tp_own_op){0}, visit, NULL, user);
}
