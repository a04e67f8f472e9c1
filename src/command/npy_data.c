/* Moves elements between a .npy file and a tensor. */
#include "problems/error.h"
#include "problems/names.h"
#include "problems/text.h"
#include "src/command/npy.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16, HEADER_ALIGNMENT = 64, PREFIX_BYTES = 10 };

/* The stride of an axis of 1 does not matter, and a mask has 0 there. */
static bool lies_as_in_file(const tp_array *array, tilepool_type file_type) {
    const tp_tensor *tensor = &array->tensor;
    const tp_tensor dense = tp_dense_tensor(tensor->extent, array->spatial_rank, array->order);
    for (int a = 0; a < 5; a++)
        if (tensor->extent[a] > 1 && tensor->stride[a] != dense.stride[a])
            return false;
    return array->type == file_type;
}

/* Returns true if the value is within the type's range. A float type rounds a value and its half
 * alike, unless the value has saturated. Every float type reaches at least 128. */
static bool fits(tilepool_type type, long double value) {
    if (!tp_type_is_float(type))
        return tp_element_round_exactly(type, value) == rintl(value);
    if (isnan(value) || fabsl(value) < 128)
        return true;
    const long double rounded = tp_element_round_exactly(type, value);
    return isinf(rounded) ? isinf(value) : rounded == 2 * tp_element_round_exactly(type, value / 2);
}

static tp_text number_text(long double value, bool is_float) {
    tp_text text = {0};
    if (is_float)
        return tp_real_text((double)value);
    tp_append(&text, "%.0Lf", value + 0); /* which is never -0 */
    return text;
}

static void store_converted(const tp_npy *npy, const unsigned char *bytes, const tp_array *array,
                            int64_t offset, tp_misfits *misfits) {
    const int unused_bits = 64 - 8 * npy->size;
    uint64_t bits = 0;
    memcpy(&bits, bytes, npy->size);
    if (npy->big_endian)
        bits = __builtin_bswap64(bits) >> unused_bits;
    if (npy->type == array->type) {
        memcpy((char *)array->origin + offset * npy->size, &bits, npy->size);
        return;
    }
    const long double value =
        array->is_mask ? bits != 0 : tp_element_load_exactly(npy->type, &bits, 0);
    tp_element_store(array->type, array->origin, offset, value);
    if (fits(array->type, value) || misfits->count++)
        return;
    misfits->first = number_text(value, npy->kind == 'f');
    misfits->first_became =
        number_text(tp_element_round_exactly(array->type, value), tp_type_is_float(array->type));
}

static tilepool_status read_elements(const tp_npy *npy, unsigned char *to, size_t count) {
    if (fread(to, npy->size, count, npy->file) == count)
        return TILEPOOL_OK;
    if (ferror(npy->file))
        return tp_fail(TILEPOOL_FAILED, "%s: cannot read: %m", npy->path);
    return tp_fail(TILEPOOL_INVALID, "%s: truncated: it ends before its shape %s is full",
                   npy->path, tp_list_text(npy->shape, npy->rank).chars);
}

tilepool_status tp_npy_read(const tp_npy *npy, const tp_array *array, tp_misfits *misfits) {
    *misfits = (tp_misfits){0};
    tp_walk walk = tp_walk_start(&array->tensor, array->spatial_rank, array->order, 0);
    if (lies_as_in_file(array, npy->type) && !npy->big_endian && !npy->fortran_order)
        return read_elements(npy, array->origin, walk.left);
    for (int i = 0; npy->fortran_order && i < walk.rank; i++)
        walk.axis[i] = tp_axis_at(walk.rank - 1 - i, array->spatial_rank, array->order);

    unsigned char chunk[CHUNK_BYTES];
    while (walk.left) {
        const int64_t capacity = CHUNK_BYTES / npy->size,
                      count = walk.left < capacity ? walk.left : capacity;
        TP_TRY(read_elements(npy, chunk, count));
        for (int64_t i = 0; i < count; i++, tp_walk_next(&walk))
            store_converted(npy, chunk + i * npy->size, array, walk.offset, misfits);
    }
    return TILEPOOL_OK;
}

int tp_array_shape(const tp_array *array, int64_t shape[5]) {
    int rank = 0;
    for (int i = 0; i < 2 + array->spatial_rank; i++)
        if (!(array->hidden_axes >> i & 1))
            shape[rank++] = array->tensor.extent[tp_axis_at(i, array->spatial_rank, array->order)];
    return rank;
}

static void write_header(FILE *file, const tp_array *array, tilepool_type type) {
    int64_t shape[5] = {0};
    const int rank = tp_array_shape(array, shape);
    tp_text dict = {0};
    tp_append(&dict, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
              tp_type_size(type) > 1 ? '<' : '|', tp_type_name(type)[0], tp_type_size(type));
    for (int i = 0; i < rank; i++)
        tp_append(&dict, "%s%" PRId64, i ? ", " : "", shape[i]);
    tp_append(&dict, "%s), }", rank == 1 ? "," : "");
    const int length =
        ((PREFIX_BYTES + (int)dict.length) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT -
        PREFIX_BYTES;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1,
            dict.chars);
}

void tp_npy_write(FILE *file, const tp_array *array) {
    const bool widened = array->type >= TILEPOOL_BF16 && tp_type_is_float(array->type);
    const tilepool_type type = widened ? TILEPOOL_F32 : array->type;
    const int size = tp_type_size(type);
    tp_walk walk = tp_walk_start(&array->tensor, array->spatial_rank, array->order, 0);
    write_header(file, array, type);
    if (lies_as_in_file(array, type)) {
        fwrite(array->origin, size, walk.left, file);
        return;
    }
    for (; walk.left && !ferror_unlocked(file); tp_walk_next(&walk)) {
        const float value =
            widened ? (float)tp_element_load(array->type, array->origin, walk.offset) : 0;
        fwrite_unlocked(widened ? (const void *)&value : (char *)array->origin + walk.offset * size,
                        size, 1, file);
    }
}
