/* One call of one of PyTorch's pooling operators, or of a function like it, in plain numbers. */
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
    int spatial_rank;
    tilepool_op op;
    bool adaptive, backward;
} tp_aten_operator;

enum { TP_ATEN_OPERATORS = 16, TP_ATEN_TENSORS = 3, TP_ATEN_LISTS = 4, TP_ATEN_HOST = -1 };

extern const tp_aten_operator tp_aten_operators[TP_ATEN_OPERATORS];

typedef enum tp_aten_caller {
    TP_ATEN_ENABLE,   /* PyTorch's operator, which enable() has taken over */
    TP_ATEN_FUNCTION, /* a function or module of tilepool.torch, with a plain CPU tensor */
    TP_ATEN_CALLERS
} tp_aten_caller;

/* Tests bend the policy, to reach code that their small tensors on a CPU would not. */
typedef enum tp_aten_test_mode {
    TP_ATEN_NO_TEST,
    TP_ATEN_TAKE_ALL,    /* tilepool takes whatever it can, even where it is slower */
    TP_ATEN_EMULATE_GPU, /* host tensors count as a GPU's, and its kernels run in the emulator */
    TP_ATEN_TEST_MODES
} tp_aten_test_mode;

typedef struct tp_aten_tensor {
    int32_t type;   /* a tilepool_type, or 0 */
    int32_t device; /* a GPU's number, or TP_ATEN_HOST */
    int32_t rank;   /* past 5, the axes are left out */
    int16_t alignment;
    int16_t suggests_channels_last; /* PyTorch's guess at the layout, from the strides */
    int64_t extent[5], stride[5];
} tp_aten_tensor;

typedef struct tp_aten_list {
    int64_t count; /* past 3, the values are left out */
    int64_t value[3];
} tp_aten_list;

/* This is all that the policy sees. It is hashed and compared as bytes, so it has no padding. */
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
    uint8_t caller, test_mode, on_rocm;
    bool ceil, counts_pad, has_divisor;
    bool deterministic; /* whether PyTorch is told to be; only for a GPU */
    bool drops_indices; /* the caller is known to throw them away */
    bool is_1d;         /* a 1D function stands in for the 2D operator */
    bool needs_grad;    /* a function has to record its gradient */
    uint8_t unused[5];
} tp_aten_call;

static inline bool tp_aten_is_tensor(char argument) {
    return argument >= TP_ATEN_X && argument < TP_ATEN_SIZE;
}

static inline bool tp_aten_is_list(char argument) {
    return argument >= TP_ATEN_SIZE && argument <= TP_ATEN_DILATION;
}

static inline int tp_aten_spatial_rank(const tp_aten_call *call) {
    return call->is_1d ? 1 : tp_aten_operators[call->number].spatial_rank;
}

static inline bool tp_aten_is_16_bit(const tp_aten_tensor *tensor) {
    return tensor->type == TILEPOOL_F16 || tensor->type == TILEPOOL_BF16;
}

static inline bool tp_aten_on_gpu(const tp_aten_call *call) {
    return call->x.device != TP_ATEN_HOST || call->test_mode == TP_ATEN_EMULATE_GPU;
}

#endif
