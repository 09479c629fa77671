#include "backends/cpu/kernels/packed_linear.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <numeric>

#include "backends/cpu/kernels/int8.h"
#include "backends/cpu/kernels/portable_math.h"
#include "base/error.h"

namespace ardy::cpu {
namespace {

constexpr int kPanelWidth = PackedLinear::kPanelWidth;

Half narrow(float value) {
  check_fits_in_half(value);
  return Eigen::numext::bit_cast<Half>(Eigen::half(value));
}

// Transposes `outputs` rows into [inputs, kPanelWidth], in short runs so that both sides stay in cache.
template <class From, class To>
void pack_panel(const WeightView& weight, int first_output, int outputs, std::byte* panel) {
  constexpr std::size_t kRun = 64;
  const WeightView view = weight;  // A copy that the stores cannot change.
  const std::size_t inputs = view.inputs;
  for (std::size_t first = 0; first < inputs; first += kRun) {
    const std::size_t end = std::min(inputs, first + kRun);
    for (int lane = 0; lane < outputs; ++lane) {
      for (std::size_t input = first; input < end; ++input) {
        const auto value = weight_at<From>(view, first_output + lane, input);
        To& target = reinterpret_cast<To*>(panel)[input * kPanelWidth + lane];
        if constexpr (std::is_same_v<From, To>) {
          target = value;
        } else {
          target = narrow(value);
        }
      }
    }
  }
}

// The finest step with which a row of whole groups keeps to kMostOfFour.
float weight_step(std::span<const float> row) {
  float most = 0;
  for (std::size_t group = 0; group < row.size(); group += kInt8Group) {
    for (const float* four : {&row[group], &row[group + 2]}) {
      const float sum = four[0] + four[1] + four[4] + four[5];
      const float size = std::abs(four[0]) + std::abs(four[1]) + std::abs(four[4]) + std::abs(four[5]);
      most = std::max(most, (size + std::abs(sum)) / 2);
    }
  }
  // Rounding adds up to a half to each of the four.
  return std::max(most / (kMostOfFour - 2), 1e-30f);
}

}  // namespace

PackedLinear::PackedLinear(WeightView weight, std::span<const float> bias, Precision widest)
    : inputs_(weight.inputs),
      outputs_(weight.outputs),
      precision_(std::max(widest, weight.half ? Precision::kFp16 : Precision::kFp32)) {
  if (outputs_ < 0 || inputs_ < 0 || weight.stride < inputs_ ||
      (!bias.empty() && std::ssize(bias) != outputs_)) {
    fail("cannot make a linear layer from weights [", outputs_, ", ", inputs_, "] with stride ",
         weight.stride, " and bias [", bias.size(), "]");
  }
  bias_.resize(panels() * kPanelWidth);
  std::ranges::copy(bias, bias_.begin());

  const std::size_t size = precision_ == Precision::kFp32 ? sizeof(float) : sizeof(Half);
  panel_bytes_ = kPanelWidth * (precision_ == Precision::kInt8 ? whole_groups(inputs_) : inputs_ * size);
  weights_ = allocate_aligned(panels() * panel_bytes_);
  precision_ == Precision::kInt8 ? pack_int8(weight) : pack_floats(weight);
}

void PackedLinear::pack_floats(const WeightView& weight) {
  const auto pack = weight.half                      ? pack_panel<Half, Half>
                    : precision_ == Precision::kFp16 ? pack_panel<float, Half>
                                                     : pack_panel<float, float>;
  for (int index = 0; index < panels(); ++index) {
    pack(weight, index * kPanelWidth, std::min(kPanelWidth, outputs_ - index * kPanelWidth),
         weights_.get() + index * panel_bytes_);
  }
}

void PackedLinear::pack_int8(const WeightView& weight) {
  steps_.resize(bias_.size());
  totals_.resize(bias_.size());
  std::vector<float> row(whole_groups(inputs_));
  std::vector<std::int8_t> codes(row.size());
  for (int output = 0; output < outputs_; ++output) {
    for (int input = 0; input < inputs_; ++input) {
      row[input] = weight.half ? portable::widen(weight_at<Half>(weight, output, input))
                               : weight_at<float>(weight, output, input);
    }
    steps_[output] = weight_step(row);
    std::ranges::transform(row, codes.begin(), [per_step = 1 / steps_[output]](float value) {
      return static_cast<std::int8_t>(portable::low_byte_of_nearest(value * per_step));
    });
    totals_[output] = steps_[output] * static_cast<float>(std::accumulate(codes.begin(), codes.end(), 0));
    std::byte* lane = weights_.get() + output / kPanelWidth * panel_bytes_ + output % kPanelWidth * 4;
    for (std::size_t input = 0; input < codes.size(); input += 4)
      std::memcpy(lane + input * kPanelWidth, &codes[input], 4);
  }
}

}  // namespace ardy::cpu
