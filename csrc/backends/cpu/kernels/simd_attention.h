#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/kernels/simd_math.h"

// Eight heads of a query, or eight queries of a head, take a lane each, so the softmax needs no sums across
// lanes.
namespace ardy::cpu::ARDY_SIMD_SET {

using Keys = std::span<const float* const>;

inline constexpr int kChunkVectors = 4;
inline constexpr int kChunk = kChunkVectors * kLanes;

// Lane h is the dot product of head h, or 0 from `heads` on.
ARDY_SIMD_INLINE Floats head_dots(const float* query, const float* key, int heads, int head_size) {
  Floats sums[kLanes];
#pragma GCC unroll 8
  for (int head = 0; head < kLanes; ++head) {
    sums[head] = splat(0);
    if (head >= heads) continue;
    for (int column = 0; column < head_size; column += kLanes) {
      const int count = head_size - column;
      sums[head] =
          multiply_add(load_up_to(query + column, count), load_up_to(key + column, count), sums[head]);
    }
    query += head_size;
    key += head_size;
  }
  return sum_each(sums);
}

// Turns scores [keys, kLanes] into weights whose largest is 1, and returns the factor that normalises them.
ARDY_SIMD_INLINE Floats exponentiate(float* scores, std::size_t keys, Floats largest) {
  Floats total = splat(0);
  for (std::size_t key = 0; key < keys; ++key, scores += kLanes) {
    const Floats weight = exp(load(scores) - largest);
    store(scores, weight);
    total = total + weight;
  }
  return splat(1) / total;
}

// The weighted sum of kVectors vectors, `offset` floats after each key. Only `count` floats exist there.
template <int kVectors>
ARDY_SIMD_INLINE void mix_values(Keys keys, int offset, int count, const float* weights, float factor,
                                 float* out) {
  Floats sums[kVectors] = {};
  for (const float* key : keys) {
    for (int vector = 0; vector < kVectors; ++vector) {
      const Floats value = load_up_to(key + offset + vector * kLanes, count - vector * kLanes);
      sums[vector] = multiply_add(splat(*weights), value, sums[vector]);
    }
    weights += kLanes;
  }
  for (int vector = 0; vector < kVectors; ++vector) {
    store_up_to(out + vector * kLanes, count - vector * kLanes, sums[vector] * splat(factor));
  }
}

ARDY_SIMD_INLINE void attend_heads(const float* query, Keys keys, int value_offset, int heads, int head_size,
                                   ConstRows bias, float* out, float* scores) {
  const Floats scale = splat(1 / std::sqrt(static_cast<float>(head_size)));
  for (int first_head = 0; first_head < heads; first_head += kLanes) {
    const int group = std::min(kLanes, heads - first_head);
    const int start = first_head * head_size;

    Floats largest = splat(-std::numeric_limits<float>::infinity());
    for (int key = 0; key < std::ssize(keys); ++key) {
      Floats score = head_dots(query + start, keys[key] + start, group, head_size) * scale;
      if (bias) score = score + load_up_to(bias[key] + first_head, group);
      store(scores + key * kLanes, score);
      largest = max(largest, score);
    }
    float factors[kLanes];
    store(factors, exponentiate(scores, keys.size(), largest));

    for (int head = 0; head < group; ++head) {
      int column = start + head * head_size;
      const int end = column + head_size;
      for (; column + kChunk <= end; column += kChunk) {
        mix_values<kChunkVectors>(keys, value_offset + column, kChunk, scores + head, factors[head],
                                  out + column);
      }
      for (; column < end; column += kLanes) {
        mix_values<1>(keys, value_offset + column, end - column, scores + head, factors[head], out + column);
      }
    }
  }
}

// Lane q is the dot product with row q of `queries` [kLanes, stride], which is padded with zeros.
ARDY_SIMD_INLINE Floats query_dots(const float* queries, int stride, const float* key, int head_size) {
  Floats sums[kLanes] = {};
  for (int column = 0; column < head_size; column += kLanes) {
    const Floats part = load_up_to(key + column, head_size - column);
#pragma GCC unroll 8
    for (int query = 0; query < kLanes; ++query)
      sums[query] = multiply_add(load(queries + query * stride + column), part, sums[query]);
  }
  return sum_each(sums);
}

ARDY_SIMD_INLINE void attend_group(const QueryGroup& group, const float* const* keys, int value_offset,
                                   int start, int head_size, Rows out, float* scratch) {
  static_assert(QueryGroup::kMost == kLanes);
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  // Where they lie, the queries may all compete for the same few places in the cache.
  const int stride = (head_size + kLanes - 1) / kLanes * kLanes;
  float last_keys[kLanes];
  int count = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int query = std::min(lane, group.count - 1);
    for (int column = 0; column < head_size; column += kLanes)
      store(scratch + lane * stride + column,
            load_up_to(group.queries[query] + start + column, head_size - column));
    last_keys[lane] = static_cast<float>(group.visible[query]) - 0.5f;
    count = std::max(count, group.visible[query]);
  }

  float* scores = scratch + kLanes * stride;
  const Floats scale = splat(1 / std::sqrt(static_cast<float>(head_size)));
  Floats largest = splat(-kInfinity);
  for (int key = 0; key < count; ++key) {
    const Floats limit = (load(last_keys) - splat(static_cast<float>(key))) * splat(kInfinity);
    const Floats score = min(limit, query_dots(scratch, stride, keys[key] + start, head_size) * scale);
    store(scores + key * kLanes, score);
    largest = max(largest, score);
  }
  float factors[kLanes];
  store(factors, exponentiate(scores, count, largest));

  for (int column = 0; column < head_size; column += kLanes) {
    Floats sums[kLanes] = {};
    for (int key = 0; key < count; ++key) {
      const Floats value = load_up_to(keys[key] + value_offset + start + column, head_size - column);
#pragma GCC unroll 8
      for (int query = 0; query < kLanes; ++query)
        sums[query] = multiply_add(splat(scores[key * kLanes + query]), value, sums[query]);
    }
#pragma GCC unroll 8
    for (int query = 0; query < kLanes; ++query) {
      if (query < group.count)
        store_up_to(out[query] + start + column, head_size - column, sums[query] * splat(factors[query]));
    }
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
    std::fill_n(out, heads * head_size, 0.0f);
  } else if (head_size == 32) {  // A constant size unrolls the inner loops.
    attend_heads(query, keys, value_offset, heads, 32, bias, out, scratch);
  } else {
    attend_heads(query, keys, value_offset, heads, head_size, bias, out, scratch);
  }
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
