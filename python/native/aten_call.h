/* One call of one of PyTorch's pooling operators, in plain numbers. */
#ifndef TP_PYTHON_ATEN_CALL_H
#define TP_PYTHON_ATEN_CALL_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* An operator's arguments are spelled with one character each. Tensors and lists are digits, so
 * that they index a call's arrays. */
typedef enum tp_aten_argument {
    TP_ATEN_X = '0',
    TP_ATEN_DY = '1',
    TP_ATEN_INDICES = '2',
    TP_ATEN_SIZE = '3', /* of the window, or of an adaptive output */
    TP_ATEN_STRIDE = '4',
    TP_ATEN_PAD = '5',
    TP_ATEN_DILATION = '6',
    TP_ATEN_CEIL = 'c',
    TP_ATEN_COUNTS_PAD = 'p',
    TP_ATEN_DIVISOR = 'd'
} tp_aten_argument;

typedef struct tp_aten_operator {
    const char *name, *arguments;
    int rank; /* the spatial axes */
    tilepool_op op;
    bool adaptive, backward;
} tp_aten_operator;

enum { TP_ATEN_OPERATORS = 16, TP_ATEN_TENSORS = 3, TP_ATEN_LISTS = 4, TP_ATEN_HOST = -1 };

extern const tp_aten_operator tp_aten_operators[TP_ATEN_OPERATORS];

/* Tests bend the rule, to reach code that their small tensors, on a CPU, would not. */
typedef enum tp_aten_trial {
    TP_ATEN_NO_TRIAL,
    TP_ATEN_TAKE_ALL,   /* whatever tilepool can take, win or lose */
    TP_ATEN_EMULATE_GPU /* host tensors count as a GPU's, and its kernels run in the emulator */
} tp_aten_trial;

typedef struct tp_aten_tensor {
    int32_t type;   /* a tilepool_type, or 0 */
    int32_t device; /* a GPU's number, or TP_ATEN_HOST */
    int32_t rank;   /* past 5, the axes are left out */
    int32_t alignment;
    int64_t extent[5], stride[5];
} tp_aten_tensor;

typedef struct tp_aten_list {
    int64_t count; /* past 3, the values are left out */
    int64_t value[3];
} tp_aten_list;

/* All that decides who runs a call. It is hashed and compared as bytes, so it has no padding. */
typedef struct tp_aten_call {
    union {
        tp_aten_tensor tensors[TP_ATEN_TENSORS];
        struct {
            tp_aten_tensor x, dy, indices;
        };
    };
    union {
        tp_aten_list lists[TP_ATEN_LISTS];
        struct {
            tp_aten_list size, stride, pad, dilation;
        };
    };
    int64_t divisor;
    uint8_t number; /* in tp_aten_operators */
    uint8_t trial, on_rocm;
    bool ceil, counts_pad, has_divisor;
    bool deterministic; /* whether PyTorch is told to be; only for a GPU */
    bool drops_indices; /* the caller is known to throw them away */
} tp_aten_call;

static inline bool tp_aten_is_tensor(char argument) {
    return argument >= TP_ATEN_X && argument < TP_ATEN_SIZE;
}

static inline bool tp_aten_is_list(char argument) {
    return argument >= TP_ATEN_SIZE && argument <= TP_ATEN_DILATION;
}

static inline bool tp_aten_on_gpu(const tp_aten_call *call) {
    return call->x.device != TP_ATEN_HOST || call->trial == TP_ATEN_EMULATE_GPU;
}

#endif
