add_subdirectory(adapters)
