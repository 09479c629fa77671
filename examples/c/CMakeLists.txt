cmake_minimum_required(VERSION 3.24)
project(examples LANGUAGES C)

find_package(ardy_rt REQUIRED)

foreach(example steer rigged)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ardy_rt::ardy_rt)
  target_compile_definitions(${example} PRIVATE DEFAULT_MODEL="${ardy_rt_DEFAULT_MODEL}")

  if(WIN32)
    # The library takes UTF-8. With this manifest, that is what main's arguments are.
    target_sources(${example} PRIVATE utf8.rc)
    if(MSVC)
      target_compile_options(${example} PRIVATE $<$<COMPILE_LANGUAGE:C>:/utf-8>)
      target_link_options(${example} PRIVATE /MANIFEST:NO)
    endif()
  endif()
endforeach()

if(WIN32)
  # Windows looks for a DLL beside the program.
  add_custom_command(TARGET steer POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ardy_rt::ardy_rt> $<TARGET_FILE_DIR:steer>)
endif()
