# Defines the target utf8proc: built from UTF8PROC_SOURCE if that is given, and otherwise the system's.
set(UTF8PROC_SOURCE "" CACHE PATH "A folder with utf8proc.c, for a system that has no such library")

if(UTF8PROC_SOURCE)
  enable_language(C)
  add_library(utf8proc STATIC ${UTF8PROC_SOURCE}/utf8proc.c)
  set_target_properties(utf8proc PROPERTIES C_VISIBILITY_PRESET hidden COMPILE_WARNING_AS_ERROR OFF)
  target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)
  target_include_directories(utf8proc SYSTEM INTERFACE ${UTF8PROC_SOURCE})
else()
  find_path(UTF8PROC_HEADERS utf8proc.h REQUIRED)
  # The static library comes first, so that a game has nothing more to ship.
  find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc_static utf8proc REQUIRED)
  add_library(utf8proc INTERFACE IMPORTED)
  target_compile_definitions(utf8proc INTERFACE UTF8PROC_STATIC)
  target_include_directories(utf8proc INTERFACE ${UTF8PROC_HEADERS})
  target_link_libraries(utf8proc INTERFACE ${UTF8PROC_LIBRARY})
endif()
