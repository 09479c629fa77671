cmake_minimum_required(VERSION 3.24)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(ardy_rt VERSION ${version} LANGUAGES CXX)

option(ARDY_PYTHON "Build the Python extension" ON)
if(ARDY_PYTHON)
  set(without_python OFF)
else()
  set(without_python ON)
endif()
option(ARDY_C_API "Build the C API's shared library (the default without Python)" ${without_python})
option(ARDY_CUDA "Build the GPU path (needs nvcc, but no GPU or driver)" OFF)
option(ARDY_TESTS "Build the C++ tests (needs doctest)" OFF)
option(ARDY_FUZZ "Build the fuzz targets (needs Clang, and the flags that scripts/test-slow passes)" OFF)
option(ARDY_PORTABLE_KERNELS "Allow a processor or compiler for which there are no vector kernels" OFF)
option(ARDY_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/compilers.cmake)

# Both libraries are headers only. They come from PyPI in a pip build, and otherwise from the system.
if(ARDY_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(';'.join(sys.path).replace(chr(92), '/'))"
                  OUTPUT_VARIABLE python_path OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_path(EIGEN_HEADERS Eigen/Geometry HINTS ${python_path}
          PATH_SUFFIXES cmeel.prefix/include/eigen3 eigen3 REQUIRED NO_CACHE)
find_path(JSON_HEADERS nlohmann/json.hpp HINTS ${python_path}
          PATH_SUFFIXES nlohmann_json/include REQUIRED NO_CACHE)
find_package(Threads REQUIRED)

include(csrc/backends/cpu/kernels/sources.cmake)
file(GLOB core_sources CONFIGURE_DEPENDS csrc/base/*.cpp csrc/animation/*.cpp csrc/rigs/*.cpp csrc/io/*.cpp csrc/text/*.cpp
     csrc/diffusion/*.cpp csrc/live/*.cpp csrc/backends/*/*.cpp csrc/models/*.cpp csrc/models/*/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/backends/cuda/(gpu|absent)\\.cpp$|/io/prompt_")
add_library(ardy_core STATIC ${core_sources} ${ARDY_KERNEL_SOURCES})
target_include_directories(ardy_core PUBLIC csrc)
target_include_directories(ardy_core SYSTEM PUBLIC ${EIGEN_HEADERS} ${JSON_HEADERS})
target_link_libraries(ardy_core PUBLIC Threads::Threads $<$<PLATFORM_ID:Windows>:synchronization>)

if(ARDY_CUDA)
  include(cmake/cuda.cmake)
else()
  target_sources(ardy_core PRIVATE csrc/backends/cuda/absent.cpp)
endif()

# Python matches prompts by itself, so only the C API needs utf8proc, and `pip install` does not.
if(ARDY_C_API OR ARDY_TESTS OR ARDY_FUZZ)
  include(cmake/utf8proc.cmake)
  file(GLOB capi_sources CONFIGURE_DEPENDS csrc/capi/*.cpp csrc/io/prompt_*.cpp)
  add_library(ardy_capi OBJECT EXCLUDE_FROM_ALL ${capi_sources})
  set_target_properties(ardy_capi PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(ardy_capi PUBLIC ARDY_BUILDING_C_API PRIVATE ARDY_VERSION="${PROJECT_VERSION}")
  target_link_libraries(ardy_capi PUBLIC ardy_core utf8proc)
endif()

if(ARDY_C_API)
  include(cmake/c_api.cmake)
endif()

if(ARDY_PYTHON)
  find_package(pybind11 CONFIG REQUIRED HINTS ${python_path})
  file(GLOB binding_sources CONFIGURE_DEPENDS csrc/python/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  # One translation unit parses pybind11 and Eigen once, which cuts the time that `pip install` takes.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(_core PRIVATE "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O1>")
  target_link_libraries(_core PRIVATE ardy_core)
  install(TARGETS _core DESTINATION ardy_rt COMPONENT python)
endif()

if(ARDY_TESTS)
  find_path(DOCTEST_HEADERS doctest/doctest.h REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(ardy_tests ${test_sources})
  target_link_libraries(ardy_tests PRIVATE ardy_capi)
  target_include_directories(ardy_tests SYSTEM PRIVATE ${DOCTEST_HEADERS})
  # MSVC warns of the tests' attributes for GCC, and Clang 22 of doctest's __COUNTER__.
  target_compile_options(ardy_tests PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/wd5030>
                         "$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-unknown-warning-option;-Wno-c2y-extensions>")
  target_compile_definitions(ardy_tests PRIVATE ARDY_DEFAULT_MODEL="${PROJECT_SOURCE_DIR}/python/ardy_rt/default_model")
  if(ARDY_CUDA)
    # These define the CUDA runtime's functions themselves, so the linker leaves the real ones out.
    file(GLOB cuda_test_sources CONFIGURE_DEPENDS tests/cpp/cuda/*.cpp)
    target_sources(ardy_tests PRIVATE ${cuda_test_sources})
    target_include_directories(ardy_tests SYSTEM PRIVATE ${cuda_headers})
  endif()
endif()

if(ARDY_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
