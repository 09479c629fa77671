#pragma once

#include <vector>

#include "diffusion/generator.h"
#include "models/causal/kernels/layout.h"

namespace ardy {

// A live character's recent clean tokens, on the host: all that it takes to make its KV cache and its frames
// again. Tokens and frames count from the first that was prefilled.
class Transcript {
 public:
  Transcript() = default;
  Transcript(const CausalSizes& sizes, const GeneratorOptions& options);

  void write_window(std::int64_t first, const float* tokens);
  // `heading` is the frame's as it was generated, and `turn` what the anchor added.
  void write_frame(Frame frame, float heading, double turn) { turn_of(frame) = {heading, turn}; }

  // The oldest token that has any effect on a window at `token`.
  [[nodiscard]] std::int64_t oldest_for(std::int64_t token) const {
    return std::max<std::int64_t>(token - reach_, 0);
  }
  // In the window that made it.
  [[nodiscard]] int place(std::int64_t token) const { return places_[token % std::ssize(places_)]; }
  // Copies `token`, and those before `end` that its window made after it, to their places in `window`. The
  // rest is zeroed. Returns the next token.
  std::int64_t read_window(std::int64_t token, std::int64_t end, float* window);
  // Gives `pose` the rotations and contacts that it had, from its decoded `body`.
  void remake(Frame frame, const float* body, Pose& pose);

  void state(Archive& archive, TokenRange kept);

 private:
  struct Turn {
    float heading = 0;
    double anchored = 0;
  };

  std::span<float> values_of(std::int64_t token);
  Turn& turn_of(Frame frame) { return turns_[frame % std::ssize(turns_)]; }

  int token_size_ = 0;
  int window_tokens_ = 0;
  int frames_per_token_ = 0;
  int reach_ = 0;
  // Rings.
  std::vector<std::uint8_t> places_;
  std::vector<float> tokens_;
  std::vector<Turn> turns_;
};

}  // namespace ardy
