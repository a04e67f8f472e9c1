/* HIP's real header, with hipGetDeviceProperties as the symbol that every release has. */
#ifndef TP_HIP_HEADER_H
#define TP_HIP_HEADER_H

#include <hip/hip_runtime_api.h>

#ifdef hipGetDeviceProperties
#undef hipGetDeviceProperties
#include <hip/hip_deprecated.h>
typedef hipDeviceProp_tR0000 first_properties;
__typeof__(hipGetDevicePropertiesR0000) hipGetDeviceProperties;
#else
typedef hipDeviceProp_t first_properties;
#endif

#endif
