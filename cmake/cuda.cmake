# Adds the GPU path to ardy_core. nvcc is called directly, because CMake's own CUDA support does not recognise
# the toolkit as PyPI lays it out. The runtime is linked statically and opens the driver only on first use.
set(ARDY_CUDA_ARCHITECTURES "75;80;86;89;90;100;120" CACHE STRING "Compute capabilities, oldest first")

find_program(nvcc NAMES nvcc HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${python_path} PATH_SUFFIXES bin nvidia/cu13/bin
             PATHS /usr/local/cuda NO_CACHE)
if(NOT nvcc)
  message(FATAL_ERROR "ARDY_CUDA needs nvcc: put it on the PATH, set CUDA_HOME, or let pip fetch it by building with isolation")
endif()

if(NOT WIN32)
  # The nvcc on the PATH may be a script, far from its toolkit.
  execute_process(COMMAND ${nvcc} --dryrun -c ${PROJECT_SOURCE_DIR}/csrc/models/kernels.cu ERROR_VARIABLE nvcc_steps)
  string(REGEX MATCH "#\\$ TOP=([^\r\n]*)" nvcc_top "${nvcc_steps}")
  set(toolkit "${CMAKE_MATCH_1}")
  set(host_flags -Xcompiler=-fPIC,-fvisibility=hidden)
  set(object_suffix .o)
  set(system_include -isystem)
  set(system_libraries ${CMAKE_DL_LIBS} rt)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  cmake_path(SET toolkit NORMALIZE "${nvcc}/../..")
  # The linker refuses objects that were compiled for different C++ runtimes.
  if(CMAKE_MSVC_RUNTIME_LIBRARY MATCHES "DLL")
    set(runtime /MD)
  else()
    set(runtime /MT)
  endif()
  set(host_flags --use-local-env "-Xcompiler=${runtime}$<$<CONFIG:Debug>:d>,/EHsc,/Zc:preprocessor,/utf-8")
  set(object_suffix .$<CONFIG>.obj)
  set(system_include /external:I)
else()
  message(FATAL_ERROR "On Windows, ARDY_CUDA needs MSVC: nvcc works with no other compiler there")
endif()
find_path(cuda_headers cuda_runtime_api.h HINTS ${toolkit}/include REQUIRED NO_CACHE)
find_path(nvtx_headers nvtx3/nvToolsExt.h HINTS ${toolkit}/include REQUIRED NO_CACHE)
find_library(cuda_runtime cudart_static HINTS ${toolkit}/lib64 ${toolkit}/lib/x64 ${toolkit}/lib REQUIRED NO_CACHE)
message(STATUS "CUDA: ${nvcc}, for ${ARDY_CUDA_ARCHITECTURES}")

# The kernels have three forms: for 7.5, with the larger tensor-core instruction from 8.0 on, and with overlapped
# launches from 9.0 on. The newest form's PTX stays in, for GPUs yet to come.
foreach(capability IN LISTS ARDY_CUDA_ARCHITECTURES)
  foreach(first IN ITEMS 75 80 90)
    if(capability GREATER_EQUAL first)
      set(form ${first})
    endif()
  endforeach()
  list(APPEND codes_${form} sm_${capability})
  list(APPEND forms ${form})
endforeach()
list(APPEND codes_${form} compute_${form})
list(REMOVE_DUPLICATES forms)
foreach(form IN LISTS forms)
  list(JOIN codes_${form} "," codes)
  list(APPEND targets "-gencode=arch=compute_${form},code=[${codes}]")
endforeach()

function(compile_for_gpu source)
  cmake_path(GET source FILENAME name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}${object_suffix})
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${nvcc} -std=c++20 -O3 -lineinfo ${ARGN} -ccbin ${CMAKE_CXX_COMPILER} ${targets}
            ${host_flags} $<$<BOOL:${ARDY_WERROR}>:-Werror=all-warnings>
            -I ${PROJECT_SOURCE_DIR}/csrc -MD -MF ${object}.d -c ${PROJECT_SOURCE_DIR}/${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(ardy_core PRIVATE ${object})
endfunction()

compile_for_gpu(csrc/backends/cuda/linear.cu)
compile_for_gpu(csrc/backends/cuda/attention.cu)
# These share their arithmetic with the host, and so round as it does.
compile_for_gpu(csrc/models/kernels.cu --fmad=false)

target_sources(ardy_core PRIVATE csrc/backends/cuda/gpu.cpp)
set_source_files_properties(csrc/backends/cuda/gpu.cpp PROPERTIES COMPILE_OPTIONS
                            "${system_include}${cuda_headers};${system_include}${nvtx_headers}")
target_link_libraries(ardy_core PUBLIC ${cuda_runtime} ${system_libraries})
