/* Gives files to a fuzz target, in a build without libFuzzer. */
#include "src/system/file.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        char *bytes = NULL;
        size_t size = 0;
        fprintf(stderr, "%s\n", paths[i]);
        if (tp_file_read(paths[i], &bytes, &size) != TILEPOOL_OK)
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
        free(bytes);
    }
    return count < 2;
}
