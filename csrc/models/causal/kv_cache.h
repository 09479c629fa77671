#pragma once

#include "backends/operations.h"
#include "models/causal/networks.h"

namespace ardy {

// Both stages' keys and values of history, as attention takes them.
class KvCaches {
 public:
  struct Stage {
    StackSizes stack;
    Ring ring;
    float* gathered;  // [rows, layers, sliding_window, keys | values]; null if the ring is read in place
  };

  // Compiled graphs take only dense arrays, so for them it `gathers`.
  KvCaches(Device& device, const CausalSizes& sizes, const CausalBuffers& buffers, int most_rows,
           bool gathers);

  // Enqueues finding the sliding window of each of `rows`: guidance branches if they are given, else
  // characters.
  void recall(const GuidanceBranch* branches, int rows);
  // One layer's share of that where it lies, for `count` rows from `first` on.
  [[nodiscard]] Keys keys(const Stage& stage, int layer, int first, int count) const;
  // Enqueues storing `entries` [characters, layers * window_tokens, keys | values], for characters from
  // `first` on.
  void append(const Stage& stage, const Tensor& entries, int first) const;

  Stage body;
  Stage root;
  float* mask;  // [rows, sliding_window]

 private:
  Device& device_;
  Records records_;
  int sliding_window_;
  int window_tokens_;
  const GuidanceBranch* branches_ = nullptr;
};

}  // namespace ardy
