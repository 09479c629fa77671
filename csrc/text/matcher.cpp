#include "text/matcher.h"

#include <Eigen/Core>
#include <numeric>

namespace ardy {

Matcher::Matcher(TensorFile& file, int embedding_size, int dimensions, std::vector<int> counts)
    : dimensions_(dimensions),
      counts_(std::move(counts)),
      centre_(file.read_floats("centre", {embedding_size})),
      projection_(file.read_floats("projection", {embedding_size, dimensions})),
      prototypes_(file.read_floats(
          "prototypes", {std::accumulate(counts_.begin(), counts_.end(), std::int64_t{0}), dimensions})) {}

std::vector<float> Matcher::scores(std::span<const float> embedding) const {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  using Columns = Eigen::Map<const Eigen::MatrixXf>;
  const Eigen::Index size = std::ssize(centre_);
  const Eigen::VectorXf centred =
      Vector(embedding.data(), size).stableNormalized() - Vector(centre_.data(), size);
  const Eigen::VectorXf direction = (Columns(projection_.data(), dimensions_, size) * centred).normalized();
  const Columns prototypes(prototypes_.data(), dimensions_, std::ssize(prototypes_) / dimensions_);
  const Eigen::VectorXf cosines = prototypes.transpose() * direction;
  std::vector<float> scores;
  scores.reserve(counts_.size());
  Eigen::Index first = 0;
  for (const int count : counts_) {
    const float score = (cosines[first] + cosines.segment(first, count).maxCoeff()) / 2;
    scores.push_back(std::isfinite(score) ? score : -1);  // a damaged table may overflow
    first += count;
  }
  return scores;
}

}  // namespace ardy
