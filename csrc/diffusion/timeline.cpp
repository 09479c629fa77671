#include "diffusion/timeline.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"
#include "base/error.h"

namespace ardy {

double token_of(const ModelInfo& info, const TimedText& prompt) {
  return std::round(prompt.seconds * info.fps / info.frames_per_token);
}

std::span<const Steering> PromptStick::steering(double speed, const RouteStart& at) {
  constexpr double kLeastAlignment = 0.5;  // a cosine
  if (speed == 0) {
    line_.setZero();
    return {};
  }
  // The hips swing with each stride and punch, so only a goal that has turned the character starts a new
  // line.
  const Ground ahead(std::sin(at.heading), std::cos(at.heading));
  if (line_.dot(at.step ? Ground(at.step->normalized()) : ahead) < kLeastAlignment &&
      line_.dot(ahead) < kLeastAlignment)
    line_ = ahead;
  steering_.velocity = speed * line_;
  return {&steering_, 1};
}

WindowPrompt window_prompt(const ModelInfo& info, const Timeline& timeline, std::int64_t token) {
  const auto tokens_until = [&](const TimedText& prompt) {
    return token_of(info, prompt) - static_cast<double>(token);
  };
  const auto next = std::partition_point(timeline.begin(), timeline.end(),
                                         [&](const TimedText& prompt) { return tokens_until(prompt) <= 0; });
  WindowPrompt window{{}, info.window_tokens};
  if (next != timeline.begin()) {
    window.text = std::prev(next)->embedding;
    window.speed = std::prev(next)->speed;
  }
  if (next != timeline.end())
    window.kept = static_cast<int>(std::min<double>(window.kept, tokens_until(*next)));
  return window;
}

std::vector<Play> plays_of(const Timeline& timeline) {
  std::vector<Play> plays;
  for (const TimedText& prompt : timeline) {
    for (const Play& play : prompt.plays) plays.push_back({prompt.seconds, play.action, play.speed});
  }
  return plays;
}

void timeline_state(Archive& archive, const ModelInfo& info, Timeline& timeline) {
  const std::vector<Action>& actions = info.actions().all();
  if (const size_t count = archive.count(timeline.size()); archive.loads()) timeline.assign(count, {});
  for (TimedText& prompt : timeline) {
    archive.unbounded(prompt.seconds);
    archive(prompt.speed, prompt.plays);
    int action = info.actions().index_of(prompt.embedding);
    archive.action(action);
    if (action >= 0) {
      if (archive.loads()) prompt.embedding = actions[action].code;
    } else if (archive.flag(!prompt.embedding.empty())) {
      if (archive.loads()) prompt.embedding.resize(info.text_size);
      archive.fixed(prompt.embedding);
    }
    if (archive.loads()) check_text(info, prompt.embedding);
  }
}

void check_timeline(const ModelInfo& info, const Timeline& timeline) {
  const TimedText* before = nullptr;
  for (const TimedText& prompt : timeline) {
    if (!(prompt.seconds >= (before != nullptr ? before->seconds : 0)) || std::isinf(prompt.seconds)) {
      fail("a timeline's times must be finite, rising and not negative, but one is ", prompt.seconds);
    }
    if (before != nullptr && !before->embedding.empty() &&
        token_of(info, *before) == token_of(info, prompt)) {
      fail("the prompt at ", before->seconds, " s would never play: prompts change only every ",
           static_cast<double>(info.frames_per_token) / info.fps, " s, and the next is at ", prompt.seconds,
           " s");
    }
    before = &prompt;
    check_text(info, prompt.embedding);
  }
}

}  // namespace ardy
