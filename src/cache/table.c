#include "src/cache/table.h"

#include "src/generator/generator.h"
#include <string.h>

bool tp_table_is_current(const tilepool_kernel_table *table) {
    return strcmp(table->text_hash, tp_kernel_text_hash()) == 0;
}

bool tp_table_has_chip(const tilepool_kernel_table *table, const tp_chip *chip) {
    if (!tp_table_is_current(table))
        return false;
    const struct tp_table_entry *entry = table->entries;
    while (entry->chip && strcmp(entry->chip, chip->name) != 0)
        entry++;
    return entry->chip;
}

bool tp_table_find(const tilepool_kernel_table *table, const tp_chip *chip, const char *prelude,
                   tp_code *code) {
    if (chip->emulated || !tp_table_is_current(table))
        return false;
    for (const struct tp_table_entry *entry = table->entries; entry->chip; entry++) {
        if (strcmp(entry->chip, chip->name) == 0 && strcmp(entry->prelude, prelude) == 0) {
            *code = (tp_code){entry->bytes, entry->size, (tp_cpu_kernel *)entry->function};
            return true;
        }
    }
    return false;
}
