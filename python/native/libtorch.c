#include "python/native/libtorch.h"

#include <dlfcn.h>
#include <string.h>

tp_libtorch tp_torch;

bool tp_torch_find(const char *name, void *function) {
    void *address = dlsym(tp_torch.library, name);
    if (address)
        memcpy(function, &address, sizeof address);
    return address;
}

typedef struct named {
    const char *name;
    void *place;
} named;

static const char *find_functions(const named *list) {
    while (list->name && tp_torch_find(list->name, list->place))
        list++;
    return list->name;
}

static const char *find_constants(const named *list) {
    for (int32_t (*get)(void) = NULL; list->name && tp_torch_find(list->name, &get); list++)
        *(int32_t *)list->place = get();
    return list->name;
}

static const named in_every_release[] = {
    {"aoti_torch_get_dim", &tp_torch.get_dim},
    {"aoti_torch_get_sizes", &tp_torch.get_sizes},
    {"aoti_torch_get_strides", &tp_torch.get_strides},
    {"aoti_torch_get_dtype", &tp_torch.get_dtype},
    {"aoti_torch_get_device_index", &tp_torch.get_device_index},
    {"aoti_torch_get_device_type", &tp_torch.get_device_type},
    {"aoti_torch_get_data_ptr", &tp_torch.get_data},
    {"aoti_torch_get_data_ptr", &tp_torch.get_const_data},
    {"aoti_torch_empty_strided", &tp_torch.empty_strided},
    {"aoti_torch_new_uninitialized_tensor", &tp_torch.new_undefined_tensor},
    {"aoti_torch_delete_tensor_object", &tp_torch.delete_tensor},
    {"aoti_torch_check", &tp_torch.check},
    {"_ZN2at13globalContextEv", &tp_torch.global_context},
    {"_ZNK2at7Context23deterministicAlgorithmsEv", &tp_torch.is_deterministic},
    {"_ZNK3c1010TensorImpl22is_strides_like_customENS_12MemoryFormatE", &tp_torch.strides_are_like},
    {0}};

static const named constants[] = {{"aoti_torch_dtype_float64", &tp_torch.dtypes[TILEPOOL_F64]},
                                  {"aoti_torch_dtype_float32", &tp_torch.dtypes[TILEPOOL_F32]},
                                  {"aoti_torch_dtype_float16", &tp_torch.dtypes[TILEPOOL_F16]},
                                  {"aoti_torch_dtype_bfloat16", &tp_torch.dtypes[TILEPOOL_BF16]},
                                  {"aoti_torch_dtype_uint8", &tp_torch.dtypes[TILEPOOL_U8]},
                                  {"aoti_torch_dtype_int64", &tp_torch.dtypes[TILEPOOL_I64]},
                                  {"aoti_torch_device_type_cpu", &tp_torch.cpu},
                                  {"aoti_torch_device_type_cuda", &tp_torch.gpu},
                                  {0}};

static const named for_c_kernels[] = {
    {"torch_get_const_data_ptr", &tp_torch.get_const_data},
    {"aoti_torch_library_init_impl", &tp_torch.open_library},
    {"torch_library_impl", &tp_torch.implement},
    {"aoti_torch_delete_library_object", &tp_torch.delete_library},
    {"torch_list_size", &tp_torch.list_size},
    {"torch_list_get_item", &tp_torch.list_item},
    {"torch_delete_list", &tp_torch.delete_list},
    {"torch_delete_stable_ivalue", &tp_torch.delete_optional},
    {"torch_get_num_threads", &tp_torch.get_threads},
    {"aoti_torch_is_defined", &tp_torch.is_defined},
    {"aoti_torch_grad_mode_is_enabled", &tp_torch.grad_is_enabled},
    {"_ZNK3c1010TensorImpl13requires_gradEv", &tp_torch.requires_grad},
    {"_ZNK3c1010TensorImpl8_fw_gradEmRKN2at10TensorBaseE", &tp_torch.tangent},
    {"_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv", &tp_torch.dispatch_modes},
    {0}};

const char *tp_torch_open(const char *path, bool on_rocm) {
    tp_torch.library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!tp_torch.library)
        return path;
    tp_torch.on_rocm = on_rocm;
    memset(tp_torch.dtypes, -1, sizeof tp_torch.dtypes);
    const char *missing = find_functions(in_every_release);
    if (missing || (missing = find_constants(constants)))
        return missing;
    tp_torch.takes_c_kernels = !find_functions(for_c_kernels);
    tp_torch_find("aoti_torch_get_current_cuda_stream", &tp_torch.current_stream);
    return NULL;
}

