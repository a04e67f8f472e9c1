# Gives tilepool::tilepool (shared), tilepool::static and the function tilepool_precompile.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/tilepool-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Precompile.cmake)
cmake_policy(POP)
