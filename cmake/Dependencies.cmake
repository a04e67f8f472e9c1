# Everything here is optional. Vendor libraries are loaded at run time, and their headers serve only
# the tests and examples.

find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  message(STATUS "tilepool: left out CPU threads: OpenMP was not found")
endif()

if(TILEPOOL_HIP)
  _tilepool_find_hip_compiler()
  _tilepool_find_in_rocm(path TILEPOOL_HIP_INCLUDE_DIR hip/hip_runtime_api.h include)
  _tilepool_find_in_rocm(program TILEPOOL_HIPCC hipcc bin)
  if(TILEPOOL_HIP_INCLUDE_DIR)
    set(tilepool_hip_headers ${TILEPOOL_HIP_INCLUDE_DIR})
  endif()
endif()

if(TILEPOOL_CUDA)
  find_path(TILEPOOL_CUDA_INCLUDE_DIR cuda.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
  if(TILEPOOL_CUDA_INCLUDE_DIR)
    set(tilepool_cuda_headers ${TILEPOOL_CUDA_INCLUDE_DIR})
  endif()
endif()
