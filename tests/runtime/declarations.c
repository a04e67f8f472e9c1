/* A backend's own declarations agree with its vendor's header. With the vendor's types put in for
 * the handles and enums, each function must have the very type that the header gives it. */
#include "tests/support/check.h"

#ifdef __HIP_PLATFORM_AMD__
#include "src/backend/hip_api.h"
#include "tests/runtime/stand_in/hip_header.h"

typedef hipError_t gpu_result;
typedef hipDeviceAttribute_t gpu_attribute;
typedef hipModule_t gpu_module;
typedef hipFunction_t gpu_function;
typedef hipStream_t gpu_stream;
typedef hipEvent_t gpu_event;
typedef first_properties gpu_properties;
#if HIP_VERSION_MAJOR >= 7
typedef const void *gpu_upload_source;
#else
typedef void *gpu_upload_source;
#endif
#else
#include "src/backend/cuda_api.h"
#include <cuda.h>

typedef CUresult gpu_result;
typedef CUdevice_attribute gpu_attribute;
typedef CUmodule gpu_module;
typedef CUfunction gpu_function;
typedef CUstream gpu_stream;
typedef CUevent gpu_event;
#endif

TEST(functions) {
#define CHECK_TYPE(role, symbol, result, ...)                                                      \
    require_that(__builtin_types_compatible_p(__typeof__(symbol), result(__VA_ARGS__)),            \
                 "%s has another type", #symbol);
    GPU_FUNCTIONS(CHECK_TYPE)
}

TEST(constants) {
#define CHECK_VALUE(ours, theirs, value)                                                           \
    require_that((intptr_t)(theirs) == (value), "%s is not %d", #theirs, value);
    GPU_CONSTANTS(CHECK_VALUE)
}

TEST(handles_are_pointers_and_enums_are_ints) {
    const size_t handles[] = {sizeof(gpu_module), sizeof(gpu_function), sizeof(gpu_stream),
                              sizeof(gpu_event)};
    for (int i = 0; i < COUNT(handles); i++)
        assert_int_equal(handles[i], sizeof(void *));
    assert_int_equal(sizeof(gpu_result), sizeof(int));
    assert_int_equal(sizeof(gpu_attribute), sizeof(int));
}

#ifdef __HIP_PLATFORM_AMD__
TEST(properties) {
    assert_int_equal(offsetof(tp_hip_properties, product), offsetof(gpu_properties, name));
    assert_int_equal(offsetof(tp_hip_properties, target), offsetof(gpu_properties, gcnArchName));
    assert_true(sizeof(tp_hip_properties) >= sizeof(gpu_properties));
    assert_true(_Alignof(tp_hip_properties) >= _Alignof(gpu_properties));
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions), cmocka_unit_test(constants),
#ifdef __HIP_PLATFORM_AMD__
                                       cmocka_unit_test(properties),
#endif
                                       cmocka_unit_test(handles_are_pointers_and_enums_are_ints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
