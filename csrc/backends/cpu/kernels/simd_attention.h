#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "backends/cpu/kernels/attention.h"
#include "backends/cpu/kernels/simd_math.h"

// Scores are [keys, 8]. Eight heads of a query, or eight queries of a head, take a column each, so the
// softmax needs no sums along a vector.
namespace ardy::cpu::ARDY_SIMD_SET {

using Keys = std::span<const float* const>;

inline constexpr int kColumns = QueryGroup::kMost;
inline constexpr int kVectorKeys = kLanes / kColumns;  // whose scores share a vector
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// One query's dot products with the keys, by head.
struct HeadDots {
  const float* query;
  int start;
  int heads;
  int head_size;

  ARDY_SIMD_INLINE Floats operator()(const float* const (&keys)[kVectorKeys]) const {
    Floats dots[kLanes];
    ARDY_SIMD_FOR(lane, kLanes, {
      const int head = lane % kColumns;
      dots[lane] = splat(0);
      if (head >= heads) continue;
      const int first = start + head * head_size;
      ARDY_SIMD_FOR(part, kPartVectors, {
        Floats sum = splat(0);
        for (int at = part * kLanes; at < head_size; at += kParts) {
          sum = multiply_add(load_up_to(query + first + at, head_size - at),
                             load_up_to(keys[lane / kColumns] + first + at, head_size - at), sum);
        }
        dots[lane] = part == 0 ? sum : dots[lane] + sum;
      });
    });
    return sum_each(dots);
  }
};

// One head's dot products with the keys, by query.
struct QueryDots {
  const float* queries;  // [kColumns, stride], padded with zeros
  int stride;
  int start;
  int head_size;

