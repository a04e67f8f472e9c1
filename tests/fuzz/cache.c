/* A cache entry is accepted only if it is just what storing its code would write. */
#include "src/cache/disk.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const size_t code_size = tp_disk_entry_code_size((const char *)bytes, size, "key");
    /* Any other input serves as code, which must come back whole. */
    const tp_code code = {.bytes = bytes, .size = code_size ? code_size : size};
    size_t entry_size;
    char *entry = tp_disk_entry_make("key", &code, &entry_size);
    if (tp_disk_entry_code_size(entry, entry_size, "key") != code.size ||
        (code_size && (entry_size != size || memcmp(entry, bytes, size) != 0)))
        abort();
    free(entry);
    return 0;
}
