# Everything here is optional. Vendor libraries are loaded at run time, so only their headers and
# hipcc are looked for.

find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  message(STATUS "tilepool: left out CPU threads: OpenMP was not found")
endif()

if(TILEPOOL_HIP)
  set(rocm_hints ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH /opt/rocm)
  find_path(TILEPOOL_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${rocm_hints} PATH_SUFFIXES include)
  find_program(TILEPOOL_HIPCC hipcc HINTS ${rocm_hints} PATH_SUFFIXES bin)
endif()
if(TILEPOOL_HIP AND TILEPOOL_HIP_INCLUDE_DIR)
  set(TILEPOOL_HAVE_HIP ON)
else()
  message(STATUS "tilepool: left out the hip backend: it needs TILEPOOL_HIP=ON and ROCm's headers "
                 "(install hipcc, or set ROCM_PATH)")
endif()

if(TILEPOOL_CUDA)
  find_path(TILEPOOL_CUDA_INCLUDE_DIR cuda.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
endif()
if(TILEPOOL_CUDA AND TILEPOOL_CUDA_INCLUDE_DIR)
  set(TILEPOOL_HAVE_CUDA ON)
else()
  message(STATUS "tilepool: left out the cuda backend: it needs TILEPOOL_CUDA=ON and cuda.h "
                 "(install the CUDA toolkit, or set CUDA_PATH)")
endif()
