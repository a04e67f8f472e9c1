/* Reads and writes NumPy's .npy files, in format versions 1 to 3, C or Fortran order, and either
 * byte order. */
#ifndef TP_NPY_H
#define TP_NPY_H

#include "problems/job.h"
#include "problems/text.h"

#include <stdio.h>

enum { TP_NPY_MAX_AXES = 64 };

typedef struct tp_npy {
    const char *path;
    FILE *file;     /* at the first element */
    char kind;      /* 'f', 'i', 'u' or 'b' */
    int size;       /* of an element */
    char dtype[16]; /* as numpy prints it, such as float32 */
    tilepool_type type;
    bool big_endian, fortran_order;
    int rank;
    int64_t shape[TP_NPY_MAX_AXES];
} tp_npy;

/* A tensor in host memory, and the axis order that it has in a file. */
typedef struct tp_array {
    tp_tensor tensor;
    int spatial_rank;
    tilepool_layout order;
    tilepool_type type;
    void *origin;
    bool is_mask;         /* any value but 0 is read as 1 */
    unsigned hidden_axes; /* a bit for each axis of that order that has extent 1 and is left out */
} tp_array;

/* Gives the shape that the array has in a file, and returns its rank. */
int tp_array_shape(const tp_array *array, int64_t shape[5]);

/* These read the header, and refuse a file too short for it. Close it even if they fail. */
tilepool_status tp_npy_open(const char *path, tp_npy *npy);
tilepool_status tp_npy_open_stream(const char *path, FILE *file, tp_npy *npy);
void tp_npy_close(tp_npy *npy);

/* Formats the shape, as in 1x3x8x8. */
tp_text tp_npy_shape_text(const tp_npy *npy);

/* Values beyond the range of the type that they were converted to. Rounding does not count. */
typedef struct tp_misfits {
    int64_t count;
    tp_text first, first_became;
} tp_misfits;

/* Converts the file's values to the array's type. Their shapes must be equal. */
tilepool_status tp_npy_read(const tp_npy *npy, const tp_array *array, tp_misfits *misfits);

/* bf16 and the 8-bit floats are written as f32. The stream keeps any error. */
void tp_npy_write(FILE *file, const tp_array *array);

#endif
