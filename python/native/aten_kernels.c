#include "python/native/aten_kernels.h"

#include "python/native/aten_policy.h"
#include "python/native/aten_stock.h"
#include <stdlib.h>
#include <string.h>

static const uint64_t interface_version = 2ULL << 56 | 13ULL << 48;

/* This is the input of the composite that the thread is in, if nothing will read the indices. They
 * are two thirds of what an f32 max writes. The composite itself stays PyTorch's, so all that lies
 * between it and the operator sees the usual calls. */
static _Thread_local void *wants_no_indices;

/* A kernel owns these. PyTorch's errors are C++ exceptions, which free them as they unwind. */
typedef struct frame {
    tp_torch_tensor *tensors[TP_ATEN_TENSORS];
    tp_torch_tensor *results[3]; /* y and its indices, or dx; and the workspace */
    tp_torch_int_array lists[TP_ATEN_LISTS];
    int64_t *long_lists[TP_ATEN_LISTS]; /* kept only so that PyTorch can refuse them */
    tp_aten_decision *decision;
} frame;

static void drop(tp_torch_tensor **tensors, int count) {
    for (int i = 0; i < count; i++) {
        if (tensors[i])
            tp_torch.delete_tensor(tensors[i]);
        tensors[i] = NULL;
    }
}

static void leave(frame *held) {
    wants_no_indices = NULL;
    drop(held->tensors, TP_ATEN_TENSORS);
    drop(held->results, 3);
    for (int i = 0; i < TP_ATEN_LISTS; i++)
        free(held->long_lists[i]);
    tp_aten_decision_release(held->decision);
}

/* Throws a RuntimeError. */
static void fail(const char *message) {
    tp_torch.check(false, "tilepool", "tilepool", 0, message);
    abort();
}

static void take_list(void *handle, int which, tp_aten_call *call, frame *held) {
    size_t count = 0;
    tp_torch.list_size(handle, &count);
    int64_t *values = call->lists[which].value;
    if (count > 3 && !(values = held->long_lists[which] = calloc(count, sizeof *values)))
        fail("tilepool ran out of memory");
    for (size_t i = 0; i < count; i++) {
        tp_torch_value item;
        tp_torch.list_item(handle, i, &item);
        values[i] = item.integer;
    }
    tp_torch.delete_list(handle);
    call->lists[which].count = (int64_t)count;
    held->lists[which] = (tp_torch_int_array){values, count};
}

static void take_arguments(const tp_torch_value *stack, tp_aten_call *call, frame *held) {
    for (const char *kind = tp_aten_operators[call->number].arguments; *kind; kind++, stack++) {
        if (tp_aten_is_tensor(*kind)) {
            held->tensors[*kind - TP_ATEN_X] = stack->tensor;
        } else if (tp_aten_is_list(*kind)) {
            take_list(stack->list, *kind - TP_ATEN_SIZE, call, held);
        } else if (*kind == TP_ATEN_CEIL) {
            call->ceil = stack->flag;
        } else if (*kind == TP_ATEN_COUNTS_PAD) {
            call->counts_pad = stack->flag;
        } else if (stack->optional) {
            call->has_divisor = true;
            call->divisor = stack->optional->integer;
            tp_torch.delete_optional(stack->optional);
        }
    }
}

static bool allocate(const tp_aten_tensor *like, int type, tp_torch_tensor **tensor,
                     void **address) {
    const int32_t device_type = like->device == TP_ATEN_HOST ? tp_torch.cpu : tp_torch.gpu;
    return !tp_torch.empty_strided(like->rank, like->extent, like->stride, tp_torch.dtypes[type],
                                   device_type, like->device, tensor) &&
           !tp_torch.get_data(*tensor, address);
}

/* Returns false if there is no memory for the results, so that PyTorch's kernel reports it. */
static bool run_tilepool(frame *held, const void *const inputs[], int count) {
    const tp_aten_plan *plan = &held->decision->plan;
    const tp_aten_tensor *result = &plan->result;
    const tp_aten_tensor workspace = {
        .device = result->device, .rank = 1, .extent = {plan->workspace_bytes}, .stride = {1}};
    tp_aten_tensor indices = *result;
    if (held->decision->call.drops_indices)
        memset(indices.stride, 0, sizeof indices.stride);
    void *addresses[3] = {0}, *stream = NULL;
    if (!allocate(result, result->type, &held->results[0], &addresses[0]) ||
        (count == 2 && !allocate(&indices, TILEPOOL_I64, &held->results[1], &addresses[1])) ||
        (plan->workspace_bytes &&
         !allocate(&workspace, TILEPOOL_U8, &held->results[2], &addresses[2]))) {
        drop(held->results, 3);
        return false;
    }
    uint32_t threads = 1;
    if (result->device == TP_ATEN_HOST)
        tp_torch.get_threads(&threads);
    else if (tp_torch.current_stream(result->device, &stream))
        fail("tilepool cannot get PyTorch's current stream");
    if (tp_aten_plan_launch(plan, inputs, addresses, stream, (int)threads) != TILEPOOL_OK)
        fail(tilepool_error());
    return true;
}

static void run_pytorch(tp_aten_form form, const tp_aten_call *call, frame *held, int count) {
    for (int i = 0; i < count; i++)
        if (tp_torch.new_undefined_tensor(&held->results[i]))
            fail("tilepool ran out of memory");
    tp_aten_stock_run(form, call, held->tensors, held->lists, held->results);
}

