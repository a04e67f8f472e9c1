# Gives tilepool::tilepool (shared), tilepool::static, and the functions tilepool_precompile and
# tilepool_launcher.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/tilepool-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Precompile.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Launcher.cmake)
cmake_policy(POP)
