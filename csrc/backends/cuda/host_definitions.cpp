#include "backends/cuda/host_definitions.h"

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "backends/cuda/packing.h"

namespace ardy::cuda {
namespace {

using Values = Eigen::Map<Eigen::ArrayXf>;

float in_half(float value) { return Eigen::half(value); }

float widened(Half bits) { return Eigen::numext::bit_cast<Eigen::half>(bits); }

float value_or(const GroupedRows& rows, int row, int column, float absent) {
  return rows.data ? rows[row][column] : absent;
}

}  // namespace

void run_on_host(const LinearArguments& op) {
  Eigen::ArrayXXf x(op.inputs, op.rows);
  std::vector<float> means(op.rows);
  std::vector<float> scales(op.rows);
  for (int row = 0; row < op.rows; ++row) {
    const Values given(op.x[row], op.inputs);
    means[row] = given.mean();
    scales[row] =
        1 / std::sqrt(std::max(given.square().mean() - means[row] * means[row], 0.0F) + kLayerNormEpsilon);
    x.col(row) = given.unaryExpr(
        [&](float value) { return in_half(value) + (op.exact ? in_half(value - in_half(value)) : 0); });
    // The kernel's thread for an output is the one that writes that input.
    for (int input = 0; op.normed.data && input < std::min(op.inputs, op.outputs); ++input)
      op.normed[row][input] =
          (given[input] - means[row]) * scales[row] * op.norm_weight[input] + op.norm_bias[input];
  }

  const WeightLayout layout{op.inputs, op.outputs, op.exact ? 2 : 1};
  Eigen::ArrayXf weights(op.inputs);
  for (int output = 0; output < op.outputs; ++output) {
    for (int input = 0; input < op.inputs; ++input) {
      const Half* planes = op.weights + layout.index(output, input);
      weights[input] = widened(planes[0]) + (op.exact ? widened(planes[WeightLayout::kPlaneStride]) : 0);
    }
    for (int row = 0; row < op.rows; ++row) {
      float sum = (weights * x.col(row)).sum();
      if (op.weight_sums) sum = (sum - means[row] * op.weight_sums[output]) * scales[row];
      sum = activate(sum * value_or(op.gate, row, 0, 1) + op.bias[output], op.activation);
      op.y[row][output] = sum + value_or(op.add, row, output, 0) + value_or(op.add_too, row, output, 0);
    }
  }
}

void run_on_host(const AttentionArguments& op) {
  const int size = op.width / op.heads;
  const int queries = op.queries.per_group;
  const int total = op.keys[0].count + op.keys[1].count + op.keys[2].count;
  Eigen::ArrayXf scores(total);
  Eigen::ArrayXXf values(size, total);
  for (int row = 0; row < op.rows; ++row) {
    const int group = row / queries;
    const int query = row % queries;
    const int seen = op.causal ? total - queries + query + 1 : total;
    const GroupKeys places(op, group);
    for (int head = 0; head < op.heads; ++head) {
      const int column = head * size;
      scores = -INFINITY;
      values = 0;
      for (int place = 0, key = 0; place < 3; ++place) {
        const KeyRun& run = op.keys[place];
        for (int index = 0; index < run.count; ++index, ++key) {
          if (key < places.first()) continue;
          float* entry = places.at(place, index) + column;
          scores[key] = (Values(entry, size) * Values(op.queries[row] + column, size)).sum() /
                            std::sqrt(static_cast<float>(size)) +
                        (run.mask ? run.mask[group * run.mask_stride + index] : 0) +
                        (op.bias ? op.bias[(query * total + key) * op.heads + head] : 0);
          values.col(key) = Values(entry + op.width, size);
        }
      }
      const float highest = scores.head(seen).maxCoeff();
      const Eigen::ArrayXf shares =
          scores.head(seen).unaryExpr([&](float score) { return std::exp(score - highest); });
      Values(op.out[row] + column, size) =
          (values.leftCols(seen).rowwise() * shares.transpose()).rowwise().sum() / shares.sum();
    }
  }
}

}  // namespace ardy::cuda
