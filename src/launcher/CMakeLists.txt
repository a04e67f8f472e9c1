add_library(tilepool_launcher STATIC cpu.c hip.c launcher.c name.c own_op.c prefix.c)
target_link_libraries(tilepool_launcher PUBLIC tilepool_static)
