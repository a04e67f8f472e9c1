target_sources(tilepool_runtime PRIVATE
  cpu.c device.c emu.c emulator/block.c emulator/fiber.c emulator/traffic.c host.c parallel.c)

if(OpenMP_C_FOUND)
  target_link_libraries(tilepool_runtime PRIVATE OpenMP::OpenMP_C)
endif()
