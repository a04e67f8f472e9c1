# What is installed, and how CMake and pkg-config find it wherever it is moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tilepool)

install(TARGETS tilepool_shared tilepool_static EXPORT tilepool)
install(DIRECTORY include/tilepool TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT tilepool NAMESPACE tilepool:: FILE tilepool-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tilepool-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/tilepool-config.cmake cmake/AmdCompiler.cmake cmake/Precompile.cmake
  cmake/Launcher.cmake ${PROJECT_BINARY_DIR}/tilepool-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(private_libraries ${OpenMP_C_LIB_NAMES} ${tilepool_system_libraries})
list(REMOVE_DUPLICATES private_libraries)
list(TRANSFORM private_libraries PREPEND -l)
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/tilepool.pc.in tilepool.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilepool.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
