#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/kernels/memory.h"
#include "backends/weights.h"

namespace ardy::cpu {

// A layer's own copy of its weights, padded with zeros, in the order that the kernels read: [panels, inputs,
// kPanelWidth], or in int8 [panels, inputs / 4, kPanelWidth, 4]. Immutable, so threads may share it.
class PackedLinear {
 public:
  static constexpr int kPanelWidth = 16;

  PackedLinear() = default;
  // `bias` is [outputs], or empty for none. Weights that are wider than `widest` are rounded to it.
  PackedLinear(WeightView weight, std::span<const float> bias, Precision widest = Precision::kFp32);

  int inputs() const { return inputs_; }
  int outputs() const { return outputs_; }
  Precision precision() const { return precision_; }

  // For the kernels. Panel p computes the outputs from p * kPanelWidth on.
  int panels() const { return (outputs_ + kPanelWidth - 1) / kPanelWidth; }
  std::size_t panel_bytes() const { return panel_bytes_; }
  const void* panel(int index) const { return weights_.get() + index * panel_bytes_; }
  const float* bias() const { return bias_.data(); }
  const float* panel_bias(int index) const { return bias_.data() + index * kPanelWidth; }
  // In int8, for each output: what a weight of 1 stands for, and the sum of what its weights stand for.
  const float* panel_steps(int index) const { return steps_.data() + index * kPanelWidth; }
  const float* panel_totals(int index) const { return totals_.data() + index * kPanelWidth; }

 private:
  void pack_floats(const WeightView& weight);
  void pack_int8(const WeightView& weight);

  int inputs_ = 0;
  int outputs_ = 0;
  Precision precision_ = Precision::kFp32;
  std::size_t panel_bytes_ = 0;
  Memory weights_;
  std::vector<float> bias_;
  std::vector<float> steps_;
  std::vector<float> totals_;
};

}  // namespace ardy::cpu
