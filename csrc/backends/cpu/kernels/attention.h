#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "backends/cpu/kernels/rows.h"

namespace ardy::cpu {

// The floats of scratch memory that attend() needs for up to `keys` keys. Kernels score at most 8 heads at a
// time, however many there are, and a vector may overhang the last key.
constexpr std::size_t attention_scratch_size(std::size_t keys, int /*heads*/) { return (keys + 2) * 8; }

// Multi-head attention of one query. The query, `out`, each key and each value are [heads * head_size], and
// a key's value starts `value_offset` floats after it. `out` may be `query`, and is zero without keys.
// The scores are query . key / sqrt(head_size), plus bias [keys, heads] unless that is null. A bias of
// -infinity hides a key; each head must see at least one.
void attend(const float* query, std::span<const float* const> keys, int value_offset, int heads,
            int head_size, ConstRows bias, float* out, float* scratch);

// Queries that share their keys. Each sees the first `visible` of them, and at least one.
struct QueryGroup {
  static constexpr int kMost = 8;

  int count = 0;
  std::array<const float*, kMost> queries{};
  std::array<int, kMost> visible{};
};

// The floats of scratch memory that attend_head() needs for up to `keys` keys.
constexpr std::size_t head_scratch_size(std::size_t keys, int head_size) {
  return (keys + 2 + head_size + 15) * QueryGroup::kMost;
}

// One head of attend(), without a bias, for a group of queries, which reads each key and value only once. The
// head is the `head_size` floats from `column` on, in every query, key, value and row of `out` [count].
// A query's result does not depend on the rest of the group, as long as all values are finite.
void attend_head(const QueryGroup& group, const float* const* keys, int value_offset, int column,
                 int head_size, Rows out, float* scratch);

}  // namespace ardy::cpu
