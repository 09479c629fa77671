#include "models/causal/transcript.h"

#include <algorithm>

#include "base/archive.h"
#include "models/causal/features.h"

namespace ardy {

Transcript::Transcript(const CausalSizes& sizes, const GeneratorOptions& options)
    : token_size_(sizes.token_size()),
      window_tokens_(sizes.window_tokens),
      frames_per_token_(sizes.frames_per_token),
      // Each layer's keys were made from a sliding window of the layer below.
      reach_(std::min(options.sampling.history_frames / sizes.frames_per_token, sizes.sliding_window) +
             (std::max(sizes.body.layers, sizes.root.layers) - 1) * sizes.sliding_window),
      places_(reach_ + options.rewind_tokens + window_tokens_),
      tokens_(places_.size() * token_size_),
      turns_(static_cast<size_t>(options.rewind_tokens + window_tokens_) * frames_per_token_) {}

std::span<float> Transcript::values_of(std::int64_t token) {
  return std::span(tokens_).subspan(token % std::ssize(places_) * token_size_, token_size_);
}

void Transcript::write_window(std::int64_t first, const float* tokens) {
  for (std::ptrdiff_t index = 0; index < window_tokens_; ++index) {
    places_[(first + index) % std::ssize(places_)] = static_cast<std::uint8_t>(index);
    std::copy_n(tokens + index * token_size_, token_size_, values_of(first + index).begin());
  }
}

std::int64_t Transcript::read_window(std::int64_t token, std::int64_t end, float* window) {
  std::fill_n(window, window_tokens_ * token_size_, 0.0F);
  for (std::ptrdiff_t index = place(token); token < end && place(token) == index; ++index)
    std::ranges::copy(values_of(token++), window + index * token_size_);
  return token;
}

void Transcript::remake(Frame frame, const float* body, Pose& pose) {
  const Place root = pose.root;
  pose.heading = turn_of(frame).heading;
  read_body(body, pose);
  Placement{Ground::Zero(), turn_of(frame).anchored}.move(pose);
  pose.root = root;
}

void Transcript::state(Archive& archive, TokenRange kept) {
  const std::int64_t oldest = oldest_for(kept.first);
  for (std::int64_t token = oldest; token < kept.end; ++token) {
    archive.within(places_[token % std::ssize(places_)], 0,
                   std::min<std::int64_t>(window_tokens_ - 1, token));
    archive.require(token == oldest || place(token) == 0 || place(token) == place(token - 1) + 1, "a window");
    archive(values_of(token));
    const auto is_usable = [](float value) { return std::abs(value) <= kLargestInput; };
    archive.require(std::ranges::all_of(values_of(token), is_usable), "a token");
  }
  for (Frame frame = kept.first * frames_per_token_; frame < kept.end * frames_per_token_; ++frame)
    archive(turn_of(frame).heading, turn_of(frame).anchored);
}

}  // namespace ardy
