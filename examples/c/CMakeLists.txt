cmake_minimum_required(VERSION 3.24)
project(steer LANGUAGES C)

find_package(ardy_rt REQUIRED)

add_executable(steer steer.c)
target_link_libraries(steer PRIVATE ardy_rt::ardy_rt)
target_compile_definitions(steer PRIVATE DEFAULT_MODEL="${ardy_rt_DEFAULT_MODEL}")

if(WIN32)
  # The library takes UTF-8. With this manifest, that is what main's arguments are.
  target_sources(steer PRIVATE utf8.rc)
  if(MSVC)
    target_compile_options(steer PRIVATE $<$<COMPILE_LANGUAGE:C>:/utf-8>)
    target_link_options(steer PRIVATE /MANIFEST:NO)
  endif()
  # Windows looks for a DLL beside the program.
  add_custom_command(TARGET steer POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ardy_rt::ardy_rt> $<TARGET_FILE_DIR:steer>)
endif()
