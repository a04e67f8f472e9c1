find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
Python_add_library(tilepool_python MODULE USE_SABI 3.10 WITH_SOABI
  native/module.c native/dlpack.c native/indices.c
  native/libtorch.c native/aten_context.c native/aten_decisions.c native/aten_job.c
  native/aten_kernels.c native/aten_module.c native/aten_plan.c native/aten_policy.c
  native/aten_stock.c)
find_path(dlpack_headers dlpack/dlpack.h PATH_SUFFIXES tvm_ffi/include NO_CACHE REQUIRED)
target_include_directories(tilepool_python SYSTEM PRIVATE ${dlpack_headers})
# PyTorch's exceptions pass through the kernels.
target_compile_options(tilepool_python PRIVATE -fexceptions)
if(TARGET OpenMP::OpenMP_C)
  target_link_libraries(tilepool_python PRIVATE OpenMP::OpenMP_C)
endif()
set_target_properties(tilepool_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(tilepool_python PRIVATE tilepool_static)
# A program may also load a libtilepool.so of another release.
target_link_options(tilepool_python PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS tilepool_python DESTINATION tilepool COMPONENT python)
