target_sources(tilepool_core PRIVATE c_compiler.c rtc.c)

# Kernels get the library's sanitizers, whose runtime belongs to the library's compiler.
cmake_path(GET CMAKE_C_COMPILER FILENAME compiler_name)
set_source_files_properties(c_compiler.c TARGET_DIRECTORY tilepool_core PROPERTIES COMPILE_DEFINITIONS
  "TP_BUILD_COMPILER=\"${compiler_name}\";TP_SANITIZERS=\"${TILEPOOL_SANITIZE}\"")
