#include "problems/window_flags.h"

#include "problems/error.h"
#include "problems/flag_values.h"

#include <string.h>

const char tp_window_flags_help[] =
    "  --window K|global, or --adaptive O\n"
    "  --stride S                        default K\n"
    "  --dilation D\n"
    "  --pad N|same-upper|same-lower, --pad-before N, --pad-after N\n"
    "  --rounding floor|ceil|ceil-keep\n";

/* Reads one value for each spatial axis. `others` names the words that the flag also takes, for the
 * error message. */
static tilepool_status read_per_axis(const tp_flags *flags, tp_flag flag, int rank, int least,
                                     const char *others, int64_t values[3]) {
    const char *name = tp_flag_names[flag].name, *text = flags->value[flag];
    int64_t read[8];
    if (!text)
        return TILEPOOL_OK;
    const int count = tp_read_integers(text, read, 8);
    if (!count)
        return tp_fail(TILEPOOL_INVALID,
                       "%s '%.100s' is not a 64-bit integer or a list such as 3x2%s", name, text,
                       others);
    if (count != 1 && count != rank)
        return tp_fail(TILEPOOL_INVALID, "%s '%.100s' has %d values, but x has %d spatial ax%cs",
                       name, text, count, rank, rank == 1 ? 'i' : 'e');
    for (int a = 0; a < rank; a++) {
        values[a] = read[count == 1 ? 0 : a];
        if (values[a] < least)
            return tp_flag_refuse(flags, flag,
                                  least ? "must be at least 1" : "must not be negative");
    }
    return TILEPOOL_OK;
}

static tilepool_status read_padding(const tp_flags *flags, int rank, tilepool_window *window) {
    const char *pad = flags->value[TP_FLAG_PAD];
    if (pad && tp_word_find(tp_same_paddings, pad))
        TP_TRY(tp_flag_read_word(flags, TP_FLAG_PAD, tp_same_paddings, &window->padding));
    else
        TP_TRY(read_per_axis(flags, TP_FLAG_PAD, rank, 0, ", nor same-upper or same-lower",
                             window->pad_before));
    memcpy(window->pad_after, window->pad_before, sizeof window->pad_after);
    TP_TRY(read_per_axis(flags, TP_FLAG_PAD_BEFORE, rank, 0, "", window->pad_before));
    return read_per_axis(flags, TP_FLAG_PAD_AFTER, rank, 0, "", window->pad_after);
}

tilepool_status tp_window_read_flags(const tp_flags *flags, int rank, tilepool_window *window) {
    const char *length = flags->value[TP_FLAG_WINDOW];
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_ROUNDING, tp_roundings, &window->rounding));
    if (flags->value[TP_FLAG_ADAPTIVE]) {
        window->kind = TILEPOOL_ADAPTIVE;
        if (length)
            return tp_flag_refuse(flags, TP_FLAG_WINDOW, "does not go with --adaptive");
    } else if (!length) {
        return tp_fail(TILEPOOL_INVALID,
                       "--window is missing; give --window K, --window global or --adaptive O");
    } else if (tp_same_word("global", strlen("global"), length)) {
        window->kind = TILEPOOL_GLOBAL;
    }

    if (window->kind != TILEPOOL_SLIDING) {
        for (tp_flag flag = TP_FLAG_STRIDE; flag <= TP_FLAG_PAD_AFTER; flag++)
            if (flags->value[flag])
                return tp_flag_refuse(flags, flag,
                                      length ? "does not go with --window global"
                                             : "does not go with --adaptive");
        return read_per_axis(flags, TP_FLAG_ADAPTIVE, rank, 1, "", window->outputs);
    }
    TP_TRY(read_per_axis(flags, TP_FLAG_WINDOW, rank, 1, ", nor global", window->length));
    TP_TRY(read_per_axis(flags, TP_FLAG_STRIDE, rank, 1, "", window->stride));
    TP_TRY(read_per_axis(flags, TP_FLAG_DILATION, rank, 1, "", window->dilation));
    return read_padding(flags, rank, window);
}

void tp_window_write_flags(tp_text *line, const tp_job *job) {
    static const int64_t zeros[3], ones[3] = {1, 1, 1};
    const tilepool_window *window = &job->window;
    const int rank = job->spatial_rank;
    if (window->kind == TILEPOOL_GLOBAL)
        tp_flag_write(line, TP_FLAG_WINDOW, "global");
    tp_flag_write_list(line, TP_FLAG_ADAPTIVE, window->outputs, rank, zeros);
    if (window->kind != TILEPOOL_SLIDING)
        return;

    int64_t stride[3] = {0}, dilation[3] = {0};
    for (int a = 0; a < rank; a++) {
        stride[a] = job->axis[3 - rank + a].stride;
        dilation[a] = job->axis[3 - rank + a].dilation;
    }
    tp_flag_write_list(line, TP_FLAG_WINDOW, window->length, rank, zeros);
    tp_flag_write_list(line, TP_FLAG_STRIDE, stride, rank, window->length);
    tp_flag_write_list(line, TP_FLAG_DILATION, dilation, rank, ones);
    tp_flag_write_word(line, TP_FLAG_PAD, tp_same_paddings, window->padding, TILEPOOL_PAD_EXPLICIT);
    if (memcmp(window->pad_before, window->pad_after, sizeof window->pad_after) == 0) {
        tp_flag_write_list(line, TP_FLAG_PAD, window->pad_before, rank, zeros);
    } else {
        tp_flag_write_list(line, TP_FLAG_PAD_BEFORE, window->pad_before, rank, zeros);
        tp_flag_write_list(line, TP_FLAG_PAD_AFTER, window->pad_after, rank, zeros);
    }
    tp_flag_write_word(line, TP_FLAG_ROUNDING, tp_roundings, window->rounding, TILEPOOL_FLOOR);
}
