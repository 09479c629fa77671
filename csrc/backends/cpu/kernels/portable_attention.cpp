#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/portable.h"
#include "backends/cpu/kernels/portable_math.h"

namespace ardy::cpu::portable {
namespace {

void softmax(float* scores, int count) {
  if (count == 0) return;
  const float largest = *std::max_element(scores, scores + count);
  for (int key = 0; key < count; ++key) scores[key] = exp(scores[key] - largest);
  const float factor = 1 / sum_of(count, [=](int key) { return scores[key]; });
  for (int key = 0; key < count; ++key) scores[key] *= factor;
}

// The head that starts at column `start`, with its bias in column `head` of `bias`.
void one_head(const float* query, std::span<const float* const> keys, int value_offset, int start,
              int head_size, ConstRows bias, int head, float* out, float* scores) {
  const int count = static_cast<int>(keys.size());
  const float scale = 1 / std::sqrt(static_cast<float>(head_size));
  query += start;
  out += start;
  for (int key = 0; key < count; ++key) {
    const float* key_head = keys[key] + start;
    scores[key] = scale * sum_of(head_size, [=](int column) { return query[column] * key_head[column]; });
    if (bias) scores[key] += bias[key][head];
  }
  softmax(scores, count);

  std::fill_n(out, head_size, 0.0f);
  for (int key = 0; key < count; ++key) {
    const float weight = scores[key];
    const float* value = keys[key] + value_offset + start;
    for (int column = 0; column < head_size; ++column)
      out[column] = multiply_add(weight, value[column], out[column]);
  }
}

}  // namespace

void attend(const float* query, std::span<const float* const> keys, int value_offset, int heads,
            int head_size, ConstRows bias, float* out, float* scratch) {
  for (int head = 0; head < heads; ++head) {
    one_head(query, keys, value_offset, head * head_size, head_size, bias, head, out, scratch);
  }
}

void attend_head(const QueryGroup& group, const float* const* keys, int value_offset, int column,
                 int head_size, Rows out, float* scratch) {
  for (int query = 0; query < group.count; ++query) {
    one_head(group.queries[query], {keys, keys + group.visible[query]}, value_offset, column, head_size, {},
             0, out[query], scratch);
  }
}

}  // namespace ardy::cpu::portable
