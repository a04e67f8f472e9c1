# hipcc is called by hand, since CMake's HIP language does not work with every ROCm package.
foreach(name pool3d graph)
  if(NOT TILEPOOL_HIPCC OR NOT tilepool_hip_headers OR TILEPOOL_SANITIZE OR CMAKE_CROSSCOMPILING
     OR CMAKE_C_FLAGS MATCHES coverage)
    tilepool_skip_test(example_hip_${name} "it needs hipcc and a plain build" LABELS gpu)
    continue()
  endif()
  set(program ${PROJECT_BINARY_DIR}/examples/hip_${name})
  # The programs have no kernels of their own, so any chip will do.
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${TILEPOOL_HIPCC} -std=c++17 -Wall -Wextra
            $<$<BOOL:${TILEPOOL_WERROR}>:-Werror> --offload-arch=gfx90a
            -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp
            -L$<TARGET_FILE_DIR:tilepool_static>
            -Wl,-Bstatic -ltilepool -Wl,-Bdynamic
            "$<$<BOOL:${OpenMP_C_LIB_NAMES}>:-l$<JOIN:${OpenMP_C_LIB_NAMES},;-l>>" -ldl -o ${program}
    DEPENDS ${name}.cpp check.h tilepool_static COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(tilepool_example_hip_${name} ALL DEPENDS ${program})
  tilepool_register_test(example_hip_${name} COMMAND ${program} LABELS gpu)
endforeach()
