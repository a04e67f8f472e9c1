foreach(way installed own_op launchers pkg_config hipcc clang gpu_targets fetch_content)
  if(TILEPOOL_SANITIZE OR CMAKE_CROSSCOMPILING)
    tilepool_skip_test(package_${way} "it needs a plain build" LABELS package)
  else()
    tilepool_register_test(package_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way}
      ENVIRONMENT SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
                  CC=${CMAKE_C_COMPILER} HIPCC=${TILEPOOL_HIPCC} LIBDIR=${CMAKE_INSTALL_LIBDIR}
                  CMAKE_GENERATOR=${CMAKE_GENERATOR}
      LABELS package)
  endif()
endforeach()

tilepool_add_test(precompiled_lists
  SOURCES lists.c ../command/scratch.c ${PROJECT_SOURCE_DIR}/src/precompile/collect.c
  LIBRARIES tilepool_static)
target_compile_definitions(test_precompiled_lists PRIVATE
  FAULTY_CC="${PROJECT_SOURCE_DIR}/tests/command/faulty_cc.sh")
