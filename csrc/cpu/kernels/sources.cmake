file(GLOB ARDY_KERNEL_SOURCES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)

# Results must not depend on which loops the compiler chose to fuse into FMAs, and GCC vectorises comparisons
# only if they cannot trap. No file takes -mavx2: see simd.h.
if(NOT MSVC)
  set_source_files_properties(${ARDY_KERNEL_SOURCES} PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")
endif()
