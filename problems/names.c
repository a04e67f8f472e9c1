#include "problems/names.h"

#include "problems/error.h"
#include "problems/text.h"

#include <string.h>

/* clang-format off */
const tp_word tp_nan_modes[] = {
    {TILEPOOL_NAN_PROPAGATE, "propagate", ""},
    {TILEPOOL_NAN_SKIP, "skip", ""},
    {TILEPOOL_NAN_OMIT, "omit", ""},
    {0}};

const tp_word tp_index_modes[] = {
    {TILEPOOL_INDEX_PLANE, "plane", ""},
    {TILEPOOL_INDEX_WINDOW, "window", ""},
    {TILEPOOL_INDEX_OFFSET, "offset", ""},
    {TILEPOOL_INDEX_FLAT, "flat", ""},
    {TILEPOOL_INDEX_FLAT_COLMAJOR, "flat-colmajor", ""},
    {TILEPOOL_INDEX_SAMPLE, "sample", ""},
    {0}};

const tp_word tp_divisors[] = {
    {TILEPOOL_DIVISOR_VALID, "valid", ""},
    {TILEPOOL_DIVISOR_PADDED, "padded", ""},
    {TILEPOOL_DIVISOR_WINDOW, "window", ""},
    {0}};

const tp_word tp_roundings[] = {
    {TILEPOOL_FLOOR, "floor", ""},
    {TILEPOOL_CEIL, "ceil", "ceiling"},
    {TILEPOOL_CEIL_KEEP, "ceil-keep", ""},
    {0}};

const tp_word tp_same_paddings[] = {
    {TILEPOOL_PAD_SAME_UPPER, "same-upper", "same"},
    {TILEPOOL_PAD_SAME_LOWER, "same-lower", ""},
    {0}};

const tp_word tp_borders[] = {
    {TILEPOOL_BORDER_NONE, "none", ""},
    {TILEPOOL_BORDER_REFLECT, "reflect", ""},
    {TILEPOOL_BORDER_MIRROR, "mirror", ""},
    {TILEPOOL_BORDER_NEAREST, "nearest", ""},
    {TILEPOOL_BORDER_WRAP, "wrap", ""},
    {0}};

const tp_word tp_layouts[] = {
    {TILEPOOL_CHANNELS_FIRST, "nchw", "ncw ncl ncdhw channels-first"},
    {TILEPOOL_CHANNELS_LAST, "nhwc", "nwc nlc ndhwc channels-last"},
    {0}};

const tp_word tp_booleans[] = {
    {true, "yes", "true on 1"},
    {false, "no", "false off 0"},
    {0}};
/* clang-format on */

const char *tp_word_name(const tp_word *words, int value) {
    while (words->name && words->value != value)
        words++;
    return words->name;
}

const tp_word *tp_word_find(const tp_word *words, const char *text) {
    for (; words->name; words++) {
        if (tp_same_word(words->name, strlen(words->name), text))
            return words;
        for (const char *alias = words->aliases; *alias; alias += *alias == ' ') {
            const size_t length = strcspn(alias, " ");
            if (tp_same_word(alias, length, text))
                return words;
            alias += length;
        }
    }
    return NULL;
}

static tp_text choices(const tp_word *words) {
    tp_text text = {0};
    for (const tp_word *word = words; word->name; word++)
        tp_append(&text, "%s%s", word == words ? "" : ", ", word->name);
    return text;
}

tilepool_status tp_word_read(const char *field, const tp_word *words, const char *text,
                             int *value) {
    const tp_word *word = tp_word_find(words, text);
    if (!word)
        return tp_fail(TILEPOOL_INVALID, "%s '%.80s' is not one of %s", field, text,
                       choices(words).chars);
    *value = word->value;
    return TILEPOOL_OK;
}

tilepool_status tp_word_check(const char *field, const tp_word *words, int value) {
    if (!tp_word_name(words, value))
        return tp_fail(TILEPOOL_INVALID, "%s is %d, which is not one of %s", field, value,
                       choices(words).chars);
    return TILEPOOL_OK;
}
