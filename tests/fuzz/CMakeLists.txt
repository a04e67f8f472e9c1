# With clang and TILEPOOL_SANITIZE=fuzzer-no-link,... these are libFuzzer programs. In any build,
# the tests replay the inputs that are kept here.
foreach(name npy line list cache)
  add_executable(fuzz_${name} ${name}.c)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE tilepool_npy)
  if(TILEPOOL_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS inputs/${name}/*)
  tilepool_register_test(fuzz_${name} COMMAND fuzz_${name} ${inputs})
endforeach()
