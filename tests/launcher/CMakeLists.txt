tilepool_add_test(launcher_command SOURCES command.c ../command/scratch.c
  LIBRARIES tilepool_launcher ARGS $<TARGET_FILE:tilepool_command>)
tilepool_add_test(launcher_sizes SOURCES sizes.c LIBRARIES tilepool_launcher tilepool_harness)
tilepool_add_test_program(launcher SOURCES launches.c hip_runtime.c program.c ../command/scratch.c
  LIBRARIES tilepool_harness)
# It is the HIP runtime of the launchers that it loads.
set_target_properties(test_launcher PROPERTIES ENABLE_EXPORTS ON)
foreach(program test_launcher test_launcher_command)
  target_compile_definitions(${program} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    C_COMPILER="${CMAKE_C_COMPILER}" FAULTY_CC="${PROJECT_SOURCE_DIR}/tests/command/faulty_cc.sh")
  add_dependencies(${program} tilepool_command)
endforeach()

function(add_launcher_test name target compiler)
  if(NOT compiler OR CMAKE_CROSSCOMPILING)
    tilepool_skip_test(launcher_${name} "it needs its compiler and a native build")
  else()
    tilepool_register_test(launcher_${name}
      COMMAND test_launcher $<TARGET_FILE:tilepool_command> ${target} ${compiler} ${ARGN}
      ENVIRONMENT HIP_PLATFORM=amd OMP_NUM_THREADS=3)
  endif()
endfunction()

set(openmp "")
if(OpenMP_C_FOUND)
  separate_arguments(openmp UNIX_COMMAND "${OpenMP_C_FLAGS}")
endif()
add_launcher_test(cpu cpu ${CMAKE_C_COMPILER} ${openmp})
# The second chip has the other width of wave.
add_launcher_test(hipcc gfx90a,gfx1030 "${TILEPOOL_HIPCC}" --offload-arch=gfx90a --offload-arch=gfx1030)

set(compilers ${CMAKE_C_COMPILER})
if(TILEPOOL_TEST_CLANG)
  list(APPEND compilers ${TILEPOOL_TEST_CLANG})
endif()
if(NOT CMAKE_CROSSCOMPILING)
  tilepool_register_test(launcher_cpu_flags COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cpu_flags.sh
    $<TARGET_FILE:tilepool_command> ${compilers} LABELS compile)
else()
  tilepool_skip_test(launcher_cpu_flags "it needs a native build" LABELS compile)
endif()

if(TILEPOOL_HIPCC AND NOT CMAKE_CROSSCOMPILING)
  tilepool_register_test(launcher_every_pipeline
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/every_pipeline.sh $<TARGET_FILE:tilepool_command>
            ${PROJECT_SOURCE_DIR}/pipeline/list.h ${CMAKE_C_COMPILER} ${TILEPOOL_HIPCC}
    LABELS compile ENVIRONMENT HIP_PLATFORM=amd)
else()
  tilepool_skip_test(launcher_every_pipeline "it needs hipcc and a native build" LABELS compile)
endif()

if(TILEPOOL_TEST_CLANG AND tilepool_hip_headers AND NOT CMAKE_CROSSCOMPILING)
  tilepool_register_test(launcher_clang COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clang.sh
    $<TARGET_FILE:tilepool_command> ${TILEPOOL_TEST_CLANG} ${tilepool_hip_headers} LABELS compile)
else()
  tilepool_skip_test(launcher_clang "it needs a recent clang and HIP's headers" LABELS compile)
endif()
