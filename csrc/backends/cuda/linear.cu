// A linear layer on the tensor cores, with its layer norm, bias, activation and residuals. A kernel runs once
// and is short, so small code wins.
#include "backends/cuda/linear_many_rows.cuh"
#include "backends/cuda/tilings.h"

namespace ardy::cuda {
namespace {

// A warp computes kRowTiles x 8 rows of kOutputTiles x 16 outputs. A block's warps split the inputs kSplits
// ways and the rows kRowWarps ways. A warp holds the weights of kDepth x 16 inputs at once.
template <int kRowTiles, int kOutputTiles, int kSplits, int kRowWarps, int kDepth, bool kExact, bool kAligned>
__global__ void __launch_bounds__(32 * kSplits * kRowWarps, 16 / (kSplits * kRowWarps))
    linear_kernel(const __grid_constant__ LinearArguments op) {
  constexpr int kThreads = 32 * kSplits * kRowWarps, kPlanes = kExact ? 2 : 1;
  constexpr int kRows = 8 * kRowTiles * kRowWarps, kOutputs = 16 * kOutputTiles;
  __shared__ float parts[kSplits][kRows][kOutputs + 4];
  __shared__ float2 moments[kSplits][kRows];
  let_next_kernel_start();

  const int lane = threadIdx.x % 32, split = threadIdx.x / 32 % kSplits;
  const int warp_row = threadIdx.x / 32 / kSplits * 8 * kRowTiles;
  const int first_row = blockIdx.y * kRows, first_output = blockIdx.x * kOutputs;
  const int steps = (op.inputs + 15) / 16, tiles = (op.outputs + 15) / 16;

  uint4 weights[kDepth][kOutputTiles][kPlanes];
  const auto fetch = [&](int first_step) {
#pragma unroll
    for (int depth = 0; depth < kDepth; ++depth)
#pragma unroll
      for (int tile = 0; tile < kOutputTiles; ++tile)
        fetch_weights(op, blockIdx.x * kOutputTiles + tile, first_step + depth * kSplits,
                      weights[depth][tile]);
  };
  fetch(split);
  // What does not fit in registers at least reaches the L2 cache.
  if (kSplits > 1 && blockIdx.y == 0 && steps > kDepth * kSplits) {
    const int lines = min(kOutputTiles, tiles - blockIdx.x * kOutputTiles) * steps * kPlanes * 4;
    for (int line = threadIdx.x; line < lines; line += kThreads)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(
          op.weights + (blockIdx.x * kOutputTiles * steps * kPlanes * 4 + line) * 64));
  }
  static_assert(kThreads % kOutputs == 0, "a thread finishes one output, in several rows");
  const int output = first_output + threadIdx.x % kOutputs;
  __shared__ BlockRows<kRows> rows;
  const Epilogue epilogue(op, rows, output);
  rows.find(op, first_row);
  const float* x[kRowTiles];
#pragma unroll
  for (int tile = 0; tile < kRowTiles; ++tile) {
    x[tile] = rows.x[warp_row + 8 * tile + lane / 4];
    __builtin_assume(__isGlobal(x[tile]));
  }
  wait_for_earlier_kernels();

  // A thread finishes kAtOnce rows at a time. The loads for its first ones overlap the products.
  constexpr int kEach = (kRows * kOutputs + kThreads - 1) / kThreads, kAtOnce = kEach < 4 ? kEach : 4;
  const auto row_of = [&](int index) { return index * (kThreads / kOutputs) + threadIdx.x / kOutputs; };
  const auto finishes = [&](int row) {
    return row < kRows && first_row + row < op.rows && output < op.outputs;
  };
  float3 extras[kAtOnce];
  const auto load_extras = [&](int first) {
#pragma unroll
    for (int index = 0; index < kAtOnce; ++index) {
      const int row = row_of(first + index);
      if (finishes(row)) extras[index] = epilogue.load(row);
    }
  };
  if (kEach <= 2) load_extras(0);

