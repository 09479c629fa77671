#include "animation/route.h"

#include <algorithm>
#include <cmath>

#include "animation/easing.h"

namespace ardy {
namespace {

constexpr int kFramesPastWindow = 21;
constexpr double kLookAheadSeconds = 10;
constexpr double kSlowestTravel = 0.1;  // m/s
constexpr double kCentredStick = 1e-3;  // m/s
// The last of a change is eased over this time constant.
constexpr double kEasingSeconds = 0.08;
// A root that is off its pace returns to it over this long, and its heading likewise.
constexpr double kReturnSeconds = 1;
constexpr double kHeadingReturnSeconds = 0.5;
constexpr double kShortestFade = 0.25;  // s, on the way to a goal
constexpr double kShortestTurn = 0.45;  // s, likewise
// A goal that is nearer, or slower to get to, is a step aside and not a walk.
constexpr double kShortestWalk = 0.6;  // m
constexpr double kSlowestWalk = 0.25;  // m/s
constexpr double kFacingAway = 0.5;    // radians
// Nobody is waiting on a turn to a goal, so it takes this share of the turn rate.
constexpr double kLeisure = 0.5;
constexpr double kLeastAgility = 0.1;
constexpr double kMostAgility = 1000;
// A route to a joint's goal aims this far into its reach, or a body in motion would arrive at full stretch.
constexpr double kAimedReach = 0.5;

// The distance, in steps, that a step which fades evenly to nothing over `fade` frames covers in `frames`.
double coasted(double frames, double fade) {
  const double moving = std::min(frames, fade);
  return moving - moving * moving / (2 * fade);
}

bool is_elbow(const Figure& figure, int joint) {
  const int next = joint + 1;
  return next < figure.skeleton.size() && figure.skeleton.parent(next) == joint &&
         figure.limb_end(next) == next && !figure.is_in_leg(joint);
}

// An elbow is always an upper arm from its shoulder, and is most at ease ahead of it and outwards.
Ground beside_elbow(const Skeleton& skeleton, int elbow, const Place& target, const RouteStart& at) {
  constexpr double kEasyLean = 0.1;
  const Place shoulder = skeleton.rest_position(skeleton.parent(elbow)).cast<double>();
  const double radius =
      std::sqrt(std::max(skeleton.offset(elbow).squaredNorm() - std::pow(target.y() - shoulder.y(), 2), 0.0));
  const Ground way = turned(ground_of(target) - at.position, -at.heading) - ground_of(shoulder);
  const Ground easy = radius * Ground(std::copysign(1.0, shoulder.x()), 1).normalized();
  const bool will_do =
      std::abs(way.norm() - radius) < kEasyLean && way.x() * shoulder.x() > -kEasyLean * kEasyLean;
  return will_do ? at.position : Ground(at.position + turned(way - easy, at.heading));
}

}  // namespace

void Agility::check() const {
  const auto check_one = [](const char* name, double value) {
    if (!(value >= kLeastAgility && value <= kMostAgility))
      fail(name, " must be from ", kLeastAgility, " to ", kMostAgility, ", not ", value);
  };
  check_one("acceleration", acceleration);
  check_one("braking", braking);
  check_one("turn_rate", turn_rate);
}

bool Steering::is_centred() const { return velocity.isZero(kCentredStick); }

bool Steering::travels() const { return velocity.norm() > kSlowestTravel; }

std::optional<double> Steering::heading() const {
  if (facing || !travels()) return facing;
  return std::atan2(velocity.x(), velocity.y());
}

Router::Router(const Figure& figure, int fps, int window_frames, bool leads_to_goals, const Agility& agility)
    : figure_(figure),
      fps_(fps),
      window_frames_(window_frames),
      length_(window_frames + kFramesPastWindow),
      leads_to_goals_(leads_to_goals),
      agility_(agility),
      easing_(1 - std::exp(-1 / (kEasingSeconds * fps))),
      goal_(figure.skeleton.size()) {
  route_.points.reserve(length_);
  paces_.reserve(length_ + 1);
}

Lead Router::plan(Frame first, RouteStart start, std::span<const Steering> sticks, bool faces_goals,
                  ConstraintSet& constraints) {
  route_.first = first;
  route_.points.clear();
  paces_.clear();
  constraints.set_route(route_);
  // A new character's first frame stands at the start, so its route begins one frame later.
  if (!start.step) ++route_.first;
  bool is_led = constraints.next_frame(first, first + length_).has_value();
  while (std::ssize(route_.points) < length_) {
    const Frame from = route_.first + std::ssize(route_.points);
    const auto stop = next_stop(constraints, from, start);
    is_led = is_led || (stop && !stop->in_reach);
    if (!stop && !sticks.empty()) steer(sticks, first, start);
    if (!stop || stop->in_reach || !leads_to_goals_) break;
    lead_to(*stop, from, faces_goals, start);
  }
  constraints.set_route(route_);
  if (is_led) paces_.clear();
  if (is_led || sticks.empty()) return {.moves = is_led};
  const Steering& last = sticks[std::min<size_t>(sticks.size(), window_frames_) - 1];
  // An anchor would fight a body that is still braking.
  const bool brakes = !paces_.empty() && paces_[window_frames_].velocity.norm() > kSlowestWalk;
  const bool stands = last.is_centred() && !brakes;
  return {.moves = !stands, .stands = stands, .facing = last.heading()};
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
      Stop stop{*frame, place, goal_.heading, place == at.position};
      // A body that is free would walk on past a joint that is held.
      const JointGoal asked = goal;
      constraints.goal_at(*frame + 1, goal_);
      if (goal_.joints[asked.joint].position == asked.position) stop.in_reach = false;
      return stop;
    }
  }
  return std::nullopt;
}

