# The shared and the static library, from the same objects.

set(tilepool_system_libraries m pthread ${CMAKE_DL_LIBS})

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(tilepool_${kind} ${type}
    $<TARGET_OBJECTS:tilepool_core> $<TARGET_OBJECTS:tilepool_runtime>)
  set_target_properties(tilepool_${kind} PROPERTIES OUTPUT_NAME tilepool LINKER_LANGUAGE C)
  target_include_directories(tilepool_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Plain libraries rather than OpenMP's target, which a project without C could not find.
  target_link_libraries(tilepool_${kind} PRIVATE ${tilepool_system_libraries}
    "$<BUILD_INTERFACE:${OpenMP_C_LIBRARIES}>" "$<INSTALL_INTERFACE:${OpenMP_C_LIB_NAMES}>")
endforeach()
set_target_properties(tilepool_shared PROPERTIES
  EXPORT_NAME tilepool VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(tilepool_static PROPERTIES EXPORT_NAME static)
add_library(tilepool::tilepool ALIAS tilepool_shared)
add_library(tilepool::static ALIAS tilepool_static)
