/* A list is read, or refused with its name and line. */
#include "problems/list.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static tilepool_status visit(const tp_job *job, const char *chip, void *line) {
    (void)chip;
    tp_job_line(job, line);
    return TILEPOOL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char line[TILEPOOL_LINE_CAPACITY];
    FILE *file = fmemopen((void *)bytes, size, "rb");
    if (!file)
        abort();
    if (tp_list_read_stream("list", file, visit, line) != TILEPOOL_OK &&
        strncmp(tilepool_error(), "list:", 5) != 0)
        abort();
    fclose(file);
    return 0;
}
