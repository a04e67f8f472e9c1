add_library(tilepool_npy STATIC npy_data.c npy_header.c)
target_link_libraries(tilepool_npy PUBLIC tilepool_reference)

add_executable(tilepool_command
  bench.c bounds_files.c check.c check_layers.c check_pipelines.c compile.c describe.c output_path.c
  file_job.c gen.c help.c main.c messages.c output.c plan.c request.c run.c single.c tune.c)
set_target_properties(tilepool_command PROPERTIES OUTPUT_NAME tilepool EXPORT_NAME command)
target_link_libraries(tilepool_command PRIVATE tilepool_launcher tilepool_npy tilepool_harness)
add_executable(tilepool::command ALIAS tilepool_command)
install(TARGETS tilepool_command EXPORT tilepool)