  ARDY_SIMD_INLINE Floats operator()(const float* const (&keys)[kVectorKeys]) const {
    Floats dots[kLanes];
    ARDY_SIMD_FOR(part, kPartVectors, {
      Floats sums[kLanes];
      ARDY_SIMD_FOR(lane, kLanes, { sums[lane] = splat(0); });
      ARDY_UNROLL(1)
      for (int at = part * kLanes; at < head_size; at += kParts) {
        ARDY_SIMD_FOR(lane, kLanes, {
          sums[lane] =
              multiply_add(load(queries + lane % kColumns * stride + at),
                           load_up_to(keys[lane / kColumns] + start + at, head_size - at), sums[lane]);
        });
      }
      ARDY_SIMD_FOR(lane, kLanes, { dots[lane] = part == 0 ? sums[lane] : dots[lane] + sums[lane]; });
    });
    return sum_each(dots);
  }
};

// `scores` holds the bias, and receives weights whose largest is 1. Returns the factors that normalise them.
// Keys go in pairs, which fill the parts of a sum.
template <class Dots>
ARDY_SIMD_INLINE Floats weigh(Keys keys, const Dots& dots, float* scores) {
  static_assert(2 * kColumns == kParts);
  const int count = static_cast<int>(keys.size());
  const int padded = count + count % 2;
  store(scores + count * kColumns, splat(-kInfinity));

  const Floats scale = splat(1 / std::sqrt(static_cast<float>(dots.head_size)));
  Floats largest = splat(-kInfinity);
  for (int key = 0; key < count; key += kVectorKeys) {
    const float* rows[kVectorKeys];
    for (int at = 0; at < kVectorKeys; ++at) rows[at] = keys[std::min(key + at, count - 1)];
    const Floats score = dots(rows) * scale + load(scores + key * kColumns);
    store(scores + key * kColumns, score);
    largest = max(largest, score);
  }
  largest = max(largest, swap_eights(largest));

  Floats totals[kPartVectors] = {};
  for (int key = 0; key < padded; key += 2) {
    for (Floats& total : totals) {
      const Floats weight = exp(load(scores) - largest);
      store(scores, weight);
      total = total + weight;
      scores += kLanes;
    }
  }
  return splat(1) / (totals[0] + swap_eights(totals[kPartVectors - 1]));
}

// The weighted sums of kHeads neighbouring heads, kVectors vectors of each, from `offset` floats after each
// key. Only `count` floats exist there.
template <int kHeads, int kVectors>
ARDY_SIMD_INLINE void mix_values(Keys keys, int offset, int count, const float* weights, const float* factors,
                                 float* out) {
  Floats sums[kHeads * kVectors];
  ARDY_SIMD_FOR(vector, kHeads * kVectors, { sums[vector] = splat(0); });
  for (const float* key : keys) {
    ARDY_SIMD_FOR(vector, kHeads * kVectors, {
      const Floats value = load_up_to(key + offset + vector * kLanes, count - vector * kLanes);
      sums[vector] = multiply_add(splat(weights[vector / kVectors]), value, sums[vector]);
    });
    weights += kColumns;
  }
  ARDY_SIMD_FOR(vector, kHeads * kVectors, {
    store_up_to(out + vector * kLanes, count - vector * kLanes,
                sums[vector] * splat(factors[vector / kVectors]));
  });
}

ARDY_SIMD_INLINE void attend_heads(const float* query, Keys keys, int value_offset, int heads, int head_size,
                                   ConstRows bias, float* out, float* scores) {
  constexpr int kChunk = 32;
  constexpr int kTogether = kRegisters / 2 * kLanes / kChunk;
  for (int first_head = 0; first_head < heads; first_head += kColumns) {
    const int group = std::min(kColumns, heads - first_head);
    const int start = first_head * head_size;
    for (int key = 0; key < std::ssize(keys); ++key)
      store(scores + key * kColumns, bias ? load_up_to(bias[key] + first_head, group) : splat(0));
    float factors[kLanes];
    store(factors, weigh(keys, HeadDots{query, start, group, head_size}, scores));

    int head = 0;
    // One head alone has too few independent sums to hide the latency of an FMA.
    for (; head_size == kChunk && head + kTogether <= group; head += kTogether) {
      const int column = start + head * kChunk;
      mix_values<kTogether, kChunk / kLanes>(keys, value_offset + column, kTogether * kChunk, scores + head,
                                             factors + head, out + column);
    }
    for (; head < group; ++head) {
      int column = start + head * head_size;
      const int end = column + head_size;
      for (; column + kChunk <= end; column += kChunk) {
        mix_values<1, kChunk / kLanes>(keys, value_offset + column, kChunk, scores + head, factors + head,
                                       out + column);
      }
      for (; column < end; column += kLanes) {
        mix_values<1, 1>(keys, value_offset + column, end - column, scores + head, factors + head,
                         out + column);
      }
    }
  }
}

ARDY_SIMD_INLINE void attend_group(const QueryGroup& group, const float* const* keys, int value_offset,
                                   int start, int head_size, Rows out, float* scratch) {
  // Where they lie, the queries may all compete for the same few places in the cache.
  const int stride = (head_size + kLanes - 1) / kLanes * kLanes;
  float last_keys[kLanes] = {};
  int count = 0;
  for (int lane = 0; lane < kColumns; ++lane) {
    const int query = std::min(lane, group.count - 1);
    for (int column = 0; column < head_size; column += kLanes)
      store(scratch + lane * stride + column,
            load_up_to(group.queries[query] + start + column, head_size - column));
    last_keys[lane] = static_cast<float>(group.visible[query]) - 0.5f;
    count = std::max(count, group.visible[query]);
  }

  float* scores = scratch + kColumns * stride;
  for (int key = 0; key < count; ++key)
    store(scores + key * kColumns,
          min(splat(0), (load(last_keys) - splat(static_cast<float>(key))) * splat(kInfinity)));
  float factors[kLanes];
  store(factors, weigh({keys, keys + count}, QueryDots{scratch, stride, start, head_size}, scores));

  for (int column = 0; column < head_size; column += kLanes) {
    Floats sums[kColumns] = {};
    for (int key = 0; key < count; ++key) {
      const Floats value = load_up_to(keys[key] + value_offset + start + column, head_size - column);
      ARDY_SIMD_FOR(query, kColumns, {
        sums[query] = multiply_add(splat(scores[key * kColumns + query]), value, sums[query]);
      });
    }
    ARDY_SIMD_FOR(query, kColumns, {
      if (query < group.count)
        store_up_to(out[query] + start + column, head_size - column, sums[query] * splat(factors[query]));
    });
  }
}

ARDY_SIMD inline void attend_head(const QueryGroup& group, const float* const* keys, int value_offset,
                                  int column, int head_size, Rows out, float* scratch) {
  if (head_size == 128) {  // A constant size spares the inner loops their checks.
    attend_group(group, keys, value_offset, column, 128, out, scratch);
  } else {
    attend_group(group, keys, value_offset, column, head_size, out, scratch);
  }
}

ARDY_SIMD inline void attend(const float* query, Keys keys, int value_offset, int heads, int head_size,
                             ConstRows bias, float* out, float* scratch) {
  if (keys.empty()) {
    std::memset(out, 0, sizeof(float) * heads * head_size);  // MSVC would share fill_n with other files
  } else if (head_size == 32 && heads == kColumns) {         // Constant sizes unroll the inner loops.
    attend_heads(query, keys, value_offset, kColumns, 32, bias, out, scratch);
  } else if (head_size == 32) {
    attend_heads(query, keys, value_offset, heads, 32, bias, out, scratch);
  } else {
    attend_heads(query, keys, value_offset, heads, head_size, bias, out, scratch);
  }
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
