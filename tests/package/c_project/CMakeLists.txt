cmake_minimum_required(VERSION 3.21)
project(c_project C)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(tilepool GIT_REPOSITORY ${FETCH_FROM} GIT_TAG ${FETCH_TAG})
  FetchContent_MakeAvailable(tilepool)
else()
  find_package(tilepool 1.0 REQUIRED)
endif()

add_executable(first_pooling ../first_pooling.c)
target_link_libraries(first_pooling PRIVATE tilepool::tilepool)

tilepool_precompile(my_kernels LISTS layers.txt)
add_executable(own_kernels ../own_kernels.c)
target_link_libraries(own_kernels PRIVATE my_kernels tilepool::tilepool)
