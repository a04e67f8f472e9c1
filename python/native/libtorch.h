/* The PyTorch that the process has loaded. Its functions are found by name at run time, so the
 * wheel needs none of its headers and belongs to none of its builds. */
#ifndef TP_PYTHON_LIBTORCH_H
#define TP_PYTHON_LIBTORCH_H

#include "python/native/aten_call.h"

/* A tensor's handle points to a C++ Tensor, which is one pointer. */
typedef struct tp_torch_tensor {
    void *implementation;
} tp_torch_tensor;

/* An argument or result on the stack of PyTorch's stable C interface. */
typedef union tp_torch_value {
    int64_t integer;
    bool flag;
    tp_torch_tensor *tensor;
    void *list;
    union tp_torch_value *optional;
} tp_torch_value;

typedef void tp_torch_kernel(tp_torch_value *stack, uint64_t arguments, uint64_t results);

/* Those that return an int32_t give 0 for success. */
typedef struct tp_libtorch {
    /* Every release has these. */
    int32_t (*get_dim)(tp_torch_tensor *, int64_t *);
    int32_t (*get_sizes)(tp_torch_tensor *, int64_t **);
    int32_t (*get_strides)(tp_torch_tensor *, int64_t **);
    int32_t (*get_dtype)(tp_torch_tensor *, int32_t *);
    int32_t (*get_device_index)(tp_torch_tensor *, int32_t *);
    int32_t (*get_device_type)(tp_torch_tensor *, int32_t *);
    int32_t (*get_data)(tp_torch_tensor *, void **);
    int32_t (*get_const_data)(tp_torch_tensor *, void **);
    int32_t (*empty_strided)(int64_t rank, const int64_t *extents, const int64_t *strides,
                             int32_t dtype, int32_t device_type, int32_t device,
                             tp_torch_tensor **);
    int32_t (*new_undefined_tensor)(tp_torch_tensor **);
    int32_t (*delete_tensor)(tp_torch_tensor *);
    void (*check)(bool, const char *function, const char *file, uint32_t line, const char *message);
    void *(*global_context)(void);
    bool (*is_deterministic)(void *context);
    bool (*strides_are_like)(const void *implementation, int8_t memory_format);
    int32_t dtypes[TILEPOOL_I64 + 1], cpu, gpu;

    /* From 2.13 on, these let C be an operator's kernel. */
    bool takes_c_kernels;
    int32_t (*open_library)(const char *space, const char *key, const char *file, uint32_t line,
                            void **library);
    int32_t (*implement)(void *library, const char *name, tp_torch_kernel *, uint64_t version);
    int32_t (*delete_library)(void *library);
    int32_t (*list_size)(void *list, size_t *);
    int32_t (*list_item)(void *list, size_t, tp_torch_value *);
    int32_t (*delete_list)(void *list);
    int32_t (*delete_optional)(tp_torch_value *);
    int32_t (*get_threads)(uint32_t *);
    int32_t (*is_defined)(tp_torch_tensor *, bool *);
    bool (*grad_is_enabled)(void);
    bool (*requires_grad)(void *implementation);
    tp_torch_tensor *(*tangent)(void *implementation, uint64_t level, tp_torch_tensor *);
    int64_t (*dispatch_modes)(void);

    int32_t (*current_stream)(int32_t device, void **stream); /* NULL in a build for CPUs */
    size_t keys_offset;    /* of the dispatch keys in a tensor's implementation; 0 if unknown */
    uint64_t backend_keys; /* those below BackendSelect */
    uint64_t plain_keys;   /* those that an ordinary CPU tensor may have */
    void *library;
    bool on_rocm;
    _Atomic uint8_t test_mode;
} tp_libtorch;

extern tp_libtorch tp_torch;

/* `path` is a loaded library that links PyTorch's. Returns NULL, or the name that it lacks. */
const char *tp_torch_open(const char *path, bool on_rocm);

/* Returns whether PyTorch has the symbol. `function` is the address of a pointer to a function. */
bool tp_torch_find(const char *name, void *function);

/* No function of PyTorch's gives a tensor's dispatch keys. This finds where they lie, from a tensor
 * whose keys Python knows. */
void tp_torch_find_keys(const void *implementation, uint64_t its_keys);

/* Returns whether x is an ordinary CPU tensor: not sparse, nested, lazily negated or wrapped by a
 * transform. It is false for every tensor while keys_offset is unknown. */
bool tp_torch_is_plain(const tp_torch_tensor *x);

/* Returns the dispatch keys of x's device and kind of storage. It needs a keys_offset. */
uint64_t tp_torch_backend_keys(const tp_torch_tensor *x);

/* Returns whether autograd, in either direction, or a dispatch mode would see into a call on x. */
bool tp_torch_is_watched(tp_torch_tensor *x);

/* Fills in a call's tensors and PyTorch's settings, and gives the tensors' addresses. `tensors`
 * has NULL for those that the operator lacks. */
void tp_torch_read(tp_torch_tensor *const tensors[TP_ATEN_TENSORS], tp_aten_call *call,
                   const void *addresses[TP_ATEN_TENSORS]);

#endif
