// The linear layer for hundreds of rows and more. Small blocks would wait for the L2 cache, so a block is
// large, and reads and rounds its inputs once for all its warps.
#pragma once

#include "backends/cuda/linear_parts.cuh"

namespace ardy::cuda {

constexpr int kManyRowsThreads = 256;
constexpr int kManyRowsOutputs = kManyRowsThreads / 32 * 16;

// Each warp computes 16 outputs for all the block's kRowTiles x 8 rows. The inputs pass in chunks of kSteps x
// 16, and the next chunk is loaded while one is multiplied.
template <int kRowTiles, int kBlocksAtOnce, int kPlanes>
__global__ void __launch_bounds__(kManyRowsThreads, kBlocksAtOnce)
    many_rows_kernel(const __grid_constant__ LinearArguments op) {
  constexpr int kRows = 8 * kRowTiles, kOutputs = kManyRowsOutputs, kSteps = 4;
  constexpr int kLanesPerRow = 4 * kSteps, kRowsPerLoad = kManyRowsThreads / kLanesPerRow;
  constexpr int kLoads = kRows / kRowsPerLoad;
  struct alignas(8 * kPlanes) Halves {
    uint2 planes[kPlanes];
  };
  // The padding keeps the lanes of a warp on different banks.
  __shared__ union {
    Halves inputs[2][kSteps][4 * kRows + 4];
    float sums[kRows][kOutputs + 4];
  } staged;
  __shared__ float2 moments[kRows];
  __shared__ BlockRows<kRows> rows;
  let_next_kernel_start();

  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int first_row = blockIdx.y * kRows, output_tile = blockIdx.x * kOutputs / 16 + warp;
  uint4 weights[kSteps][kPlanes];
#pragma unroll
  for (int step = 0; step < kSteps; ++step) fetch_weights(op, output_tile, step, weights[step]);
  rows.find(op, first_row);
  wait_for_earlier_kernels();

  const int four = threadIdx.x % kLanesPerRow;
  const auto loaded_row = [](int load) { return load * kRowsPerLoad + threadIdx.x / kLanesPerRow; };
  float4 loaded[kLoads];
  const auto load_chunk = [&](int first_step) {
    const int input = 16 * first_step + 4 * four;
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      const float* x = rows.x[loaded_row(load)];
      __builtin_assume(__isGlobal(x));
      loaded[load] = input < op.inputs ? *reinterpret_cast<const float4*>(x + input) : float4{};
    }
  };
  load_chunk(0);

  float2 moment[kLoads] = {};
  float sums[kRowTiles][4] = {};
  for (int first_step = 0; 16 * first_step < op.inputs; first_step += kSteps) {
    // With two buffers one barrier will do: nobody writes this one again before the next chunk's.
    auto& inputs = staged.inputs[first_step / kSteps % 2];
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      add_moments(moment[load], loaded[load]);
      Halves halves;
#pragma unroll
      for (uint2& plane : halves.planes) plane = take_halves(loaded[load]);
      inputs[four / 4][4 * loaded_row(load) + four % 4] = halves;
    }
    load_chunk(first_step + kSteps);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int tile = 0; tile < kRowTiles; ++tile) {
        const Halves halves = inputs[step][32 * tile + lane];
        multiply(sums[tile], weights[step], halves.planes[0], halves.planes[kPlanes - 1]);
      }
      fetch_weights(op, output_tile, first_step + kSteps + step, weights[step]);
    }
  }
#pragma unroll
  for (int load = 0; load < kLoads; ++load) {
    sum_over_lanes<kLanesPerRow>(moment[load]);
    if (four == 0) moments[loaded_row(load)] = moment[load];
  }

  // The sums change hands, so that a warp writes whole lines.
  constexpr int kRowsApart = kManyRowsThreads / kOutputs, kAtOnce = 8;
  const int column = threadIdx.x % kOutputs, output = blockIdx.x * kOutputs + column;
  const Epilogue epilogue(op, rows, output);
  __syncthreads();
#pragma unroll
  for (int tile = 0; tile < kRowTiles; ++tile)
#pragma unroll
    for (int index = 0; index < 4; ++index)
      staged.sums[8 * tile + 2 * (lane % 4) + index % 2][16 * warp + lane / 4 + 8 * (index / 2)] =
          sums[tile][index];
  __syncthreads();
  const int end = output < op.outputs ? min(kRows, op.rows - first_row) : 0;
#pragma unroll 1
  for (int first = threadIdx.x / kOutputs; first < end; first += kAtOnce * kRowsApart) {
    float3 extras[kAtOnce];
#pragma unroll
    for (int index = 0, row = first; index < kAtOnce; ++index, row += kRowsApart)
      if (row < end) extras[index] = epilogue.load(row);
#pragma unroll
    for (int index = 0, row = first; index < kAtOnce; ++index, row += kRowsApart)
      if (row < end) epilogue.finish(row, staged.sums[row][column], moments[row], extras[index]);
  }
}

template <int kRowTiles, int kBlocksAtOnce>
cudaError_t launch_many_rows(const LinearArguments& op, Queue queue) {
  const dim3 grid((op.outputs - 1) / kManyRowsOutputs + 1, (op.rows - 1) / (8 * kRowTiles) + 1);
  return launch_on(queue,
                   op.exact ? many_rows_kernel<kRowTiles, kBlocksAtOnce, 2>
                            : many_rows_kernel<kRowTiles, kBlocksAtOnce, 1>,
                   grid, kManyRowsThreads, op);
}

}  // namespace ardy::cuda
