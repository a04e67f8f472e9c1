cmake_minimum_required(VERSION 3.21)
project(own_op_project C)

find_package(tilepool REQUIRED)
tilepool_precompile(spreads LISTS layers.txt OP_FILE variance.h)
tilepool_launcher(spread TARGET cpu OP_FILE variance.h PROBLEM --window 2 --shape 1x1x4)
add_executable(own_op main.c)
target_link_libraries(own_op PRIVATE spread spreads tilepool::tilepool)
