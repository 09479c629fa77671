#pragma once

#include <span>
#include <vector>

#include "io/tensor_file.h"

namespace ardy {

// Scores a sentence embedding against classes of wordings. python/ardy_train/text/table.py fits it.
class Matcher {
 public:
  Matcher() = default;
  // Class i has `counts[i]` prototypes, each of `dimensions` values.
  Matcher(TensorFile& file, int embedding_size, int dimensions, std::vector<int> counts);

  // For each class, the mean of two cosines: to its first prototype, which is its centre, and to its nearest.
  [[nodiscard]] std::vector<float> scores(std::span<const float> embedding) const;

 private:
  int dimensions_ = 0;
  std::vector<int> counts_;
  std::vector<float> centre_;      // [embedding_size]
  std::vector<float> projection_;  // [embedding_size, dimensions]
  std::vector<float> prototypes_;  // [sum of counts, dimensions], of unit length
};

}  // namespace ardy