// A place for the root from which `joint` can get to its goal in comfort: where it is, if that will do.
Ground Router::within_reach(int joint, const RouteStart& at) const {
  const Skeleton& skeleton = figure_.skeleton;
  const Place target = goal_.world_position(joint);
  if (is_elbow(figure_, joint)) return beside_elbow(skeleton, joint, target, at);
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
void Router::lead_to(const Stop& stop, Frame from, bool faces_goal, RouteStart& at) {
  const auto frames = static_cast<double>(stop.frame - from + 1);
  const Ground way = stop.position - at.position;
  const Ground step = at.step.value_or(way / frames);
  const Ground change = way / frames - step;
  const bool slows = step.norm() - way.norm() / frames > change.norm() / 2;
  const double seconds = change.norm() * fps_ / (slows ? agility_.braking : agility_.acceleration);
  const double fade = std::min(frames, fps_ * std::max(seconds, kShortestFade));
  const Ground cruise =
      at_most((way - step * coasted(frames, fade)) / (frames - coasted(frames, fade)), kTopSpeed / fps_);
  const auto position = [&](double frame) -> Ground {
    return at.position + cruise * frame + (step - cruise) * coasted(frame, fade);
  };
  const double ahead = std::atan2(cruise.x(), cruise.y());
  // The network rounds a gentle corner better by itself, so it is turned only once it has failed to.
  const bool faces_away = from == route_.first && std::abs(wrapped(ahead - at.heading)) > kFacingAway;
  const bool turns = faces_goal && faces_away && !stop.heading && way.norm() > kShortestWalk &&
                     cruise.norm() * fps_ > kSlowestWalk;
  const double turn = wrapped(stop.heading.value_or(at.heading) - at.heading);
  const double turning = std::min(
      frames, fps_ * std::max(1.5 * std::abs(turn) / (kLeisure * agility_.turn_rate), kShortestTurn));
  double heading = at.heading;
  for (int frame = 1; frame <= frames && std::ssize(route_.points) < length_; ++frame) {
    RoutePoint& point = route_.points.emplace_back(RoutePoint{position(frame), std::nullopt});
    const double turned_share = 1 - (frames - frame) / turning;
    if (stop.heading && turned_share > 0) point.heading = at.heading + turn * smoothstep(turned_share);
    if (turns) point.heading = heading = turned_towards(heading, ahead, kLeisure * agility_.turn_rate);
  }
  at = {position(frames), heading + turn, position(frames) - position(frames - 1)};
}

// The route is the pace, plus a cubic that takes the root back to it.
void Router::steer(std::span<const Steering> sticks, Frame first, const RouteStart& at) {
  const Ground velocity = at.step ? Ground(*at.step * fps_) : sticks.front().velocity;
  Pace pace = at.pace.value_or(Pace{.position = at.position, .velocity = velocity, .heading = at.heading});
  const Ground off = at.position - pace.position;
  const Ground straying = (velocity - pace.velocity) * kReturnSeconds;
  const double turn = wrapped(at.heading - pace.heading);
  if (!at.step) paces_.push_back(pace);
  for (int frame = 1; std::ssize(route_.points) < length_; ++frame) {
    const Frame index = route_.first + std::ssize(route_.points) - first;
    const Steering& stick = sticks[std::min<size_t>(index, sticks.size() - 1)];
    const auto wanted = stick.heading();
    pace.velocity = accelerated(pace.velocity, stick.velocity);
    pace.position += pace.velocity / fps_;
    if (wanted) pace.heading = turned_towards(pace.heading, *wanted, agility_.turn_rate);
    paces_.push_back(pace);

    const double share = std::min(frame / (kReturnSeconds * fps_), 1.0);
    const Ground place =
        pace.position + (off * (1 + 2 * share) + straying * share) * (1 - share) * (1 - share);
    RoutePoint& point = route_.points.emplace_back(RoutePoint{place, std::nullopt});
    if (wanted)
      point.heading = pace.heading + turn * (1 - smoothstep(frame / (kHeadingReturnSeconds * fps_)));
  }
}

// One frame on. A stick that is pushed against the motion both brakes and accelerates. Losing speed is then
// always quicker than gaining it, so a stick that is shaken to and fro builds none up.
Ground Router::accelerated(const Ground& velocity, const Ground& wanted) const {
  const Ground change = (wanted - velocity) * easing_;
  const Ground ahead = wanted.normalized();  // zero for a centred stick, when all of the change is across it
  const double push = std::min(wanted.norm() / std::max(velocity.norm(), 1e-9), 1.0);
  const double along = change.dot(ahead);
  const double reversing = agility_.braking + push * agility_.acceleration;
  const double reversing_seconds = std::clamp(-velocity.dot(ahead) / reversing, 0.0, 1 / fps_);
  const double most = reversing * reversing_seconds + agility_.acceleration * (1 / fps_ - reversing_seconds);
  const double sideways = std::lerp(agility_.braking, agility_.acceleration, push);
  return velocity + ahead * std::clamp(along, -agility_.braking / fps_, most) +
         at_most(change - ahead * along, sideways / fps_);
}

double Router::turned_towards(double heading, double wanted, double rate) const {
  const double most = rate / fps_;
  return heading + std::clamp(wrapped(wanted - heading) * easing_, -most, most);
}

}  // namespace ardy
