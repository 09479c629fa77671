cmake_minimum_required(VERSION 3.24)
project(steer LANGUAGES C)

find_package(ardy_rt REQUIRED)

add_executable(steer steer.c)
target_link_libraries(steer PRIVATE ardy_rt::ardy_rt)
target_compile_definitions(steer PRIVATE DEFAULT_MODEL="${ardy_rt_DEFAULT_MODEL}")
