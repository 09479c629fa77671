// Which instance of a tuned kernel suits some arguments. The thresholds were measured on an H100.
#pragma once

#include <algorithm>
#include <array>

#include "backends/cuda/arguments.h"

namespace ardy::cuda {

// By the rows and outputs that a block computes.
enum class LinearTiling : std::uint8_t { kUnaligned, k8x16, k8x32, k16x32, k16x64, k32x64, k32x128, k64x128 };

// By the largest head, and by who serves one query's head.
enum class AttentionTiling : std::uint8_t { kUnaligned, k32ByWarp, k64ByWarp, k128ByWarp, k128ByBlock };

constexpr int largest_head(bool in_fours) { return in_fours ? 128 : 32; }

inline bool in_fours(const GroupedRows& rows) {
  return reinterpret_cast<std::uintptr_t>(rows.data) % 16 == 0 && rows.stride % 4 == 0 &&
         rows.group_stride % 4 == 0;
}

// Blocks run in waves that fill the GPU, and a wave takes about as long however full it is.
inline LinearTiling quickest_for_many_rows(const LinearArguments& op) {
  struct Candidate {
    LinearTiling tiling;
    int rows, outputs;
    int at_once;  // blocks on one multiprocessor
    int wave;     // its relative time
  };
  using enum LinearTiling;
  constexpr int kMultiprocessors = 132;
  constexpr std::array<Candidate, 4> kCandidates = {{{k16x64, 16, 64, 4, 10},
                                                     {k32x64, 32, 64, 4, 16},
                                                     {k32x128, 32, 128, 3, 17},
                                                     {k64x128, 64, 128, 2, 23}}};
  const auto time = [&](const Candidate& each) {
    const int blocks = ((op.rows - 1) / each.rows + 1) * ((op.outputs - 1) / each.outputs + 1);
    return ((blocks - 1) / (each.at_once * kMultiprocessors) + 1) * each.wave;
  };
  return std::ranges::min(kCandidates, {}, time).tiling;
}

inline LinearTiling tiling_of(const LinearArguments& op) {
  using enum LinearTiling;
  if (!in_fours(op.x) || op.inputs % 4 != 0) return kUnaligned;
  if (op.rows > 80) return quickest_for_many_rows(op);
  if (op.inputs <= 384 && op.rows <= 8) return k8x16;
  return op.rows <= 16 || (op.outputs <= 1024 && op.rows <= 32) || op.inputs <= 768 ? k8x32 : k16x32;
}

inline AttentionTiling tiling_of(const AttentionArguments& op) {
  using enum AttentionTiling;
  const int head = op.width / op.heads;
  const bool keys_in_fours =
      std::all_of(op.keys, op.keys + 3, [](const KeyRun& run) { return in_fours(run.rows); });
  if (head % 4 != 0 || !in_fours(op.queries) || !in_fours(op.out) || !keys_in_fours) return kUnaligned;
  if (head <= 32) return k32ByWarp;
  if (head <= 64) return k64ByWarp;
  return op.rows * op.heads > 2048 ? k128ByWarp : k128ByBlock;
}

}  // namespace ardy::cuda
