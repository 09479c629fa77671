#include "backends/cpu/linear_runner.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "backends/cpu/kernels/norm.h"
#include "backends/cpu/row_ranges.h"

namespace ardy::cpu {
namespace {

PackedLinear pack_outputs(const LinearWeights& weights, int first, int count) {
  WeightView view = weights.weight;
  view.data =
      static_cast<const std::byte*>(view.data) + std::ptrdiff_t{first} * view.stride * (view.half ? 2 : 4);
  view.outputs = count;
  return {view, weights.bias.empty() ? weights.bias : weights.bias.subspan(first, count), weights.precision};
}

const CpuLayer& layer_of(const Linear& op) { return static_cast<const CpuLayer&>(op.layer); }

bool skips(const Linear& op, int group, int row) { return op.skip && *op.skip.at(group, row) != 0; }

bool same_rows(const Tensor& tensor, int group, int other, int row) {
  return !tensor ||
         std::memcmp(tensor.at(group, row), tensor.at(other, row), sizeof(float) * tensor.width()) == 0;
}

bool has_no_input(const Linear& op, int group, int row) {
  if (op.gate && *op.gate.at(group, row) == 0) return true;
  const float* x = op.x.at(group, row);
  return op.redundant && std::all_of(x, x + op.x.width(), [](float value) { return value == 0; });
}

}  // namespace

CpuLayer::CpuLayer(const LinearWeights& weights)
    : Layer(weights.weight),
      queries(pack_outputs(weights, 0, weights.queries)),
      rest(pack_outputs(weights, weights.queries, outputs() - weights.queries)),
      has_bias(!weights.bias.empty()),
      norm_weight(weights.norm_weight.begin(), weights.norm_weight.end()),
      norm_bias(weights.norm_bias.begin(), weights.norm_bias.end()) {}

LinearRunner::LinearRunner(ThreadPool& pool, Operations::Extents most)
    : pool_(pool),
      scratch_(static_cast<size_t>(most.rows) * (most.width + kLineFloats)),
      x_(most.rows),
      normed_(most.rows),
      gates_(most.rows),
      y_(most.rows),
      add_(most.rows) {
  twins_.reserve(most.rows);
}

bool LinearRunner::spare(const Linear& op, int group, int row) {
  const CpuLayer& layer = layer_of(op);
  if (!layer.norm_weight.empty()) return false;
  float* y = op.y.at(group, row);
  // Every activation leaves 0 as it is.
  if ((op.activation == Activation::kNone || !layer.has_bias) && layer.queries.outputs() == 0 &&
      has_no_input(op, group, row)) {
    const float* bias = layer.rest.bias();
    op.add ? std::transform(bias, bias + layer.outputs(), op.add.at(group, row), y, std::plus())
           : std::copy_n(bias, layer.outputs(), y);
    return true;
  }
  // An addend that is y itself may have been overwritten above.
  if (!op.redundant || (op.add && op.add.data() == op.y.data())) return false;
  for (int other = std::max(0, group - kMaxBranchesPerCharacter + 1); other < group; ++other) {
    if (!skips(op, other, row) && same_rows(op.x, group, other, row) &&
        same_rows(op.add, group, other, row) && same_rows(op.gate, group, other, row)) {
      twins_.push_back({op.y.at(other, row), y});
      return true;
    }
  }
  return false;
}

std::pair<int, int> LinearRunner::list_rows(const Linear& op) {
  const bool may_spare = op.redundant || op.gate;
  int count = 0;
  const auto list = [&](int first_row, int end_row) {
    for (int group = 0; group < op.x.groups(); ++group) {
      for (int row = first_row; row < end_row; ++row) {
        if (skips(op, group, row) || (may_spare && spare(op, group, row))) continue;
        x_[count] = op.x.at(group, row);
        y_[count] = op.y.at(group, row);
        if (op.add) add_[count] = op.add.at(group, row);
        if (op.gate) gates_[count] = *op.gate.at(group, row);
        if (op.normed) normed_[count] = op.normed.at(group, row);
        ++count;
      }
    }
    return count;
  };
  twins_.clear();
  const int first_asker = std::max(0, op.x.rows() - op.askers);
  const int askers = list(first_asker, op.x.rows());
  return {askers, list(0, first_asker)};
}

void LinearRunner::prepare_inputs(const Linear& op, int rows) {
  const CpuLayer& layer = layer_of(op);
  const int width = layer.inputs();
  const Rows own{scratch_.data(), width + kLineFloats};
  for (int row = 0; op.gate && row < rows; ++row) {
    const float gate = gates_[row];
    if (gate == 1) continue;
    std::transform(x_[row], x_[row] + width, own[row], [gate](float value) { return value * gate; });
    x_[row] = own[row];
  }
  if (layer.norm_weight.empty()) return;
  const Rows normed = op.normed ? Rows::listed(normed_.data()) : own;
  for_row_ranges(pool_, rows, width, [&](int first, int count) {
    layer_norm(ConstRows::listed(&x_[first]), normed.from(first), count, layer.norm_weight, layer.norm_bias);
  });
  for (int row = 0; row < rows; ++row) x_[row] = normed[row];
}

void LinearRunner::multiply(const Linear& op, const PackedLinear& layer, int rows) {
  linear(pool_, layer, ConstRows::listed(x_.data()), Rows::listed(y_.data()), rows,
         {op.activation, op.add ? ConstRows::listed(add_.data()) : ConstRows{}}, int8_scratch_);
}

void LinearRunner::run(const Linear& op) {
  const CpuLayer& layer = layer_of(op);
  const auto [askers, rows] = list_rows(op);
  if (rows > 0) prepare_inputs(op, rows);
  if (const int queries = layer.queries.outputs(); queries > 0) {
    multiply(op, layer.queries, askers);
    for (int row = 0; row < rows; ++row) {
      y_[row] += queries;
      if (op.add) add_[row] += queries;
    }
  }
  multiply(op, layer.rest, rows);
  for (const Twin& twin : twins_) std::copy_n(twin.from, layer.outputs(), twin.to);
  if (!op.add_too) return;
  for (int group = 0; group < op.y.groups(); ++group) {
    for (int row = 0; row < op.y.rows(); ++row) {
      if (skips(op, group, row)) continue;
      float* y = op.y.at(group, row);
      std::transform(y, y + layer.outputs(), op.add_too.at(group, row), y, std::plus());
    }
  }
}

}  // namespace ardy::cpu
