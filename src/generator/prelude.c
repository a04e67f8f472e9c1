/* The typedefs and constants that specialise the kernel text. */
#include "problems/operation.h"
#include "problems/types.h"
#include "src/generator/generator.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert((int)TP_DIVISOR_NUMBER == (int)TILEPOOL_DIVISOR_NUMBER &&
                   (int)TP_BORDER_CONSTANT == (int)TILEPOOL_BORDER_NUMBER,
               "kernels number these as the public header does");

static const char *const ENDINGS[] = {"NO_ENDING", "SCALES", "BLENDS"};
static const char *const INDEXINGS[] = {"NO_INDICES", "INDEX_IS_ARGMAX", "INDEX_PAST_ORIGIN",
                                        "INDEX_FROM_NUMBERS"};
static const char *const DIVISORS[] = {"DIVISOR_VALID", "DIVISOR_PADDED", "DIVISOR_WINDOW",
                                       "DIVISOR_NUMBER"};
static const char *const AXES[] = {"N", "C", "D", "H", "W"};

__attribute__((format(printf, 2, 3))) static void put(char *prelude, const char *format, ...) {
    const size_t length = strlen(prelude);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prelude + length, TP_PRELUDE_CAPACITY - length, format, arguments);
    va_end(arguments);
}

static void number(char *prelude, const char *name, int value) {
    put(prelude, "#define TP_%s %d\n", name, value);
}

static void word(char *prelude, const char *name, const char *value) {
    put(prelude, "#define TP_%s TP_%s\n", name, value);
}

static void per_axis(char *prelude, const char *name, const char *axes, const int32_t *values) {
    for (int i = 0; axes[i]; i++)
        put(prelude, "#define TP_%s_%c %d\n", name, axes[i], values[i]);
}

static void type(char *prelude, const char *name, int code) {
    put(prelude, "#define TP_%s_TYPE 0x%x /* %s */\n", name, code,
        code ? tp_code_name(code) : "none");
}

static void write_operation(char *prelude, const tp_key *key) {
    if (key->choices.op == TILEPOOL_OWN)
        put(prelude, "/* own operation: %016" PRIx64 " */\n", key->op_digest);
    else if (tp_has_one_operation(key))
        put(prelude, "#define TP_OPERATION \"%s\"\n", tp_op_files[key->choices.op].file);
    number(prelude, "FACTS", key->choices.facts);
    number(prelude, "OP_VALUES", key->op_values);
}

static void write_choices(char *prelude, const tp_choices *choices) {
    type(prelude, "INPUT", choices->input_type);
    type(prelude, "OUTPUT", choices->output_type);
    type(prelude, "ROUNDING", choices->rounding_type);
    word(prelude, "INDEXING", INDEXINGS[choices->indexing]);
    number(prelude, "SKIPS_NAN", choices->skips_nan);
    number(prelude, "MASKED", choices->masked);
    number(prelude, "COUNTS", choices->counts);
    number(prelude, "EMPTY_IS_NAN", choices->empty_is_nan);
    word(prelude, "DIVISOR", DIVISORS[choices->divisor]);
    word(prelude, "ENDING", ENDINGS[choices->ending]);
    number(prelude, "REPLACES", choices->replaces);
    number(prelude, "POWER", choices->power);
    number(prelude, "LARGE_DIVISOR", choices->large_divisor);
    number(prelude, "WINDOW_KIND", choices->window_kind);
    number(prelude, "DILATED", choices->dilated);
    number(prelude, "BORDER", choices->border);
    number(prelude, "LEAST_COUNT", choices->least_count);
    number(prelude, "FIRST_PASS", choices->first_pass);
    number(prelude, "LAST_PASS", choices->last_pass);
    number(prelude, "LONG_SUM", choices->long_sum);
    put(prelude, "#define TP_SIZES 0x%xu\n", (unsigned)choices->sizes);
    number(prelude, "CONTIGUOUS", choices->contiguous);
    number(prelude, "SHARED_BY_LANES", choices->shared);
}

static void write_lanes(char *prelude, const tp_key *key) {
    const int bytes = key->lane_bytes;
    const char *integer = bytes == 8   ? "long long"
                          : bytes == 4 ? "int"
                          : bytes == 2 ? "short"
                                       : "char";
    put(prelude, "typedef signed %s tp_int;\ntypedef unsigned %s tp_uint;\n", integer, integer);
    put(prelude, "typedef %s tp_real;\n", bytes == 8 ? "double" : "float");
    put(prelude, "typedef %s tp_value;\n", key->float_lanes ? "tp_real" : "tp_int");
    number(prelude, "WIDE", key->wide);
    number(prelude, "UNSIGNED_OFFSETS", key->unsigned_offsets);
    number(prelude, "LANE_BYTES", bytes);
    number(prelude, "LANE_BITS", 8 * bytes);
    number(prelude, "FLOAT_LANES", key->float_lanes);
    type(prelude, "ORDERED", key->ordered_type);
    number(prelude, "WIDTH", key->width);
    word(prelude, "LANE_AXIS", AXES[key->lane_axis]);
    number(prelude, "LANES_IN_WINDOW", key->lanes_in_window);
    number(prelude, "TAILS", key->tails);
    number(prelude, "OVERLAPS_TAIL", key->overlaps_tail);
    number(prelude, "PREFETCHES", key->prefetches);
}

static void write_pipeline(char *prelude, const tp_key *key) {
    number(prelude, "THREADS", key->threads);
    number(prelude, "MIN_WAVES", key->min_waves ? key->min_waves : 1);
    for (const tp_constant *own = key->constant; own < key->constant + key->constants; own++)
        if (own->letter)
            put(prelude, "#define TP_%s_%c %d\n", own->name, own->letter, own->value);
        else
            number(prelude, own->name, own->value);
    number(prelude, "VIEWS", key->views);
    put(prelude, "#define TP_SLOTS 0x%" PRIx64 "ull\n", key->slots);
    put(prelude, "#define TP_OWN_ARGUMENTS %s\n", key->declarations);
}

void tp_write_prelude(const tp_key *key, char prelude[TP_PRELUDE_CAPACITY]) {
    prelude[0] = '\0';
    put(prelude, "/* pipeline: %s */\n", key->pipeline);
    number(prelude, "BACKWARD", key->backward);
    number(prelude, "GENERIC", key->generic);
    write_operation(prelude, key);
    write_choices(prelude, &key->choices);
    write_lanes(prelude, key);
    number(prelude, "SPATIAL_AXES", key->spatial_axes);
    word(prelude, "FASTEST_AXIS", AXES[key->fastest_axis]);
    number(prelude, "UNTILED_AXES", key->untiled_axes);
    number(prelude, "PADDED", key->padded);
    number(prelude, "ONE_WINDOW", key->one_window);
    per_axis(prelude, "LENGTH", "DHW", key->length);
    per_axis(prelude, "STRIDE", "DHW", key->stride);
    per_axis(prelude, "DILATION", "DHW", key->dilation);
    write_pipeline(prelude, key);
}
