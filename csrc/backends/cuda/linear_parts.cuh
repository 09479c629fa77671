// What the two linear kernels share. host_definitions.cpp says plainly what they compute.
#pragma once

#include <cuda_fp16.h>

#include "backends/cuda/overlap.cuh"

namespace ardy::cuda {

// sums [16 outputs, 8 rows] += weights [16, 16] x inputs [16, 8]
__device__ inline void multiply(float (&sums)[4], uint4 weights, uint2 inputs) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(inputs.x), "r"(inputs.y));
#else
  const auto half_of = [&](unsigned upper, unsigned lower, unsigned input) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper), "r"(lower), "r"(input));
  };
  half_of(weights.x, weights.y, inputs.x);
  half_of(weights.z, weights.w, inputs.y);
#endif
}

// Rounds to fp16, and leaves in `value` what was lost.
__device__ inline uint2 take_halves(float4& value) {
  const __half2 first = __floats2half2_rn(value.x, value.y), second = __floats2half2_rn(value.z, value.w);
  value = {value.x - __low2float(first), value.y - __high2float(first), value.z - __low2float(second),
           value.w - __high2float(second)};
  return {reinterpret_cast<const unsigned&>(first), reinterpret_cast<const unsigned&>(second)};
}

// The same for weights and inputs that come in planes. The product of the two low halves is too small to
// matter.
template <int kPlanes>
__device__ inline void multiply(float (&sums)[4], const uint4 (&weights)[kPlanes], uint2 high, uint2 low) {
  if (kPlanes == 2) {
    multiply(sums, weights[kPlanes - 1], high);
    multiply(sums, weights[0], low);
  }
  multiply(sums, weights[0], high);
}

// This lane's weights for the `tile`th 16 outputs and the `step`th 16 inputs, or zeros beyond the layer.
template <int kPlanes>
__device__ inline void fetch_weights(const LinearArguments& op, int tile, int step,
                                     uint4 (&weights)[kPlanes]) {
  const int steps = (op.inputs + 15) / 16, tiles = (op.outputs + 15) / 16;
#pragma unroll
  for (int plane = 0; plane < kPlanes; ++plane) {
    const uint4* at =
        reinterpret_cast<const uint4*>(op.weights) + ((tile * steps + step) * kPlanes + plane) * 32;
    weights[plane] = step < steps && tile < tiles ? __ldg(at + threadIdx.x % 32) : uint4{};
  }
}

// Adds to a row's sum and sum of squares.
__device__ inline void add_moments(float2& moments, float4 value) {
  moments.x += (value.x + value.y) + (value.z + value.w);
  moments.y += (value.x * value.x + value.y * value.y) + (value.z * value.z + value.w * value.w);
}

// Gives each of kLanes neighbouring lanes their total.
template <int kLanes>
__device__ inline void sum_over_lanes(float2& moments) {
  for (int distance = 1; distance < kLanes; distance *= 2) {
    moments.x += __shfl_xor_sync(~0U, moments.x, distance);
    moments.y += __shfl_xor_sync(~0U, moments.y, distance);
  }
}

// Where a block's rows lie, in shared memory. One thread finds each, so that the others divide nothing.
template <int kRows>
struct BlockRows {
  float *x[kRows], *y[kRows], *add[kRows], *add_too[kRows], *normed[kRows], *gate[kRows];

  __device__ void find(const LinearArguments& op, int first_row) {
    // Only a pick has to wait.
    if (op.x.pick || op.add.pick || op.add_too.pick) wait_for_earlier_kernels();
    if (threadIdx.x < kRows) {
      const int row = min(first_row + threadIdx.x, op.rows - 1);
      const auto one = [&](const GroupedRows& rows, float** table) {
        if (rows.data) table[threadIdx.x] = rows[row];
      };
      one(op.x, x), one(op.y, y), one(op.add, add), one(op.add_too, add_too), one(op.normed, normed),
          one(op.gate, gate);
    }
    __syncthreads();
  }
};

// All that follows the product, for the one output that a thread finishes in several rows.
template <int kRows>
class Epilogue {
 public:
  // Reads only constants.
  __device__ Epilogue(const LinearArguments& op, const BlockRows<kRows>& rows, int output)
      : op_(op),
        rows_(rows),
        output_(output),
        writes_normed_(op.normed.data && output < op.inputs),
        bias_(op.bias && output < op.outputs ? __ldg(op.bias + output) : 0),
        weight_sum_(op.weight_sums && output < op.outputs ? __ldg(op.weight_sums + output) : 0),
        norm_weight_(writes_normed_ ? __ldg(op.norm_weight + output) : 0),
        norm_bias_(writes_normed_ ? __ldg(op.norm_bias + output) : 0) {}

  // The two addends and the input. Loading those of several rows before finishing any hides the wait.
  [[nodiscard]] __device__ float3 load(int row) const {
    return {op_.add.data ? rows_.add[row][output_] : 0, op_.add_too.data ? rows_.add_too[row][output_] : 0,
            writes_normed_ ? rows_.x[row][output_] : 0};
  }

  __device__ void finish(int row, float sum, float2 moments, float3 loaded) const {
    if (op_.weight_sums) {
      const float share = 1.0F / op_.inputs, mean = moments.x * share;
      const float scale = rsqrtf(fmaxf(moments.y * share - mean * mean, 0) + 1e-5F);
      sum = (sum - mean * weight_sum_) * scale;
      if (writes_normed_) rows_.normed[row][output_] = (loaded.z - mean) * scale * norm_weight_ + norm_bias_;
    }
    if (op_.gate.data) sum *= *rows_.gate[row];
    rows_.y[row][output_] = activate(sum + bias_, op_.activation) + loaded.x + loaded.y;
  }

 private:
  const LinearArguments& op_;
  const BlockRows<kRows>& rows_;
  int output_;
  bool writes_normed_;
  float bias_, weight_sum_, norm_weight_, norm_bias_;
};

}  // namespace ardy::cuda