static void serve(tp_aten_form form, int number, tp_torch_value *stack, int count) {
    __attribute__((cleanup(leave))) frame held = {0};
    tp_aten_call call = {.number = number, .caller = TP_ATEN_ENABLE};
    take_arguments(stack, &call, &held);
    tp_torch_tensor *x = held.tensors[0];
    if (!x)
        fail("tilepool was given no input");
    if (tp_aten_is_composite(form)) {
        wants_no_indices = tp_torch_is_watched(x) ? NULL : x->implementation;
        run_pytorch(form, &call, &held, count);
    } else {
        const void *inputs[TP_ATEN_TENSORS];
        call.drops_indices = number < TP_ATEN_COMPOSITES && wants_no_indices == x->implementation;
        tp_torch_read(held.tensors, &call, inputs);
        held.decision = tp_aten_decide(&call);
        const bool has_plan = held.decision && held.decision->runner == TP_ATEN_PLAN;
        if (!has_plan || !run_tilepool(&held, inputs, count))
            run_pytorch(form, &call, &held, count);
    }
    for (int i = 0; i < count; i++) {
        stack[i].tensor = held.results[i];
        held.results[i] = NULL;
    }
}

/* PyTorch does not tell a kernel which operator it serves, so each has functions of its own. */
#define EACH_OPERATOR(X)                                                                           \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_KERNEL(name, form, number)                                                          \
    static void name##_##number(tp_torch_value *stack, uint64_t arguments, uint64_t results) {     \
        (void)arguments;                                                                           \
        serve(form, number, stack, results == 2 ? 2 : 1);                                          \
    }
#define DEFINE_KERNELS(number)                                                                     \
    DEFINE_KERNEL(on_cpu, TP_ATEN_FOR_CPU, number) DEFINE_KERNEL(on_gpu, TP_ATEN_FOR_GPU, number)
#define ON_CPU(number) on_cpu_##number,
#define ON_GPU(number) on_gpu_##number,

EACH_OPERATOR(DEFINE_KERNELS)
DEFINE_KERNEL(composite, TP_ATEN_COMPOSITE, 0)
DEFINE_KERNEL(composite, TP_ATEN_COMPOSITE, 1)
DEFINE_KERNEL(redispatch, TP_ATEN_REDISPATCH, 0)
DEFINE_KERNEL(redispatch, TP_ATEN_REDISPATCH, 1)
static tp_torch_kernel *const kernels[][TP_ATEN_OPERATORS] = {
    [TP_ATEN_FOR_CPU] = {EACH_OPERATOR(ON_CPU)},
    [TP_ATEN_FOR_GPU] = {EACH_OPERATOR(ON_GPU)},
    [TP_ATEN_COMPOSITE] = {composite_0, composite_1},
    [TP_ATEN_REDISPATCH] = {redispatch_0, redispatch_1}};

/* A composite is met at autograd's key, or in inference mode at BackendSelect. The calls of every
 * device come by there, so each is sent on to its own backend. A kernel at a device's own key would
 * keep torch.export from decomposing the composite. */
static struct {
    const char *key;
    bool gpu;
    tp_aten_form form;
    void *library;
} registrations[] = {{"CPU", false, TP_ATEN_FOR_CPU, NULL},
                     {"AutogradCPU", false, TP_ATEN_COMPOSITE, NULL},
                     {"BackendSelect", false, TP_ATEN_REDISPATCH, NULL},
                     {"CUDA", true, TP_ATEN_FOR_GPU, NULL},
                     {"AutogradCUDA", true, TP_ATEN_COMPOSITE, NULL}};
enum { REGISTRATIONS = sizeof registrations / sizeof *registrations };

static bool open_library(int which) {
    const tp_aten_form form = registrations[which].form;
    const bool composite = tp_aten_is_composite(form);
    void **library = &registrations[which].library;
    if (form == TP_ATEN_REDISPATCH && !tp_torch.keys_offset)
        return true; /* inference mode then has indices written, which only costs time */
    if (!tp_aten_stock_find(form) ||
        tp_torch.open_library("aten", registrations[which].key, "tilepool", 0, library))
        return false;
    for (int number = 0; number < (composite ? TP_ATEN_COMPOSITES : TP_ATEN_OPERATORS); number++) {
        const char *name = composite ? tp_aten_composites[number] : tp_aten_operators[number].name;
        if (tp_torch.implement(*library, name, kernels[form][number], interface_version))
            return false;
    }
    return true;
}

static void close_libraries(bool gpu) {
    for (int which = 0; which < REGISTRATIONS; which++) {
        if (registrations[which].gpu == gpu && registrations[which].library) {
            tp_torch.delete_library(registrations[which].library);
            registrations[which].library = NULL;
        }
    }
}

bool tp_aten_register(bool gpu) {
    bool done = tp_torch.takes_c_kernels && (!gpu || tp_torch.current_stream);
    for (int which = 0; done && which < REGISTRATIONS; which++)
        done = registrations[which].gpu != gpu || open_library(which);
    if (!done)
        close_libraries(gpu);
    return done;
}

void tp_aten_unregister(void) {
    close_libraries(false);
    close_libraries(true);
}
