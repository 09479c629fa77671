#include "diffusion/generator.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace ardy {

const ActionTable& ModelInfo::actions() const {
  static const ActionTable none;
  return action_table ? *action_table : none;
}

std::unique_ptr<Generator> Model::generator(const GeneratorOptions& options) const {
  constexpr float kStrongestGuidance = 100;
  const SamplingOptions& sampling = options.sampling;
  for (const float weight : {sampling.guidance.text, sampling.guidance.constraints}) {
    if (!(weight >= 0 && weight <= kStrongestGuidance)) {
      fail("a guidance weight must be from 0 to ", kStrongestGuidance, ", not ", weight);
    }
  }
  if (sampling.history_frames <= 0 || sampling.history_frames % info_.frames_per_token != 0) {
    fail("history_frames must be a positive multiple of ", info_.frames_per_token, ", not ",
         sampling.history_frames);
  }
  return make_generator(options);
}

void shape_hands(const ModelInfo& info, const WindowRequest& request) {
  const Action* action = info.actions().find(request.text);
  const Hands hands = curls_of(action != nullptr ? action->hands : HandShapes{});
  for (Pose& pose : request.frames) pose.hands = hands;
}

void check_start(const ModelInfo& info, const Start& start) {
  check_place("the position", start.position);
  check_heading("the heading", start.heading);
  for (const Pose& pose : start.frames) {
    const auto usable = [](const Quat& rotation) { return std::isnormal(rotation.norm()); };
    if (std::ssize(pose.world) != info.figure.skeleton.size())
      fail("the starting motion is on another skeleton");
    check_place("the starting motion's root", pose.root);
    if (!std::all_of(pose.world.begin(), pose.world.end(), usable)) {
      fail("the starting motion holds values that are not finite");
    }
  }
}

void check_text(const ModelInfo& info, std::span<const float> text) {
  if (!text.empty() && std::ssize(text) != info.text_size) {
    fail("this model's embeddings have ", info.text_size, " values, not ", text.size());
  }
  check_values("the embedding", text);
}

void check_values(const char* name, std::span<const float> values) {
  for (const float value : values) {
    if (!(std::abs(value) <= kLargestInput))
      fail(name, " holds values that are not finite or are beyond ", kLargestInput, ", such as ", value);
  }
}

}  // namespace ardy
