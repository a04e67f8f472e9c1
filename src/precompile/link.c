/* Writes a table's source, and joins it with its kernels into one object file. */
#include "problems/error.h"
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/precompile/precompile.h"
#include "src/system/process.h"
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define QUOTED(...) #__VA_ARGS__
#define EXPANDED(...) QUOTED(__VA_ARGS__)

static void write_string(FILE *file, const char *text) {
    fputc('"', file);
    for (; *text; text++)
        fprintf(file, *text < ' ' || strchr("\"\\?", *text) ? "\\%03o" : "%c", *text & 0xff);
    fputc('"', file);
}

/* A CPU kernel is a function in an object of its own. A code object is included as data. */
static void declare(FILE *file, const tp_listed_kernel *kernel) {
    if (kernel->chip->vendor == TP_VENDOR_CPU) {
        fprintf(file, "void %s(void);\n", kernel->function);
        return;
    }
    fprintf(file, "extern const char %.17s[];\n", kernel->name);
    fprintf(file,
            "__asm__(\".pushsection .rodata; .balign 64; %.17s: .incbin \\\"%s\\\"; "
            ".popsection\");\n",
            kernel->name, kernel->name);
}

static void write_entry(FILE *file, const tp_listed_kernel *kernel) {
    char prelude[TP_PRELUDE_CAPACITY];
    tp_write_prelude(&kernel->key, prelude);
    fprintf(file, "{\"%s\", ", kernel->chip->name);
    write_string(file, prelude);
    struct stat facts = {0};
    stat(kernel->name, &facts);
    if (kernel->chip->vendor == TP_VENDOR_CPU)
        fprintf(file, ", 0, 0, %s},\n", kernel->function);
    else
        fprintf(file, ", %.17s, %lld, 0},\n", kernel->name, (long long)facts.st_size);
}

static void write_source(FILE *file, const tp_table_build *table) {
    fputs("#pragma GCC visibility push(hidden)\n" EXPANDED(TP_TABLE_TYPES) "\n", file);
    for (int i = 0; i < table->count; i++)
        declare(file, &table->kernels[i]);
    fputs("static const struct tp_table_entry entries[] = {\n", file);
    for (int i = 0; i < table->count; i++)
        write_entry(file, &table->kernels[i]);
    fprintf(file, "{0}};\nconst struct tilepool_kernel_table %s = {\"%s\", entries};\n",
            table->symbol, tp_kernel_text_hash());
    /* A kernel serves only a job with the very same operation text, so the table exports that
     * text. */
    if (table->op_text) {
        fprintf(file, "const char %s_op_source[] = ", table->symbol);
        write_string(file, table->op_text);
        fputs(";\n", file);
    }
}

static void write_object_names(FILE *file, const tp_table_build *table) {
    for (int i = 0; i < table->count; i++)
        if (table->kernels[i].chip->vendor == TP_VENDOR_CPU)
            fprintf(file, "%s\n", table->kernels[i].name);
}

static tilepool_status write_file(const char *path, const tp_table_build *table,
                                  void (*write_text)(FILE *, const tp_table_build *)) {
    FILE *file = fopen(path, "w");
    if (file)
        write_text(file, table);
    if (!file || fclose(file) != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot write %s: %m", path);
    return TILEPOOL_OK;
}

static void remove_unused_kernels(const tp_table_build *table) {
    glob_t found = {0};
    glob("k????????????????.*", 0, NULL, &found);
    for (size_t f = 0; f < found.gl_pathc; f++) {
        bool used = false;
        for (int i = 0; i < table->count && !used; i++)
            used = strcmp(found.gl_pathv[f], table->kernels[i].name) == 0;
        if (!used)
            remove(found.gl_pathv[f]);
    }
    globfree(&found);
}

tilepool_status tp_link_table(const tp_table_build *table, const char *output) {
    remove_unused_kernels(table);
    TP_TRY(write_file("table.c", table, write_source));
    TP_TRY(write_file("objects.txt", table, write_object_names));
    tp_command command = table->cc;
    TP_COMMAND_ADD(&command, "-fPIC", "-r", "-nostdlib", "table.c", "@objects.txt", "-o", output);
    char log[TP_OUTPUT_CAPACITY];
    return tp_process_run(command.argument, log);
}
