// Programmatic dependent launch: a kernel starts while its predecessor runs, fetches its weights, and only
// then waits.
#pragma once

#include "backends/cuda/launch.h"

namespace ardy::cuda {

__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Every kernel must call this, before it touches anything but constants and the upload, which ended before
// the first kernel began.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class... Arguments>
cudaError_t launch_on(Queue queue, void (*kernel)(Arguments...), dim3 grid, int threads,
                      Arguments... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = grid,
                                  .blockDim = dim3(threads),
                                  .dynamicSmemBytes = 0,
                                  .stream = queue.stream,
                                  .attrs = &early,
                                  .numAttrs = queue.overlaps ? 1U : 0U};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace ardy::cuda
