file(GLOB ARDY_KERNEL_SOURCES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)

# GCC vectorises comparisons only if they cannot trap. No file takes -mavx2: see simd.h.
if(NOT MSVC)
  set_source_files_properties(${ARDY_KERNEL_SOURCES} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
endif()
# On ARM, GCC otherwise moves all of a tile's loads to the front, and spills its sums to make room for them.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set_property(SOURCE ${ARDY_KERNEL_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -fno-schedule-insns)
endif()
# MSVC would mix SSE's encoding into the vector kernels, where it stalls. Only an optimised build may avoid that,
# because only there is every function that these files share with others inlined and then dropped.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/avx2.cpp ${CMAKE_CURRENT_LIST_DIR}/avx512.cpp PROPERTIES
                              COMPILE_OPTIONS "$<$<CONFIG:Release,RelWithDebInfo>:/arch:AVX;/Ob3;/Zc:inline>")
endif()