static uint64_t word_at(const void *implementation, size_t offset) {
    uint64_t word;
    memcpy(&word, (const char *)implementation + offset, sizeof word);
    return word;
}

void tp_torch_find_keys(const void *implementation, uint64_t its_keys) {
    /* They are the last member of a c10::TensorImpl, which is largest in the oldest release. */
    enum { MAX_BYTES = 184 };
    for (size_t offset = 0; offset < MAX_BYTES && !tp_torch.keys_offset; offset += sizeof its_keys)
        if (word_at(implementation, offset) == its_keys)
            tp_torch.keys_offset = offset;
}

bool tp_torch_is_plain(const tp_torch_tensor *x) {
    return tp_torch.keys_offset &&
           !(word_at(x->implementation, tp_torch.keys_offset) & ~tp_torch.plain_keys);
}

uint64_t tp_torch_backend_keys(const tp_torch_tensor *x) {
    return word_at(x->implementation, tp_torch.keys_offset) & tp_torch.backend_keys;
}

bool tp_torch_is_watched(tp_torch_tensor *x) {
    if (tp_torch.grad_is_enabled() && tp_torch.requires_grad(x->implementation))
        return true;
    bool has_tangent = true;
    tp_torch.is_defined(tp_torch.tangent(x->implementation, 0, x), &has_tangent);
    return has_tangent || tp_torch.dispatch_modes() > 0;
}

static bool suggests_channels_last(const tp_torch_tensor *x, int64_t rank) {
    enum { CHANNELS_LAST = 2, CHANNELS_LAST_3D = 3 }; /* in c10::MemoryFormat */
    return rank >= 4 && tp_torch.strides_are_like(x->implementation,
                                                  rank == 4 ? CHANNELS_LAST : CHANNELS_LAST_3D);
}

/* A tensor that tilepool cannot describe is left without a type. */
static void read_tensor(tp_torch_tensor *handle, tp_aten_tensor *tensor, const void **address) {
    int32_t dtype = 0, device_type = 0;
    int64_t rank = 0, *extents = NULL, *strides = NULL;
    void *data = NULL;
    if (tp_torch.get_dim(handle, &rank) || rank < 1 || rank > 5 ||
        tp_torch.get_sizes(handle, &extents))
        return;
    tensor->rank = (int32_t)rank;
    memcpy(tensor->extent, extents, rank * sizeof *extents);
    if (tensor->extent[0] == 0 && rank == 1) /* as an undefined tensor is */
        return;
    if (tp_torch.get_dtype(handle, &dtype) || tp_torch.get_device_type(handle, &device_type) ||
        tp_torch.get_strides(handle, &strides) || tp_torch.get_const_data(handle, &data))
        return;
    if (device_type != tp_torch.cpu &&
        (device_type != tp_torch.gpu || tp_torch.get_device_index(handle, &tensor->device)))
        return;
    memcpy(tensor->stride, strides, rank * sizeof *strides);
    const uintptr_t bits = (uintptr_t)data | 16;
    tensor->alignment = (int16_t)(bits & -bits);
    tensor->suggests_channels_last = suggests_channels_last(handle, rank);
    *address = data;
    for (int type = TILEPOOL_F64; type <= TILEPOOL_I64 && !tensor->type; type++)
        tensor->type = tp_torch.dtypes[type] == dtype ? type : 0;
}

void tp_torch_read(tp_torch_tensor *const tensors[TP_ATEN_TENSORS], tp_aten_call *call,
                   const void *addresses[TP_ATEN_TENSORS]) {
    for (int i = 0; i < TP_ATEN_TENSORS; i++) {
        call->tensors[i].device = TP_ATEN_HOST;
        addresses[i] = NULL;
        if (tensors[i])
            read_tensor(tensors[i], &call->tensors[i], &addresses[i]);
    }
    call->test_mode = tp_torch.test_mode;
    call->on_rocm = tp_torch.on_rocm;
    call->deterministic =
        tp_aten_on_gpu(call) && tp_torch.is_deterministic(tp_torch.global_context());
}
