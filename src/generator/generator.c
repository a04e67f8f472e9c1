#include "src/generator/generator.h"

#include "problems/error.h"
#include "src/generator/kernel_text.h"
#include "src/generator/operations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_CAPACITY = 128, MAX_FILES = 128 };

typedef struct writer {
    FILE *out;
    const tp_key *key;
    const char *defines; /* where `#include MACRO` finds its path */
    const tp_kernel_file *written[MAX_FILES];
    int count;
} writer;

static const char *shim_of(const tp_chip *chip) {
    static const char *const names[] = {
        [TP_VENDOR_CPU] = "cpu", [TP_VENDOR_AMD] = "amd", [TP_VENDOR_NVIDIA] = "nvidia"};
    return chip->emulated ? "emulator" : names[chip->vendor];
}

/* What the kernel text needs to know of the chip, and the files that differ with it. */
static void write_target(const tp_key *key, const tp_chip *chip, char *text, size_t capacity) {
    const bool on_cpu = chip->vendor == TP_VENDOR_CPU;
    const bool has_vectors = chip->vendor != TP_VENDOR_NVIDIA || chip->emulated;
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(key, name);
    snprintf(text, capacity,
             "typedef %s tp_dim, tp_offset;\n"
             "#define TP_ON_CPU %d\n"
             "#define TP_WAVE_WIDTH %d\n"
             "#define TP_SHIM \"tile/shim/%s.h\"\n"
             "#define TP_VECTORS \"tile/%s.h\"\n"
             "#define TP_ENTRY \"tile/entry_%s.h\"\n"
             "#ifndef TP_KERNEL_NAME\n#define TP_KERNEL_NAME %s\n#endif\n"
             "#ifndef TP_LINKAGE\n#define TP_LINKAGE extern%s\n#endif\n",
             on_cpu || key->wide ? "long long" : "int", on_cpu, chip->wave_width, shim_of(chip),
             has_vectors ? "vector" : "vector_struct", on_cpu ? "cpu" : "gpu", name,
             on_cpu ? "" : " \"C\"");
}

/* A vendor's compiler says which chip it compiles for. The emulator's shim must be told. */
static void write_emulated_chip(const tp_chip *chip, char *text, size_t capacity) {
    const bool amd = chip->vendor == TP_VENDOR_AMD;
    const char *number = chip->name + strlen(amd ? "gfx" : "sm_");
    snprintf(text, capacity, "#define TP_GFX 0x%s\n#define TP_SM %ld\n", amd ? number : "0",
             amd ? 0 : strtol(number, NULL, 10));
}

static bool starts_with(const char *line, const char *start) {
    return strncmp(line, start, strlen(start)) == 0;
}

/* Whether the line is `#include "PATH"`, or `#include MACRO` for a macro that is such a path. */
static bool read_include(const writer *to, const char *line, char path[PATH_CAPACITY]) {
    if (!starts_with(line, "#include "))
        return false;
    const char *quoted = line + strlen("#include ");
    if (starts_with(quoted, "TP_")) {
        const int length =
            snprintf(path, PATH_CAPACITY, "#define %.*s ", (int)strcspn(quoted, " \n"), quoted);
        const char *found = strstr(to->defines, path);
        quoted = found ? found + length : "";
    }
    if (*quoted++ != '"')
        return false;
    snprintf(path, PATH_CAPACITY, "%.*s", (int)strcspn(quoted, "\""), quoted);
    return true;
}

static tilepool_status write_file(writer *to, const char *path);

/* An included file goes where it is first named, whatever `#if` stands around that line. */
static tilepool_status write_text(writer *to, const char *path, const char *text) {
    bool is_marked = false;
    for (int number = 1; *text; number++) {
        const size_t length = strcspn(text, "\n");
        char included[PATH_CAPACITY];
        if (starts_with(text, "#include TP_OPERATION\n")) {
            if (to->key->generic)
                tp_write_generic_operations(to->out, to->key->choices.facts);
            else
                tp_write_operation(to->out, to->key->op_file, to->key->op_text,
                                   to->key->choices.op == TILEPOOL_OWN);
            is_marked = false;
        } else if (read_include(to, text, included)) {
            TP_TRY(write_file(to, included));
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

static const tp_kernel_file *file_at(const char *path) {
    for (const tp_kernel_file *file = tp_kernel_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}

static tilepool_status write_file(writer *to, const char *path) {
    const tp_kernel_file *file = file_at(path);
    if (!file)
        return tp_fail(TILEPOOL_FAILED, "a kernel includes %s, which is not in this build", path);
    for (int i = 0; i < to->count; i++)
        if (to->written[i] == file)
            return TILEPOOL_OK;
    if (to->count == MAX_FILES)
        return tp_fail(TILEPOOL_FAILED, "a kernel includes over %d files", MAX_FILES);
    to->written[to->count++] = file;
    return write_text(to, path, file->text);
}

tilepool_status tp_generate(const tp_key *key, const tp_chip *chip, char **source) {
    char defines[2 * TP_PRELUDE_CAPACITY], path[PATH_CAPACITY];
    tp_write_prelude(key, defines);
    write_target(key, chip, defines + strlen(defines), TP_PRELUDE_CAPACITY);
    if (chip->emulated)
        write_emulated_chip(chip, defines + strlen(defines), sizeof defines - strlen(defines));
    const char *folder = key->folder[0] ? key->folder : key->pipeline;
    /* A pipeline whose threads work together on a GPU may have a kernel apart for that. */
    snprintf(path, sizeof path, "pipeline/%s/gpu_kernel.h", folder);
    if (chip->vendor == TP_VENDOR_CPU || !file_at(path))
        snprintf(path, sizeof path, "pipeline/%s/kernel.h", folder);

    char *text = NULL;
    size_t size = 0;
    writer to = {.out = open_memstream(&text, &size), .key = key, .defines = defines};
    if (!to.out)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a kernel's source");
    fprintf(to.out, "/* Generated by tilepool " TILEPOOL_VERSION " for %s. */\n%s", chip->name,
            defines);
    tilepool_status status = write_file(&to, path);
    const bool failed = ferror(to.out);
    if (fclose(to.out) != 0 || failed || !text)
        status = tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a kernel's source");
    if (status == TILEPOOL_OK)
        *source = text;
    else
        free(text);
    return status;
}