  float2 moment[kRowTiles] = {};
  float sums[kRowTiles][kOutputTiles][4] = {};
  for (int first_step = split; first_step < steps; first_step += kDepth * kSplits) {
    if (first_step != split) fetch(first_step);
#pragma unroll
    for (int depth = 0; depth < kDepth; ++depth) {
      const int input = 16 * (first_step + depth * kSplits) + 4 * (lane % 4);
#pragma unroll
      for (int tile = 0; tile < kRowTiles; ++tile) {
        const auto one = [&](int offset) { return input + offset < op.inputs ? x[tile][input + offset] : 0; };
        float4 value = {};
        if (!kAligned)
          value = {one(0), one(1), one(2), one(3)};
        else if (input < op.inputs)
          value = *reinterpret_cast<const float4*>(x[tile] + input);
        add_moments(moment[tile], value);
        const uint2 high = take_halves(value), low = take_halves(value);
#pragma unroll
        for (int out = 0; out < kOutputTiles; ++out)
          multiply(sums[tile][out], weights[depth][out], high, low);
      }
    }
  }

#pragma unroll
  for (int tile = 0; tile < kRowTiles; ++tile) {
    sum_over_lanes<4>(moment[tile]);
    if (lane % 4 == 0) moments[split][warp_row + 8 * tile + lane / 4] = moment[tile];
#pragma unroll
    for (int out = 0; out < kOutputTiles; ++out)
#pragma unroll
      for (int index = 0; index < 4; ++index)
        parts[split][warp_row + 8 * tile + 2 * (lane % 4) + index % 2]
             [16 * out + lane / 4 + 8 * (index / 2)] = sums[tile][out][index];
  }
  __syncthreads();

#pragma unroll 1
  for (int first = 0; first < kEach; first += kAtOnce) {
    if (kEach > 2) load_extras(first);
#pragma unroll
    for (int index = 0; index < kAtOnce; ++index) {
      const int row = row_of(first + index);
      if (!finishes(row)) continue;
      float sum = 0;
      float2 total = {};
#pragma unroll
      for (int part = 0; part < kSplits; ++part)
        sum += parts[part][row][threadIdx.x % kOutputs], total.x += moments[part][row].x,
            total.y += moments[part][row].y;
      epilogue.finish(row, sum, total, extras[index]);
    }
  }
}

template <int kRowTiles, int kOutputTiles, int kSplits, int kRowWarps, int kDepth, bool kAligned = true>
cudaError_t launch_tiled(const LinearArguments& op, Queue queue) {
  const dim3 grid((op.outputs - 1) / (16 * kOutputTiles) + 1,
                  (op.rows - 1) / (8 * kRowTiles * kRowWarps) + 1);
  return launch_on(
      queue,
      op.exact ? linear_kernel<kRowTiles, kOutputTiles, kSplits, kRowWarps, (kDepth + 1) / 2, true, kAligned>
               : linear_kernel<kRowTiles, kOutputTiles, kSplits, kRowWarps, kDepth, false, kAligned>,
      grid, 32 * kSplits * kRowWarps, op);
}

}  // namespace

cudaError_t launch(const LinearArguments& op, Queue queue) {
  switch (tiling_of(op)) {
    case LinearTiling::kUnaligned:
      return launch_tiled<1, 1, 4, 1, 2, false>(op, queue);
    case LinearTiling::k8x16:
      return launch_tiled<1, 1, 4, 1, 6>(op, queue);
    case LinearTiling::k8x32:
      return launch_tiled<1, 2, 8, 1, 8>(op, queue);
    case LinearTiling::k16x32:
      return launch_tiled<2, 2, 8, 1, 4>(op, queue);
    case LinearTiling::k16x64:
      return launch_tiled<2, 4, 4, 1, 2>(op, queue);
    case LinearTiling::k32x64:
      return launch_tiled<2, 4, 2, 2, 2>(op, queue);
    case LinearTiling::k32x128:
      return launch_many_rows<4, 3>(op, queue);
    case LinearTiling::k64x128:
      return launch_many_rows<8, 2>(op, queue);
  }
  return cudaErrorInvalidValue;
}

}  // namespace ardy::cuda
