#include "python/native/aten_stock.h"

#include <stdio.h>
#include <string.h>

typedef const tp_torch_tensor *tensor;
typedef tp_torch_int_array ints;

/* This has the layout of std::optional<int64_t>. */
typedef struct optional {
    int64_t value;
    bool present;
} optional;

/* This holds a Tensor, or libstdc++'s tuple of two, which is stored in reverse. C++ returns either
 * through memory, as C does only a struct of more than 16 bytes. */
typedef struct returned {
    tp_torch_tensor tensors[3];
} returned;

typedef union stock_kernel {
    returned (*max)(tensor, ints, ints, ints, ints, bool);
    returned (*redispatch)(uint64_t keys, tensor, ints, ints, ints, ints, bool);
    returned (*max_backward)(tensor, tensor, ints, ints, ints, ints, bool, tensor);
    returned (*avg)(tensor, ints, ints, ints, bool, bool, optional);
    returned (*avg_backward)(tensor, tensor, ints, ints, ints, bool, bool, optional);
    returned (*adaptive)(tensor, ints);
    returned (*adaptive_max_backward)(tensor, tensor, tensor);
    returned (*adaptive_avg_backward)(tensor, tensor);
} stock_kernel;

const char *const tp_aten_composites[TP_ATEN_COMPOSITES] = {"max_pool2d", "max_pool3d"};

static stock_kernel kernels[TP_ATEN_REDISPATCH + 1][TP_ATEN_OPERATORS];

/* Follows the Itanium ABI, in which S3_ and S6_ repeat the types of a tensor and of a list. */
static const char *mangled_type(char argument, bool *met_tensor, bool *met_list) {
    const bool is_tensor = tp_aten_is_tensor(argument);
    if (!is_tensor && !tp_aten_is_list(argument))
        return argument == TP_ATEN_DIVISOR ? "St8optionalIlE" : "b";
    bool *met = is_tensor ? met_tensor : met_list;
    const bool repeats = *met;
    *met = true;
    if (is_tensor)
        return repeats ? "S3_" : "RKNS_6TensorE";
    return repeats ? "S6_" : "N3c108ArrayRefIlEE";
}

static bool find_redispatches(void) {
    bool found = true;
    for (int number = 0; found && number < TP_ATEN_COMPOSITES; number++) {
        const char *name = tp_aten_composites[number];
        char symbol[256];
        snprintf(symbol, sizeof symbol,
                 "_ZN2at4_ops%zu%s10redispatchEN3c1014DispatchKeySetERKNS_6TensorE"
                 "NS2_8ArrayRefIlEES8_S8_S8_b",
                 strlen(name), name);
        found = tp_torch_find(symbol, &kernels[TP_ATEN_REDISPATCH][number]);
    }
    return found;
}

bool tp_aten_stock_find(tp_aten_form form) {
    if (form == TP_ATEN_REDISPATCH)
        return find_redispatches();
    static const char *const spaces[] = {"cpu", "cuda", "compositeimplicitautograd"};
    const bool composite = form == TP_ATEN_COMPOSITE;
    for (int number = 0; number < (composite ? TP_ATEN_COMPOSITES : TP_ATEN_OPERATORS); number++) {
        const tp_aten_operator *kind = &tp_aten_operators[number];
        const char *name = composite ? tp_aten_composites[number] : kind->name;
        char symbol[256];
        int length = snprintf(symbol, sizeof symbol, "_ZN2at%zu%s%zu%sE", strlen(spaces[form]),
                              spaces[form], strlen(name), name);
        bool met_tensor = false, met_list = false;
        for (const char *argument = kind->arguments; *argument; argument++)
            length += snprintf(symbol + length, sizeof symbol - length, "%s",
                               mangled_type(*argument, &met_tensor, &met_list));
        if (!tp_torch_find(symbol, &kernels[form][number]))
            return false;
    }
    return true;
}

static returned call_stock(tp_aten_form form, const tp_aten_call *call,
                           tp_torch_tensor *const tensors[TP_ATEN_TENSORS],
                           const ints lists[TP_ATEN_LISTS]) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const stock_kernel stock = kernels[form][call->number];
    tensor x = tensors[0], dy = tensors[1], indices = tensors[2];
    const ints size = lists[0], stride = lists[1], pad = lists[2], dilation = lists[3];
    const optional divisor = {call->divisor, call->has_divisor};
    const bool selects = kind->op == TILEPOOL_MAX;
    if (form == TP_ATEN_REDISPATCH)
        return stock.redispatch(tp_torch_backend_keys(x), x, size, stride, pad, dilation,
                                call->ceil);
    if (kind->adaptive && !kind->backward)
        return stock.adaptive(x, size);
    if (kind->adaptive)
        return selects ? stock.adaptive_max_backward(dy, x, indices)
                       : stock.adaptive_avg_backward(dy, x);
    if (!kind->backward)
        return selects ? stock.max(x, size, stride, pad, dilation, call->ceil)
                       : stock.avg(x, size, stride, pad, call->ceil, call->counts_pad, divisor);
    return selects ? stock.max_backward(dy, x, size, stride, pad, dilation, call->ceil, indices)
                   : stock.avg_backward(dy, x, size, stride, pad, call->ceil, call->counts_pad,
                                        divisor);
}

void tp_aten_stock_run(tp_aten_form form, const tp_aten_call *call,
                       tp_torch_tensor *const tensors[TP_ATEN_TENSORS],
                       const tp_torch_int_array lists[TP_ATEN_LISTS],
                       tp_torch_tensor *const results[2]) {
    const returned made = call_stock(form, call, tensors, lists);
    *results[0] = made.tensors[results[1] ? 1 : 0];
    if (results[1])
        *results[1] = made.tensors[0];
}
