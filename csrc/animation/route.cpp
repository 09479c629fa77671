#include "animation/route.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

constexpr int kFramesPastWindow = 21;
constexpr double kLookAheadSeconds = 10;
constexpr double kAcceleration = 7;     // m/s²
constexpr double kTurnRate = 4;         // rad/s
constexpr double kSlowestTravel = 0.1;  // m/s
constexpr double kCentredStick = 1e-3;  // m/s
constexpr double kFastestRun = 6;
// A route to a joint's goal aims this far into its reach, or a body in motion would arrive at full stretch.
constexpr double kAimedReach = 0.5;

// The distance, in steps, that a step which fades evenly to nothing over `fade` frames covers in `frames`.
double coasted(double frames, double fade) {
  const double moving = std::min(frames, fade);
  return moving - moving * moving / (2 * fade);
}

double smoothstep(double share) {
  share = std::clamp(share, 0.0, 1.0);
  return share * share * (3 - 2 * share);
}

std::optional<double> facing_of(const Steering& steering) {
  if (steering.facing || steering.velocity.norm() <= kSlowestTravel) return steering.facing;
  return std::atan2(steering.velocity.x(), steering.velocity.y());
}

}  // namespace

Router::Router(const Figure& figure, int fps, int window_frames, bool leads_to_goals)
    : figure_(figure),
      fps_(fps),
      length_(window_frames + kFramesPastWindow),
      leads_to_goals_(leads_to_goals),
      goal_(figure.skeleton.size()) {
  route_.points.reserve(length_);
}

double Router::frames_to_change(const Ground& step_change) const {
  return fps_ * std::clamp(step_change.norm() * fps_ / kAcceleration, 0.25, 0.6);
}

double Router::frames_to_turn(double angle) const {
  return fps_ * std::clamp(std::abs(angle) / kTurnRate, 0.3, 0.7);
}

Lead Router::plan(Frame first, RouteStart start, const std::optional<Steering>& steering,
                  ConstraintSet& constraints) {
  route_.first = first;
  route_.points.clear();
  constraints.set_route(route_);
  // A new character's first frame stands at the start, so its route begins one frame later.
  if (!start.step) ++route_.first;
  bool is_led = constraints.next_frame(first, first + length_).has_value();
  while (std::ssize(route_.points) < length_) {
    const Frame from = route_.first + std::ssize(route_.points);
    const auto stop = next_stop(constraints, from, start);
    is_led = is_led || (stop && !stop->in_reach);
    if (!stop && steering) steer(*steering, start, route_);
    if (!stop || stop->in_reach || !leads_to_goals_) break;
    lead_to(*stop, from, start, route_);
  }
  constraints.set_route(route_);
  if (is_led || !steering) return {.moves = is_led};
  const bool stands = steering->velocity.isZero(kCentredStick);
  return {.moves = !stands, .stands = stands, .facing = facing_of(*steering)};
}

std::optional<Router::Stop> Router::next_stop(const ConstraintSet& constraints, Frame from,
                                              const RouteStart& at) {
  const Frame to = from + std::llround(kLookAheadSeconds * fps_);
  for (auto frame = constraints.next_frame(from, to); frame; frame = constraints.next_frame(*frame + 1, to)) {
    constraints.goal_at(*frame, goal_);
    if (goal_.ground) return Stop{*frame, *goal_.ground, goal_.heading, false};
    for (const JointGoal& goal : goal_.joints) {
      if (!goal.position) continue;
      const Ground place = within_reach(goal.joint, at);
      return Stop{*frame, place, goal_.heading, place == at.position};
    }
  }
  return std::nullopt;
}

// A place for the root from which `joint` can get to its goal in comfort: where it is, if that will do.
Ground Router::within_reach(int joint, const RouteStart& at) const {
  const Skeleton& skeleton = figure_.skeleton;
  const Place target = goal_.world_position(joint);
  const auto end = figure_.limb_end(joint);
  const Place pivot =
      skeleton.rest_position(end ? skeleton.parent(skeleton.parent(*end)) : joint).cast<double>();
  double radius = joint == 0 ? 0 : 0.2;
  if (end) {
    const double limb = 0.9 * (skeleton.offset(*end).norm() + skeleton.offset(skeleton.parent(*end)).norm());
    const bool is_foot = *end == figure_.feet[0] || *end == figure_.feet[2];
    // A foot is as likely to be behind the hips as ahead of them when it gets there.
    radius =
        is_foot ? 0.08 : std::sqrt(std::max(limb * limb - std::pow(target.y() - pivot.y(), 2), 0.3 * 0.3));
  }
  const Ground beside = ground_of(pivot - skeleton.offset(0).cast<double>()) * (end ? 1 : 0);
  const Ground gap = ground_of(target) - at.position - turned(beside, at.heading);
  return gap.norm() <= radius ? at.position
                              : Ground(at.position + gap * (1 - kAimedReach * radius / gap.norm()));
}

// The present step fades into the one constant step that arrives on time.
void Router::lead_to(const Stop& stop, Frame from, RouteStart& at, Route& route) const {
  const auto frames = static_cast<double>(stop.frame - from + 1);
  const Ground way = stop.position - at.position;
  const Ground step = at.step.value_or(way / frames);
  const double fade = std::min(frames, frames_to_change(way / frames - step));
  Ground cruise = (way - step * coasted(frames, fade)) / (frames - coasted(frames, fade));
  cruise *= kFastestRun / std::max(cruise.norm() * fps_, kFastestRun);
  const double turn = wrapped(stop.heading.value_or(at.heading) - at.heading);
  const double turning = std::min(frames, 1.5 * frames_to_turn(turn));
  const auto position = [&](double frame) -> Ground {
    return at.position + cruise * frame + (step - cruise) * coasted(frame, fade);
  };
  for (int frame = 1; frame <= frames && std::ssize(route.points) < length_; ++frame) {
    RoutePoint& point = route.points.emplace_back(RoutePoint{position(frame), std::nullopt});
    const double turned_share = 1 - (frames - frame) / turning;
    if (stop.heading && turned_share > 0) point.heading = at.heading + turn * smoothstep(turned_share);
  }
  at = {position(frames), at.heading + turn, position(frames) - position(frames - 1)};
}

void Router::steer(const Steering& steering, const RouteStart& at, Route& route) const {
  const Ground cruise =
      steering.velocity * (kFastestRun / std::max(steering.velocity.norm(), kFastestRun) / fps_);
  const Ground step = at.step.value_or(cruise);
  const double fade = frames_to_change(cruise - step);
  const std::optional<double> facing = facing_of(steering);
  const double turn = wrapped(facing.value_or(at.heading) - at.heading);
  for (int frame = 1; std::ssize(route.points) < length_; ++frame) {
    RoutePoint& point = route.points.emplace_back(
        RoutePoint{at.position + cruise * frame + (step - cruise) * coasted(frame, fade), std::nullopt});
    // Fastest at first, since every window starts this curve anew.
    const double left = std::max(0.0, 1 - frame / frames_to_turn(turn));
    if (facing) point.heading = at.heading + turn * (1 - left * std::sqrt(left));
  }
}

}  // namespace ardy
