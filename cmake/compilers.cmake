# The flags for each compiler. CMake's MSVC is true for clang-cl too.
#
# No compiler may contract a * b + c, so that a result does not depend on which loops it chose to vectorise.
if(NOT MSVC)
  set(flags -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19)
    message(FATAL_ERROR "The vector kernels need clang-cl 19 or later, whose headers declare every intrinsic")
  endif()
  set(flags /W4 /clang:-ffp-contract=off)
else()
  if(MSVC_VERSION LESS 1930)
    message(FATAL_ERROR "ardy-rt needs Visual Studio 2022 or later, where /fp:precise no longer contracts")
  endif()
  # The silenced warnings are of narrowing and of negating unsigned numbers, which the other compilers are not asked about either.
  set(flags /W3 /wd4146 /wd4244 /wd4267 /wd4305 /fp:precise /permissive- /Zc:preprocessor /utf-8 /bigobj)
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
endif()
# On Windows the C++ runtime is linked in. A game then has nothing more to ship, and the library never meets the
# older copy that its host has already loaded.
if(MSVC AND NOT DEFINED CMAKE_MSVC_RUNTIME_LIBRARY)
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
elseif(MINGW)
  add_link_options(-static)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows GCC spills vectors with aligned moves to a stack that it has not aligned (GCC bug 54412).
    list(APPEND flags -Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
  endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
if(ARDY_PORTABLE_KERNELS)
  add_compile_definitions(ARDY_PORTABLE_KERNELS)
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ARDY_WERROR})
