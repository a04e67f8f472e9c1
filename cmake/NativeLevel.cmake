# Gives the best CPU level of the machine that builds, or `all` where the compiler cannot tell.
function(tilepool_native_level result)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -march=native -dM -E -x c /dev/null
                  OUTPUT_VARIABLE macros RESULT_VARIABLE failed ERROR_QUIET)
  if(failed OR CMAKE_CROSSCOMPILING)
    set(${result} all PARENT_SCOPE)
  elseif(macros MATCHES __AVX512BW__ AND macros MATCHES __AVX512VL__)
    set(${result} avx512 PARENT_SCOPE)
  elseif(macros MATCHES __AVX2__ AND macros MATCHES __FMA__ AND macros MATCHES __BMI2__)
    set(${result} avx2 PARENT_SCOPE)
  else()
    set(${result} baseline PARENT_SCOPE)
  endif()
endfunction()
