tilepool_add_test(emulator SOURCES emulator.c)
target_compile_definitions(test_emulator PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
