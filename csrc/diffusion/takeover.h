#pragma once

#include <array>

#include "diffusion/timeline.h"

namespace ardy {

// The tokens for which a one-shot takes the place of the prompt.
struct Takeover {
  int action = -1;
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::optional<Steering> momentum = std::nullopt;  // carries a jump that has no stick to do so

  // What steers its window, given the `sticks` that would otherwise. That may be kept in `storage`.
  std::span<const Steering> steering(const ModelInfo& info, std::span<const Steering> sticks,
                                     Steering& storage) const;
};

// A replan reaches back less than a one-shot lasts, so the last two are enough.
struct Takeovers {
  std::array<Takeover, 2> latest;
  std::uint64_t revision = 0;

  [[nodiscard]] const Takeover* at(std::int64_t token) const;
  // The first of the tokens from `first` up to `end` that `other` would generate differently.
  [[nodiscard]] std::optional<std::int64_t> difference(const Takeovers& other, std::int64_t first,
                                                       std::int64_t end) const;
  // Turns the timeline's `prompt` for the window at `token` into what is really asked for.
  const Takeover* overrule(const ModelInfo& info, std::int64_t token, WindowPrompt& prompt) const;

  void state(auto& archive) {
    for (Takeover& takeover : latest) {
      archive.action(takeover.action);
      archive(takeover.first, takeover.end, takeover.momentum);
      archive.require(takeover.action >= 0 || takeover.first >= takeover.end, "a one-shot");
    }
    archive(revision);
  }
};

}  // namespace ardy
