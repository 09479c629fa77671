// The two tuned kernels' arguments. All pointers are device memory, and all activations are fp32.
#pragma once

#include "backends/activation.h"
#include "diffusion/kernels/copies.h"

namespace ardy::cuda {

// See ardy::Linear. The norm's weight and bias are folded into `weights` and `bias`, so the kernel needs only
// each row's mean and deviation, which it sums while it multiplies.
struct LinearArguments {
  const std::uint16_t* weights;  // fp16, as in packing.h
  const float* bias;
  const float* weight_sums;  // of each output's packed weights; null for no norm
  const float* norm_weight;  // these two are read only to write `normed`
  const float* norm_bias;
  int inputs;
  int outputs;
  int rows;
  Activation activation;
  int exact;  // a second plane holds what fp16 lost of the weights, and x is split likewise
  GroupedRows x;
  GroupedRows y;
  GroupedRows add;
  GroupedRows add_too;
  GroupedRows normed;  // needs outputs >= inputs
  GroupedRows gate;
};

struct KeyRun {
  GroupedRows rows;  // a key's value follows it by the width
  int count;
  int mask_stride;
  const float* mask;  // [groups, count], added to the scores; may be null
};

// See ardy::Attention.
struct AttentionArguments {
  GroupedRows queries;
  GroupedRows out;
  KeyRun keys[3];
  RingKeys ring;  // where the first run lies, if it has no rows of its own
  const float* bias;
  int rows;
  int width;
  int heads;
  int causal;
};

// Where one group's keys lie.
class GroupKeys {
 public:
  // Reads only the window's upload.
  ARDY_HOST_DEVICE GroupKeys(const AttentionArguments& op, int group) : op_(op), group_(group) {
    if (op.ring.ring.data == nullptr) return;
    const RecordHeader& header = op.ring.header(group);
    const std::int64_t oldest = header.token - op.keys[0].count;
    first_ = oldest < 0 ? static_cast<int>(-oldest) : 0;
    entries_ = op.ring.ring.at(header.state, 0);
    oldest_ = static_cast<int>(oldest % op.ring.ring.entries);
  }

  // Earlier keys precede the character's history. What the ring holds for them may not even be finite.
  [[nodiscard]] ARDY_HOST_DEVICE int first() const { return first_; }

  [[nodiscard]] ARDY_HOST_DEVICE float* at(int run, int index) const {
    if (run > 0 || entries_ == nullptr) return op_.keys[run].rows.at(group_, index);
    const Ring& ring = op_.ring.ring;
    const int entry = oldest_ + index;
    return entries_ +
           static_cast<std::ptrdiff_t>(entry < ring.entries ? entry : entry - ring.entries) * ring.entry_size;
  }

 private:
  const AttentionArguments& op_;
  int group_;
  int first_ = 0;
  int oldest_ = 0;
  float* entries_ = nullptr;
};

ARDY_HOST_DEVICE inline float activate(float value, Activation activation) {
  if (activation == Activation::kGelu) return 0.5F * value * (1 + erff(value * 0.70710678F));
  return activation == Activation::kRelu ? fmaxf(value, 0) : value;
}

}  // namespace ardy::cuda
