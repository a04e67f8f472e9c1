target_sources(tilepool_runtime PRIVATE
  cpu.c cuda.c device.c hip.c
  emu.c emulator/block.c emulator/fiber.c emulator/traffic.c host.c backoff.c parallel.c stack.c)

if(OpenMP_C_FOUND)
  target_sources(tilepool_runtime PRIVATE team.c)
  target_link_libraries(tilepool_runtime PRIVATE OpenMP::OpenMP_C)
endif()
