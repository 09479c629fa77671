#include "cpu/released_stack.h"

#include <algorithm>
#include <cmath>

#include "cpu/kernels/attention.h"

namespace ardy::cpu {
namespace {

// In rows times width. Less is not worth waking a thread for.
constexpr int kAttentionTask = 4096;

}  // namespace

void add_sinusoid(int place, int width, float* row) {
  for (int channel = 0; channel < width; channel += 2) {
    const double angle = place * std::pow(10000.0, -static_cast<double>(channel) / width);
    row[channel] += static_cast<float>(std::sin(angle));
    row[channel + 1] += static_cast<float>(std::cos(angle));
  }
}

std::vector<float> sinusoids(int first, int count, int width) {
  std::vector<float> table(static_cast<size_t>(count) * width);
  for (int index = 0; index < count; ++index)
    add_sinusoid(first + index, width, Rows{table.data(), width}[index]);
  return table;
}

Sequences::Sequences(TransformerSizes sizes, int most_rows, int longest, int threads)
    : keys_(most_rows),
      x_(most_rows, sizes.width),
      attended_(most_rows, sizes.width),
      keys_values_(most_rows, 2 * sizes.width),
      hidden_(most_rows, sizes.hidden),
      scores_size_(static_cast<int>(attention_scratch_size(longest, sizes.heads))),
      scores_(threads, scores_size_) {
  tokens_.reserve(most_rows);
  visible_.reserve(most_rows);
  wanted_.reserve(most_rows);
}

void Sequences::clear() {
  tokens_.clear();
  visible_.clear();
  wanted_.clear();
}

void Sequences::add(const float* token, bool wanted) {
  if (wanted) wanted_.push_back(static_cast<int>(tokens_.size()));
  tokens_.push_back(token);
}

void Sequences::add(ConstRows tokens, int count, bool wanted) {
  for (int index = 0; index < count; ++index) add(tokens[index], wanted);
}

void Sequences::end(bool causal) {
  const int length = static_cast<int>(tokens_.size()) - first_;
  for (int index = 0; index < length; ++index) visible_.push_back({first_, causal ? index + 1 : length});
}

ReleasedStack::ReleasedStack(TensorFile& file, const std::string& name, TransformerSizes sizes,
                             Precision precision)
    : sizes_(sizes) {
  const int width = sizes.width;
  for (int index = 0; index < sizes.layers; ++index) {
    const std::string layer = name + ".seqTransEncoder.layers." + std::to_string(index);
    const StoredLinear fused(file, layer + ".self_attn.in_proj_", width, 3 * width);
    layers_.push_back({fused.outputs(0, width, precision),
                       fused.outputs(width, 2 * width, precision),
                       load_linear(file, layer + ".self_attn.out_proj", width, width, precision),
                       {file, layer + ".norm1", width},
                       load_linear(file, layer + ".linear1", width, sizes.hidden, precision),
                       load_linear(file, layer + ".linear2", sizes.hidden, width, precision),
                       {file, layer + ".norm2", width}});
  }
}

void ReleasedStack::project(ThreadPool& pool, Rows tokens, int count) const {
  const std::ptrdiff_t width = sizes_.width;
  linear(pool, layers_[0].query, tokens, {tokens.data + width, tokens.stride}, count);
  linear(pool, layers_[0].key_value, tokens, {tokens.data + 2 * width, tokens.stride}, count);
}

void ReleasedStack::attend_rows(ThreadPool& pool, Sequences& sequences, int rows, bool first,
                                bool last) const {
  const int width = sizes_.width;
  const Rows attended = sequences.attended_.as(width);
  const int per_task = std::max(1, kAttentionTask / width);
  pool.parallel_for((rows + per_task - 1) / per_task, [&](int task, int worker) {
    for (int row = task * per_task; row < std::min(rows, (task + 1) * per_task); ++row) {
      const int source = last ? sequences.wanted_[row] : row;
      const auto [first_key, count] = sequences.visible_[source];
      attend(first ? sequences.tokens_[source] + width : attended[row],
             std::span(sequences.keys_).subspan(first_key, count), width, sizes_.heads, width / sizes_.heads,
             {}, attended[row], sequences.scores_.as(sequences.scores_size_)[worker]);
    }
  });
}

ConstRows ReleasedStack::run(ThreadPool& pool, Sequences& sequences) const {
  const int width = sizes_.width;
  const Rows x = sequences.x_.as(width);
  const Rows attended = sequences.attended_.as(width);
  const Rows keys_values = sequences.keys_values_.as(2 * width);
  const Rows hidden = sequences.hidden_.as(sizes_.hidden);
  int rows = static_cast<int>(sequences.tokens_.size());
  for (int row = 0; row < rows; ++row) std::copy_n(sequences.tokens_[row], width, x[row]);
  for (const Layer& layer : layers_) {
    const bool first = &layer == &layers_.front();
    const bool last = &layer == &layers_.back();
    if (!first) linear(pool, layer.key_value, x, keys_values, rows);
    for (int row = 0; row < rows; ++row)
      sequences.keys_[row] = first ? sequences.tokens_[row] + std::ptrdiff_t{2} * width : keys_values[row];
    // In the last layer, the other tokens serve only as keys.
    if (last) {
      rows = 0;
      for (const int source : sequences.wanted_) {
        if (source != rows) std::copy_n(x[source], width, x[rows]);
        ++rows;
      }
    }
    if (!first) linear(pool, layer.query, x, attended, rows);
    attend_rows(pool, sequences, rows, first, last);
    linear(pool, layer.merge, attended, x, rows, {.residual = x});
    layer.first_norm(x, x, rows);
    linear(pool, layer.expand, x, hidden, rows, {Activation::kGelu});
    linear(pool, layer.contract, hidden, x, rows, {.residual = x});
    layer.second_norm(x, x, rows);
  }
  return x;
}

}  // namespace ardy::cpu
