#include "animation/world_fit.h"

#include <algorithm>
#include <cmath>

#include "animation/reach.h"
#include "base/archive.h"

namespace ardy {
namespace {

constexpr float kSteepestRamp = 1;      // a steeper way to a height is taken as in a lift
constexpr double kFurthestNudge = 0.5;  // metres; a longer move finds new footholds at once
constexpr int kRampFrames = 6;

// A pose stands either on the flat floor or on `ground`: on whichever is nearer to its lowest joint.
float floor_under(float lowest, float ground) {
  return std::abs(lowest - ground) < std::abs(lowest) ? ground : 0;
}

TargetTrack& track_of(std::vector<TargetTrack>& tracks, int joint) {
  const auto found = std::ranges::lower_bound(tracks, joint, {}, &TargetTrack::joint);
  return found != tracks.end() && found->joint() == joint ? *found : *tracks.emplace(found, joint);
}

}  // namespace

void WorldSetup::check(const Figure& figure, bool cleans_up) const {
  if (terrain && !cleans_up)
    fail("a terrain needs clean-up, which is turned off or does not suit this skeleton");
  if (height) check_height("the starting height", *height);
  gaze.check();
  if (gaze.point && !head_of(figure)) fail("look_at needs a humanoid with a joint named 'Head'");
}

void WorldSetup::flatten(const Figure& figure, std::span<Pose> past) const {
  if (!terrain || past.empty()) return;
  std::vector<Vec3> positions(figure.skeleton.size());
  const auto place_joints = [&](const Pose& pose) {
    figure.skeleton.positions_from_world({0, static_cast<float>(pose.root.y()), 0}, pose.world, positions);
  };
  const auto ground_under = [&](const Pose& pose, int joint) {
    return terrain->height(ground_of(pose.root) + Ground(positions[joint].x(), positions[joint].z()));
  };
  place_joints(past.back());
  const int lowest = static_cast<int>(
      std::ranges::min_element(positions, {}, [](const Vec3& each) { return each.y(); }) - positions.begin());
  if (floor_under(positions[lowest].y(), ground_under(past.back(), lowest)) == 0) return;
  for (Pose& pose : past) {
    place_joints(pose);
    const std::array ankles{positions[figure.feet[0]], positions[figure.feet[2]]};
    const std::array grounds{ground_under(pose, figure.feet[0]), ground_under(pose, figure.feet[2])};
    const float drop = (grounds[0] + grounds[1]) / 2;
    const Vec3 root = positions[0] - drop * Vec3::UnitY();
    pose.root.y() -= drop;
    for (const int side : {0, 1}) {
      reach_with_limb(figure, figure.feet[2 * side], ankles[side] - grounds[side] * Vec3::UnitY() - root,
                      false, positions, pose);
    }
  }
}

WorldFit::WorldFit(const Figure& figure, int fps, bool cleans_up, const WorldSetup& setup,
                   const Ground& position)
    : figure_(figure), fps_(fps), cleans_up_(cleans_up), terrain_(setup.terrain), pivot_(position) {
  if (terrain_) follower_.emplace(figure, fps);
  if (setup.height) level_ = level_for(*setup.height, position);
  if (setup.gaze.point) looker().aim(setup.gaze, false);
  is_idle_ = !terrain_ && level_ == 0 && !look_;
}

void WorldFit::state(Archive& archive) {
  if (archive.flag(follower_.has_value())) {
    archive.require(cleans_up_, "the footing");
    archive(follower_ ? *follower_ : follower_.emplace(figure_, fps_));
  }
  if (archive.flag(look_.has_value())) archive(look_ ? *look_ : looker());
  archive(is_idle_, now_, level_, pivot_, ramp_, levels_, head_turns_, places_, turns_);
  if (archive.loads() && !(places_.empty() && turns_.empty())) {
    archive.require(cleans_up_, "a target");
    flat_positions_.resize(figure_.skeleton.size());
    positions_.resize(figure_.skeleton.size());
  }
}

// Nobody stands inside a terrain.
float WorldFit::level_for(double height, const Ground& place) const {
  const auto level = static_cast<float>(height);
  return terrain_ ? std::max(0.0F, level - terrain_->height(place)) : level;
}

Surface WorldFit::surface_at(double seconds) const {
  const std::vector<Target>& levels = levels_.targets();
  const auto after = std::ranges::upper_bound(levels, seconds + 0.5 / fps_, {}, &Target::first);
  const bool is_set = after != levels.begin() && (after - 1)->first > now_;
  return {surface().terrain, is_set ? static_cast<float>((after - 1)->position.y()) : level_};
}

LookAt& WorldFit::looker() {
  if (!look_) {
    const auto head = head_of(figure_);
    if (!head) fail("look_at needs a humanoid with a joint named 'Head'");
    look_.emplace(figure_, *head, fps_);
  }
  is_idle_ = false;
  return *look_;
}

void WorldFit::look_at(const Gaze& gaze) {
  gaze.check();
  if (gaze.point || look_) looker().aim(gaze, true);
}

std::vector<Constraint> WorldFit::take(std::vector<Constraint> constraints, double now) {
  now_ = now;
  for (auto* tracks : {&places_, &turns_}) {
    for (TargetTrack& track : *tracks) track.forget_before(now);
  }
  levels_.forget_before(now);
  head_turns_.forget_before(now);
  for (Constraint& constraint : constraints) take_heights(constraint);
  for (Constraint& constraint : constraints) {
    if (constraint.joints.empty()) continue;
    lower_pose(constraint);
    take_joints(constraint);
  }
  std::erase_if(constraints, [](const Constraint& each) {
    return each.ground.empty() && each.headings.empty() && each.joints.empty();
  });
  return constraints;
}

void WorldFit::take_heights(Constraint& constraint) {
  for (size_t index = 0; index < constraint.heights.size(); ++index) {
    const Ground& place = constraint.ground[index];
    levels_.add({.first = constraint.times[index],
                 .last = constraint.times[index],
                 .position = {place.x(), level_for(constraint.heights[index], place), place.y()}});
    is_idle_ = false;
    if (!follower_ && cleans_up_) follower_.emplace(figure_, fps_);
  }
  constraint.heights.clear();
}

void WorldFit::lower_pose(Constraint& constraint) const {
  if (is_idle_ || !constraint.joints[0].from_root) return;
  float lowest = HUGE_VALF;
  for (const JointGoal& goal : constraint.joints) {
    if (goal.position && figure_.is_in_leg(goal.joint))
      lowest = std::min(lowest, static_cast<float>(goal.position->y()));
  }
  const float floor = floor_under(lowest, surface_at(constraint.times[0]).mean_height(constraint.ground[0]));
  for (JointGoal& goal : constraint.joints) {
    if (goal.position) goal.position->y() -= floor;
  }
}

void WorldFit::take_joints(Constraint& constraint) {
  const Surface ground = surface_at(constraint.times[0]);
  const Target timed{.first = constraint.times.front(),
                     .last = constraint.times.back(),
                     .given = now_ > 0 ? now_ : -kFurthestPlace,
                     .is_held = constraint.times.size() > 1};
  std::erase_if(constraint.joints, [&](JointGoal& goal) {
    if (goal.from_root) return false;
    Target target = timed;
    target.rotation = goal.rotation.value_or(Quat::Identity()).normalized();
    if (goal.position) {
      target.position = *goal.position;
      const Ground place = ground_of(target.position);
      target.floor = figure_.is_in_leg(goal.joint) ? ground.height(place) : ground.mean_height(place);
      goal.position->y() -= target.floor;
    }
    if (!cleans_up_ || goal.joint == 0) return false;
    if (!goal.position && goal.joint == head_of(figure_)) {
      looker();
      head_turns_.add(target);
      return true;
    }
    if (goal.position) track_of(places_, goal.joint).add(target);
    if (goal.rotation) track_of(turns_, goal.joint).add(target);
    flat_positions_.resize(figure_.skeleton.size());
    positions_.resize(figure_.skeleton.size());
    is_idle_ = false;
    return false;
  });
}

void WorldFit::clear(const ConstraintSet& clock, Frame frame) {
  for (auto* tracks : {&places_, &turns_}) {
    for (TargetTrack& track : *tracks) track.clear(clock, frame, fps_);
  }
  head_turns_.clear(clock, frame, fps_);
  levels_ = {};
}

float WorldFit::move(const Placement& placement, const Ground& from, std::optional<double> height) {
  const Ground to = placement(from);
  const Surface bare{surface().terrain};
  const float level = height ? level_for(*height, to) : 0;
  const bool is_nudge = (to - from).norm() <= kFurthestNudge;
  float rise = level - level_;
  // A push on every tick must not climb stairs in jumps.
  if (terrain_) {
    rise += is_nudge ? bare.mean_slope((from + to) / 2).dot((to - from).cast<float>())
                     : bare.mean_height(to) - bare.mean_height(from);
  }
  level_ = level;
  pivot_ = placement(pivot_);
  is_idle_ = is_idle_ && level == 0;
  ramp_.turn(placement.rotation());
  if (look_) look_->turn(placement.rotation());
  if (follower_) {
    follower_->move(placement, rise);
    if (!is_nudge) follower_->forget();
  }
  return rise;
}

// Heights are reached at a steady rate. The slope of that way is for the feet, so that they stay on it.
void WorldFit::climb(const ConstraintSet& clock, Frame frame, const Pose& pose) {
  const Ground place = ground_of(pose.root);
  Slope slope = Slope::Zero();
  if (const Target* next = levels_.next(clock, frame)) {
    const Target* ahead = levels_.next(clock, frame + kRampFrames);
    const Place& goal = (ahead != nullptr ? ahead : &levels_.targets().back())->position;
    const Slope way = (ground_of(goal) - pivot_).cast<float>();
    const float gain = static_cast<float>(goal.y()) - level_;
    if (std::abs(gain) < kSteepestRamp * way.norm()) slope = gain / way.squaredNorm() * way;
    const float rise = (static_cast<float>(next->position.y()) - level_) /
                       static_cast<float>(clock.frame_at(next->first) - frame + 1);
    level_ += rise;
    if (follower_ && slope.isZero(0)) follower_->move({}, rise);
  }
  ramp_.step({slope.x(), 0, slope.y()}, frame == 0 ? 1 : kRampFrames);
  pivot_ = place;
}

void WorldFit::apply(const ConstraintSet& clock, Frame frame, const Outlook& outlook, Pose& pose) {
  const Place flat_root = pose.root;
  if (!flat_positions_.empty())
    figure_.skeleton.positions_from_world(Vec3::Zero(), pose.world, flat_positions_);
  climb(clock, frame, pose);
  if (follower_) {
    follower_->apply(surface(), outlook, pose);
  } else {
    pose.root.y() += level_;
  }
  if (look_) {
    std::array<LookAt::Turn, 2> turns;
    std::ranges::transform(head_turns_.pulls(clock, frame, fps_), turns.begin(), [](const auto& pull) {
      return pull.weight > 0 ? LookAt::Turn{pull.target->rotation, pull.weight} : LookAt::Turn{};
    });
    look_->apply(turns, pose);
  }
  reach(clock, frame, flat_root, pose);
}

// Clean-up has met a moment's target on the flat, so only what the ground and the gaze have moved is undone.
void WorldFit::reach(const ConstraintSet& clock, Frame frame, const Place& flat_root, Pose& pose) {
  const Skeleton& skeleton = figure_.skeleton;
  const auto head = places_.empty() ? std::nullopt : head_of(figure_);
  for (const TargetTrack& track : places_) {
    const int joint = track.joint();
    const auto pulls = track.pulls(clock, frame, fps_);
    if (pulls[0].weight + pulls[1].weight == 0) continue;
    skeleton.positions_from_world(Vec3::Zero(), pose.world, positions_);
    Vec3 way = Vec3::Zero();
    for (const auto& [target, weight] : pulls) {
      if (weight == 0) continue;
      const Place place = target->is_held ? target->position
                                          : flat_root + flat_positions_[joint].cast<double>() +
                                                static_cast<double>(target->floor) * Place::UnitY();
      way += weight * ((place - pose.root).cast<float>() - positions_[joint]);
    }
    if (way.norm() < 1e-4F) continue;
    const Vec3 goal = positions_[joint] + way;
    const Quat gaze = pose.world[head.value_or(0)];
    reach_with_trunk(figure_, joint, goal, positions_, pose);
    reach_with_limb(figure_, joint, goal, true, positions_, pose);
    if (head) turn_branch(skeleton, *head, gaze * pose.world[*head].conjugate(), pose.world);
  }
  for (const TargetTrack& track : turns_) {
    Vec3 turn = Vec3::Zero();
    for (const auto& [target, weight] : track.pulls(clock, frame, fps_)) {
      if (weight > 0 && (target->is_held || follower_ || look_))
        turn += weight * rotation_vector(target->rotation * pose.world[track.joint()].conjugate());
    }
    if (!turn.isZero(0)) turn_branch(skeleton, track.joint(), rotation_from_vector(turn), pose.world);
  }
}

}  // namespace ardy
