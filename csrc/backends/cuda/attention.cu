// Attention over short sequences, with a running softmax. host_definitions.cpp says plainly what it computes.
#include "backends/cuda/overlap.cuh"
#include "backends/cuda/tilings.h"

namespace ardy::cuda {
namespace {

template <int kSize>
struct alignas(4 * kSize) Floats {
  float at[kSize];
};

// kLanes lanes hold one key's head, kSize values each. A block serves one query and head if
// kWholeBlock, and otherwise each of its warps serves one. Each team of lanes takes every nth key.
template <int kLanes, int kSize, bool kWholeBlock>
__global__ void __launch_bounds__(128) attention_kernel(const __grid_constant__ AttentionArguments op) {
  constexpr int kTeams = (kWholeBlock ? 128 : 32) / kLanes, kKeysAtOnce = 4;
  using Vector = Floats<kSize>;
  let_next_kernel_start();
  const int task = min(kWholeBlock ? blockIdx.x : blockIdx.x * 4 + threadIdx.x / 32, op.rows * op.heads - 1);
  const int team = threadIdx.x / kLanes % kTeams, head_size = op.width / op.heads,
            per_group = op.queries.per_group;
  const int query = task % per_group, head = task / per_group % op.heads, group = task / per_group / op.heads;
  const bool holds = threadIdx.x % kLanes * kSize < head_size;
  const int column = head * head_size + (holds ? threadIdx.x % kLanes * kSize : 0);
  const int total = op.keys[0].count + op.keys[1].count + op.keys[2].count;
  const int seen = op.causal ? total - per_group + query + 1 : total;
  const GroupKeys places(op, group);
  wait_for_earlier_kernels();

  const Vector asking = *reinterpret_cast<const Vector*>(op.queries.at(group, query) + column);
  const float scale = holds ? rsqrtf(head_size) : 0;
  float highest = -1e30F, share_sum = 0;
  Vector mixed = {};
  for (int first = places.first(); first < seen; first += kTeams * kKeysAtOnce) {
    Vector keys[kKeysAtOnce], values[kKeysAtOnce];
    float biases[kKeysAtOnce];
#pragma unroll
    for (int index = 0; index < kKeysAtOnce; ++index) {
      const int wanted = first + index * kTeams + team, key = min(wanted, seen - 1);
      const int run = (key >= op.keys[0].count) + (key >= op.keys[0].count + op.keys[1].count);
      const int within = key - (run > 0 ? op.keys[0].count : 0) - (run > 1 ? op.keys[1].count : 0);
      const KeyRun& from = op.keys[run];
      const float* row = places.at(run, within) + column;
      keys[index] = *reinterpret_cast<const Vector*>(row);
      values[index] = *reinterpret_cast<const Vector*>(row + op.width);
      biases[index] = (from.mask ? from.mask[group * from.mask_stride + within] : 0) +
                      (op.bias ? op.bias[(query * total + key) * op.heads + head] : 0) +
                      (wanted < seen ? 0 : -INFINITY);
    }
    float top = highest;
#pragma unroll
    for (int index = 0; index < kKeysAtOnce; ++index) {
      float score = 0;
      for (int value = 0; value < kSize; ++value) score += asking.at[value] * keys[index].at[value];
      score *= scale;
      for (int distance = 1; distance < kLanes; distance *= 2) score += __shfl_xor_sync(~0U, score, distance);
      biases[index] += score;
      top = fmaxf(top, biases[index]);
    }
    const float fade = __expf(highest - top);
    highest = top, share_sum *= fade;
    for (int value = 0; value < kSize; ++value) mixed.at[value] *= fade;
#pragma unroll
    for (int index = 0; index < kKeysAtOnce; ++index) {
      const float share = __expf(biases[index] - top);
      share_sum += share;
      for (int value = 0; value < kSize; ++value) mixed.at[value] += share * values[index].at[value];
    }
  }

  __shared__ Vector all_mixed[128];
  __shared__ float2 all_shares[128];
  all_mixed[threadIdx.x] = mixed, all_shares[threadIdx.x] = {highest, share_sum};
  __syncthreads();
  if (team != 0 || !holds) return;
  for (int other = 1; other < kTeams; ++other)
    highest = fmaxf(highest, all_shares[threadIdx.x + other * kLanes].x);
  mixed = {}, share_sum = 0;
  for (int other = 0; other < kTeams; ++other) {
    const int thread = threadIdx.x + other * kLanes;
    const float fade = __expf(all_shares[thread].x - highest);
    share_sum += fade * all_shares[thread].y;
    for (int value = 0; value < kSize; ++value) mixed.at[value] += fade * all_mixed[thread].at[value];
  }
  for (int value = 0; value < kSize; ++value) mixed.at[value] /= share_sum;
  *reinterpret_cast<Vector*>(op.out[group * per_group + query] + column) = mixed;
}

template <int kLanes, int kSize, bool kWholeBlock>
cudaError_t launch_tiled(const AttentionArguments& op, Queue queue) {
  const int tasks = op.rows * op.heads;
  return launch_on(queue, attention_kernel<kLanes, kSize, kWholeBlock>, kWholeBlock ? tasks : (tasks + 3) / 4,
                   128, op);
}

}  // namespace

cudaError_t launch(const AttentionArguments& op, Queue queue) {
  switch (tiling_of(op)) {
    case AttentionTiling::kUnaligned:
      return launch_tiled<32, 1, true>(op, queue);
    case AttentionTiling::k32ByWarp:
      return launch_tiled<8, 4, false>(op, queue);
    case AttentionTiling::k64ByWarp:
      return launch_tiled<16, 4, false>(op, queue);
    case AttentionTiling::k128ByWarp:
      return launch_tiled<32, 4, false>(op, queue);
    case AttentionTiling::k128ByBlock:
      return launch_tiled<32, 4, true>(op, queue);
  }
  return cudaErrorInvalidValue;
}

}  // namespace ardy::cuda
