#include "diffusion/takeover.h"

#include <algorithm>

namespace ardy {
namespace {

// The prompt that comes back is insisted on as well, or a landing may bounce into another jump.
constexpr int kReturnTokens = 4;

}  // namespace

std::span<const Steering> Takeover::steering(const ModelInfo& info, std::span<const Steering> sticks,
                                             Steering& storage) const {
  const Action& its = info.actions().all()[action];
  if (!its.while_moving) return {};
  if (!sticks.empty()) {
    storage = sticks[std::min<size_t>(info.window_frames(), sticks.size() - 1)];
  } else if (momentum) {
    storage = *momentum;
  } else {
    return {};
  }
  // Held to one spot, a jump turns into hopping.
  if (storage.is_centred() && !momentum) return {};
  storage.velocity = storage.velocity.normalized() * its.rehearsal.run_up(storage.velocity.norm());
  return {&storage, 1};
}

const Takeover* Takeovers::at(std::int64_t token) const {
  for (const Takeover& takeover : latest) {
    if (takeover.first <= token && token < takeover.end) return &takeover;
  }
  return nullptr;
}

std::optional<std::int64_t> Takeovers::difference(const Takeovers& other, std::int64_t first,
                                                  std::int64_t end) const {
  const auto name = [](const Takeover* takeover) {
    return takeover != nullptr ? std::pair(takeover->action, takeover->first) : std::pair(-1, std::int64_t{});
  };
  for (std::int64_t token = first; token < end; ++token) {
    if (name(at(token)) != name(other.at(token))) return token;
  }
  return std::nullopt;
}

const Takeover* Takeovers::overrule(const ModelInfo& info, std::int64_t token, WindowPrompt& prompt) const {
  const Takeover* takeover = at(token);
  if (takeover != nullptr) prompt = {info.actions().all()[takeover->action].code, info.window_tokens};
  prompt.insists = std::ranges::any_of(latest, [token](const Takeover& each) {
    return each.action >= 0 && each.first <= token && token < each.end + kReturnTokens;
  });
  for (int kept = 1; kept < prompt.kept; ++kept) {
    if (at(token + kept) != takeover) prompt.kept = kept;
  }
  return takeover;
}

}  // namespace ardy
