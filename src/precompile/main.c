/* The command line of tilepool-precompile. */
#include "problems/error.h"
#include "problems/op_file.h"
#include "src/precompile/precompile.h"
#include "src/system/file.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: tilepool-precompile --name SYMBOL --folder DIR [OPTION]... LIST...\n"
    "Builds DIR/table.o, which holds the kernels of the problem lists as the\n"
    "tilepool_kernel_table SYMBOL. CMake projects call tilepool_precompile() instead.\n"
    "  --chip NAME    cpu, or an AMD chip such as gfx942; may be repeated\n"
    "  --op-file FILE the operation of the lines that say --op own; its text becomes\n"
    "                 the string SYMBOL_op_source\n"
    "  --generic      add the generic kernels\n"
    "  --list-level L of the CPU levels, only L gets the kernels of the lists\n"
    "  --cc WORD      the C compiler (default cc); repeated, its flags\n"
    "  --hipcc WORD   the same for hipcc (the default), amdclang++ or clang\n"
    "  --rocprim DIR  reduce across lanes with the rocPRIM whose headers are in DIR\n";

static tilepool_status add_chip(tp_table_build *table, const char *name) {
    tp_chip chip;
    if (tp_chip_find(name, &chip) != TILEPOOL_OK || chip.vendor == TP_VENDOR_NVIDIA)
        return tp_fail(TILEPOOL_INVALID, "--chip %s is neither cpu nor an AMD chip", name);
    for (int i = 0; i < table->chip_count; i++)
        if (strcmp(table->chips[i].name, chip.name) == 0)
            return TILEPOOL_OK;
    if (table->chip_count == TP_MAX_CHIPS)
        return tp_fail(TILEPOOL_UNSUPPORTED, "there are more than %d chips", TP_MAX_CHIPS);
    table->chips[table->chip_count++] = chip;
    return TILEPOOL_OK;
}

static tilepool_status add_chips(tp_table_build *table, const char *name) {
    if (strcmp(name, "cpu") != 0)
        return add_chip(table, name);
    for (const char *const *level = tp_cpu_levels; *level; level++)
        TP_TRY(add_chip(table, *level));
    return TILEPOOL_OK;
}

static tilepool_status set_list_level(tp_table_build *table, const char *name) {
    for (const char *const *level = tp_cpu_levels; *level; level++) {
        if (strcmp(name, *level) == 0) {
            table->list_level = *level;
            return TILEPOOL_OK;
        }
    }
    return tp_fail(TILEPOOL_INVALID,
                   "--list-level is '%s', not baseline or, on x86-64, avx2 or avx512", name);
}

static tilepool_status read_flags(int argc, char **argv, tp_table_build *table, const char **folder,
                                  bool *generic) {
    static const struct option flags[] = {{"name", 1, NULL, 'n'},       {"folder", 1, NULL, 'f'},
                                          {"chip", 1, NULL, 't'},       {"generic", 0, NULL, 'g'},
                                          {"cc", 1, NULL, 'c'},         {"hipcc", 1, NULL, 'h'},
                                          {"rocprim", 1, NULL, 'r'},    {"op-file", 1, NULL, 'o'},
                                          {"list-level", 1, NULL, 'l'}, {0}};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'n')
            table->symbol = optarg;
        else if (flag == 'f')
            *folder = optarg;
        else if (flag == 't')
            TP_TRY(add_chips(table, optarg));
        else if (flag == 'g')
            *generic = true;
        else if (flag == 'c' || flag == 'h')
            TP_COMMAND_ADD(flag == 'c' ? &table->cc : &table->hipcc, optarg);
        else if (flag == 'l')
            TP_TRY(set_list_level(table, optarg));
        else if (flag == 'r')
            table->rocprim = optarg;
        else if (flag == 'o' && table->op_file)
            return tp_fail(TILEPOOL_INVALID, "a table takes one --op-file; make a table for each");
        else if (flag == 'o')
            table->op_file = optarg;
        else
            return tp_fail(TILEPOOL_INVALID, "%s", usage);
    }
    if (!table->symbol || !*folder || !table->chip_count)
        return tp_fail(TILEPOOL_INVALID, "--name, --folder and --chip are needed\n%s", usage);
    if (!tp_is_identifier(table->symbol))
        return tp_fail(TILEPOOL_INVALID, "--name '%s' is not a C identifier", table->symbol);
    if (!table->cc.count)
        TP_COMMAND_ADD(&table->cc, "cc");
    for (int i = 0; i < table->chip_count; i++)
        if (table->chips[i].vendor == TP_VENDOR_AMD && !table->hipcc.count)
            TP_COMMAND_ADD(&table->hipcc, "hipcc");
    return TILEPOOL_OK;
}

static tilepool_status precompile(int argc, char **argv, tp_table_build *table) {
    const char *folder = NULL;
    bool generic = false;
    TP_TRY(read_flags(argc, argv, table, &folder, &generic));
    if (table->op_file)
        TP_TRY(tp_op_file_read(table->op_file, &table->op_text));
    if (generic)
        TP_TRY(tp_collect_generic(table));
    for (int i = optind; i < argc; i++)
        TP_TRY(tp_collect_list(table, argv[i]));
    if (table->op_file && !table->has_own_line)
        fprintf(stderr, "warning: --op-file is ignored: no line of the lists says --op own\n");
    printf("Precompiling %d kernels for", table->count);
    for (int i = 0; i < table->chip_count; i++)
        printf(" %s", table->chips[i].name);
    puts("");
    fflush(stdout);

    static char rocprim[PATH_MAX];
    if (table->rocprim && !realpath(table->rocprim, rocprim))
        return tp_fail(TILEPOOL_INVALID, "--rocprim %s: %m", table->rocprim);
    table->rocprim = table->rocprim ? rocprim : NULL;
    TP_TRY(tp_folder_make(folder));
    if (chdir(folder) != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot enter %s: %m", folder);
    setenv("HIP_PLATFORM", "amd", 1); /* hipcc guesses NVIDIA when it finds nvcc */
    TP_TRY(tp_build_kernels(table));
    return tp_link_table(table, "table.o");
}

int main(int argc, char **argv) {
    static tp_table_build table;
    const tilepool_status status = precompile(argc, argv, &table);
    if (status != TILEPOOL_OK)
        fprintf(stderr, "%s\n", tilepool_error());
    free(table.kernels);
    free(table.op_text);
    return status != TILEPOOL_OK;
}
