/* Reads a .npy header: a Python dict of descr, fortran_order and shape. */
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/text.h"
#include "src/command/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HEADER_BYTES = 1 << 17 };

static void skip_blanks(const char **text) {
    *text += strspn(*text, " \t\r\n");
}

static bool take(const char **text, const char *token) {
    skip_blanks(text);
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

static bool take_string(const char **text, char string[32]) {
    const char *quote = take(text, "'") ? "'" : take(text, "\"") ? "\"" : NULL;
    const size_t length = quote ? strcspn(*text, quote) : 0;
    if (!quote || length >= 32)
        return false;
    snprintf(string, 32, "%.*s", (int)length, *text);
    *text += length;
    return take(text, quote);
}

/* An extent past 64 bits comes out as INT64_MAX, which the limit then refuses. */
static bool take_shape(const char **text, tp_npy *npy) {
    if (!take(text, "("))
        return false;
    for (npy->rank = 0; !take(text, ")"); npy->rank++) {
        char *end = NULL;
        if (npy->rank == TP_NPY_MAX_AXES || **text < '0' || **text > '9')
            return false;
        npy->shape[npy->rank] = strtoll(*text, &end, 10);
        *text = end;
        take(text, "L"); /* as Python 2 wrote long integers */
        if (!take(text, ",") && **text != ')')
            return false;
    }
    return true;
}

static tilepool_status read_dtype(const char *descr, tp_npy *npy) {
    static const tp_word kinds[] = {
        {'f', "float", ""},    {'i', "int", ""},       {'u', "uint", ""},  {'b', "bool", ""},
        {'c', "complex", ""},  {'O', "object", ""},    {'S', "bytes", ""}, {'U', "string", ""},
        {'M', "datetime", ""}, {'m', "timedelta", ""}, {'V', "void", ""},  {0}};
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    const char *kind = tp_word_name(kinds, *code);
    const int size = kind && code[1] >= '0' && strlen(code) <= 3 ? atoi(code + 1) : 0;
    snprintf(npy->dtype, sizeof npy->dtype, kind && strchr("fiuc", *code) ? "%s%d" : "%s",
             kind ? kind : "unknown", 8 * size);
    if (!kind || !strchr("fiub", *code) || size < (*code == 'f' ? 2 : 1) || size > 8 ||
        (size & (size - 1)))
        return tp_fail(
            TILEPOOL_INVALID,
            "unsupported dtype '%s' (%s); save it as floats or integers of up to 64 bits", descr,
            npy->dtype);
    npy->kind = *code;
    npy->size = size;
    npy->big_endian = *descr == '>';
    return tp_word_read("dtype", tp_element_types, npy->dtype, (int *)&npy->type);
}

static tilepool_status read_dict(const char *text, tp_npy *npy) {
    char key[32], descr[32] = "";
    bool sound = take(&text, "{"), has_order = false, has_shape = false;
    while (sound && !take(&text, "}")) {
        sound = take_string(&text, key) && take(&text, ":");
        if (sound && !strcmp(key, "descr")) {
            if (take(&text, "["))
                return tp_fail(TILEPOOL_INVALID, "unsupported dtype: a structured array");
            sound = take_string(&text, descr);
        } else if (sound && !strcmp(key, "fortran_order")) {
            npy->fortran_order = take(&text, "True");
            sound = has_order = npy->fortran_order || take(&text, "False");
        } else {
            sound = has_shape = sound && !strcmp(key, "shape") && take_shape(&text, npy);
        }
        sound = sound && (take(&text, ",") || *text == '}');
    }
    if (!sound || !*descr || !has_order || !has_shape)
        return tp_fail(
            TILEPOOL_INVALID,
            "the .npy header is damaged: it is no dict of descr, fortran_order and shape");
    return read_dtype(descr, npy);
}

static tilepool_status read_bytes(FILE *file, void *bytes, size_t size) {
    if (fread(bytes, 1, size, file) == size)
        return TILEPOOL_OK;
    return ferror(file) ? tp_fail(TILEPOOL_FAILED, "cannot read: %m")
                        : tp_fail(TILEPOOL_INVALID, "truncated: the file ends in its .npy header");
}

static tilepool_status read_header(tp_npy *npy) {
    unsigned char start[8] = {0};
    const size_t got = fread(start, 1, 6, npy->file);
    if (!memcmp(start, "PK", 2))
        return tp_fail(TILEPOOL_INVALID, "this is an .npz or other zip archive, not a .npy file; "
                                         "save one array with numpy.save");
    if (!ferror(npy->file) && (!got || memcmp(start, "\x93NUMPY", got) != 0))
        return tp_fail(TILEPOOL_INVALID, "not a .npy file%s", got ? "" : ": it is empty");
    TP_TRY(read_bytes(npy->file, start + got, sizeof start - got));
    if (start[6] < 1 || start[6] > 3)
        return tp_fail(TILEPOOL_INVALID, ".npy version %d.%d is not one of 1, 2 and 3", start[6],
                       start[7]);

    uint32_t length = 0;
    TP_TRY(read_bytes(npy->file, &length, start[6] == 1 ? 2 : 4));
    if (length >= MAX_HEADER_BYTES)
        return tp_fail(TILEPOOL_INVALID, "the .npy header claims %u bytes, past the limit of %d",
                       length, MAX_HEADER_BYTES);
    char text[MAX_HEADER_BYTES];
    TP_TRY(read_bytes(npy->file, text, length));
    text[length] = '\0';
    return read_dict(text, npy);
}

static tilepool_status check_length(const tp_npy *npy) {
    int64_t bytes = npy->size;
    for (int a = 0; a < npy->rank; a++)
        bytes = tp_saturating_product(bytes, npy->shape[a]);
    struct stat status;
    if (fstat(fileno(npy->file), &status) != 0 || !S_ISREG(status.st_mode))
        return TILEPOOL_OK; /* a pipe tells its length only by ending */
    const int64_t left = status.st_size - ftello(npy->file);
    if (bytes > left)
        return tp_fail(TILEPOOL_INVALID,
                       "truncated: the header's shape %s of %s needs %s%" PRId64
                       " bytes, but the file has %" PRId64,
                       tp_list_text(npy->shape, npy->rank).chars, npy->dtype,
                       bytes == INT64_MAX ? "over " : "", bytes, left);
    return TILEPOOL_OK;
}

tilepool_status tp_npy_open_stream(const char *path, FILE *file, tp_npy *npy) {
    *npy = (tp_npy){.path = path, .file = file};
    tilepool_status status = file ? read_header(npy) : tp_fail(TILEPOOL_INVALID, "cannot open: %m");
    if (status == TILEPOOL_OK)
        status = check_length(npy);
    return status == TILEPOOL_OK ? status : tp_fail(status, "%s: %s", path, tilepool_error());
}

tilepool_status tp_npy_open(const char *path, tp_npy *npy) {
    return tp_npy_open_stream(path, fopen(path, "rbe"), npy);
}

void tp_npy_close(tp_npy *npy) {
    if (npy->file)
        fclose(npy->file);
}

tp_text tp_npy_shape_text(const tp_npy *npy) {
    return npy->rank ? tp_list_text(npy->shape, npy->rank) : (tp_text){2, "()"};
}
