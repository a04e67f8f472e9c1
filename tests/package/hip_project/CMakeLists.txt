cmake_minimum_required(VERSION 3.21)
project(hip_project CXX)

find_package(tilepool REQUIRED)
tilepool_precompile(my_kernels LISTS layers.txt)
add_executable(hip_project main.cpp)
target_compile_options(hip_project PRIVATE -std=c++17 -Wall -Wextra -Werror)
target_link_libraries(hip_project PRIVATE my_kernels tilepool::static)
