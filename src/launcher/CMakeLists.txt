add_library(tilepool_launcher STATIC assignments.c check_name.c check_own_op.c conditionals.c contents.c cpu.c hip.c host_code.c launcher.c
  names.c prefix.c prune.c tables.c)
target_link_libraries(tilepool_launcher PUBLIC tilepool_static)
# A launcher's host code is whatever of these files it reaches.
tilepool_embed(tilepool_launcher tp_host_files GLOBS include/tilepool/tilepool.h problems/*.[ch]
  pipeline/*.c pipeline/*/host.h src/chip/*.h src/generator/*.h src/launcher/text/*.h src/pass/*.[ch]
  src/policy/*.[ch] src/system/float_mode.h)
