#include "diffusion/script.h"

#include <algorithm>

#include "base/archive.h"

namespace ardy {

void Script::set_world(const ModelInfo& info, WorldSetup setup) {
  setup.check(info.figure, cleans_up(info));
  setup.flatten(info.figure, past);
  world = std::move(setup);
}

WorldFit Script::world_fit(const ModelInfo& info) const {
  return {info.figure, info.fps, cleans_up(info), world, route_start().position};
}

RouteStart Script::route_start() const {
  if (past.empty()) return {position, heading, std::nullopt};
  return RouteStart::after(past[past.size() - std::min<size_t>(past.size(), 2)], past.back());
}

std::span<const float> Script::noise_of(const ModelInfo& info, size_t window) const {
  const size_t size = static_cast<size_t>(info.window_tokens) * info.token_size;
  return (window + 1) * size <= noise.size() ? std::span(noise).subspan(window * size, size)
                                             : std::span<const float>();
}

Router Script::router(const ModelInfo& info) const {
  return {info.figure, info.fps, info.window_frames(), route && info.follows_routes, agility};
}

bool Script::goes_forward(const ModelInfo& info, std::span<const float> text) {
  if (text.empty()) return true;
  const Action* action = info.actions().find(text);
  if (action == nullptr) return false;
  return action->kind == ActionKind::kGait ? action->name.find("backward") == std::string::npos
                                           : action->in_place && action->kind != ActionKind::kPosture;
}

Course Script::course(const ModelInfo& info, std::span<const float> text, const Lead& lead) const {
  using Kind = Course::Kind;
  Course course{.facing = lead.facing};
  if (!cleans_up(info) || info.actions().empty() || lead.moves) return course;
  if (const Action* action = info.actions().find(text)) {
    if (action->in_place) course.kind = Kind::kStay;
    if (action->kind == ActionKind::kGait) course.kind = Kind::kLine;
    course.action = static_cast<int>(action - info.actions().all().data());
    course.seconds = action->seconds;
    course.is_posture = action->kind == ActionKind::kPosture;
  }
  if (lead.stands) course.kind = lead.facing || course.kind == Kind::kFree ? Kind::kPivot : Kind::kStay;
  return course;
}

void Script::state(Archive& archive, const ModelInfo& info) {
  archive(position, heading, noise, cleanup, route, agility);
  // For `route_start`.
  size_t last = std::min<size_t>(past.size(), 2);
  archive.within(last, 0, 2);
  if (archive.loads()) past.assign(last, Pose(info.figure.skeleton.size()));
  for (Pose& pose : std::span(past).last(last)) archive(pose.root, pose.heading);
  if (archive.loads()) check(info);
}

void Script::check(const ModelInfo& info) const {
  check_start(info, start());
  check_timeline(info, prompts);
  check_values("the noise", noise);
  agility.check();
}

}  // namespace ardy
