foreach(adapter ck_tile ck_avg_pool3d_bwd modular ttnn)
  tilepool_add_test(adapter_${adapter} SOURCES ${adapter}.c)
endforeach()
