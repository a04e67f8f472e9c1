# Everything here is optional. Vendor libraries are loaded at run time, so only their headers and
# hipcc are looked for.

find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  message(STATUS "tilepool: left out CPU threads: OpenMP was not found")
endif()

if(TILEPOOL_HIP)
  _tilepool_find_in_rocm(path TILEPOOL_HIP_INCLUDE_DIR hip/hip_runtime_api.h include)
  _tilepool_find_in_rocm(program TILEPOOL_HIPCC hipcc bin)
endif()
if(TILEPOOL_HIP AND TILEPOOL_HIP_INCLUDE_DIR)
  set(tilepool_hip_headers ${TILEPOOL_HIP_INCLUDE_DIR})
else()
  message(STATUS "tilepool: left out the hip backend: it needs TILEPOOL_HIP=ON and ROCm's headers "
                 "(install hipcc, or set ROCM_PATH)")
endif()

if(TILEPOOL_CUDA)
  find_path(TILEPOOL_CUDA_INCLUDE_DIR cuda.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
endif()
if(TILEPOOL_CUDA AND TILEPOOL_CUDA_INCLUDE_DIR)
  set(tilepool_cuda_headers ${TILEPOOL_CUDA_INCLUDE_DIR})
else()
  message(STATUS "tilepool: left out the cuda backend: it needs TILEPOOL_CUDA=ON and cuda.h "
                 "(install the CUDA toolkit, or set CUDA_PATH)")
endif()
