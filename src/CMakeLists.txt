# The core.
add_subdirectory(system)
add_subdirectory(chip)
add_subdirectory(generator)
add_subdirectory(pass)
add_subdirectory(policy)
add_subdirectory(compiler)

# The runtime.
add_subdirectory(backend)
add_subdirectory(cache)
add_subdirectory(plan)

# The programs, and what only they and the tests use.
add_subdirectory(precompile)
add_subdirectory(launcher)
add_subdirectory(reference)
add_subdirectory(harness)
add_subdirectory(command)
