#include "problems/op_file.h"

#include "problems/error.h"
#include "problems/operation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A text that fills the buffer is too long. It is refused later, when its job is checked. */
static tilepool_status read_text(const char *path, FILE *file, char *text) {
    const size_t length = fread(text, 1, TP_MAX_OP_BYTES, file);
    if (ferror(file))
        return tp_fail(TILEPOOL_INVALID, "%s: cannot read: %m", path);
    if (strlen(text) != length)
        return tp_fail(TILEPOOL_INVALID, "%s has a zero byte; an operation is UTF-8 text", path);
    return TILEPOOL_OK;
}

tilepool_status tp_op_file_read(const char *path, char **text) {
    *text = calloc(TP_MAX_OP_BYTES + 1, 1);
    if (!*text)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory to read %s", path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tp_fail(TILEPOOL_INVALID, "%s: cannot open: %m", path);
    const tilepool_status status = read_text(path, file, *text);
    fclose(file);
    return status;
}
