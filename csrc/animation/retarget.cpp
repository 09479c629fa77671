#include "animation/retarget.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace ardy {
namespace {

// Feet are planted by small changes, so the source's knee nearly always shows which way to bend.
constexpr float kFaintHint = 0.05F;

void check_map(const Skeleton& source, const Skeleton& target, const RetargetMap& map) {
  if (std::ssize(map.source_joints) != target.size() || std::ssize(map.source_stance) != source.size() ||
      std::ssize(map.target_stance) != target.size()) {
    fail("retargeting needs a source joint for each target joint, and a stance for each joint of both");
  }
  for (const int joint : map.source_joints) {
    if (joint < -1 || joint >= source.size())
      fail("retargeting names source joint ", joint, ", which is missing");
  }
  if (map.source_joints[0] < 0) fail("retargeting needs a source joint for '", target.names()[0], "'");
  for (const Twist& twist : map.twists) {
    if (std::min(twist.joint, twist.wrist) <= 0 || std::max(twist.joint, twist.wrist) >= target.size())
      fail("retargeting names a twist joint that is missing");
  }
  for (const Knuckle& knuckle : map.knuckles) {
    if (knuckle.joint <= 0 || knuckle.joint >= target.size() || knuckle.side < 0 || knuckle.side > 1 ||
        knuckle.curl < 0 || knuckle.curl > 2)
      fail("retargeting names a finger that is missing");
  }
}

}  // namespace

Retargeter::Retargeter(Skeleton source, Skeleton target, RetargetMap map)
    : source_(std::move(source)),
      target_(std::move(target)),
      map_(std::move(map)),
      standing_(target_.size()),
      following_(map_.target_stance),
      corrections_(target_.size(), Quat::Identity()),
      source_positions_(source_.size()),
      source_world_(source_.size()),
      target_positions_(target_.size()),
      target_world_(target_.size()) {
  check_map(source_, target_, map_);
  std::ranges::sort(map_.twists, {}, &Twist::joint);
  std::ranges::sort(map_.copies, {}, &Copy::joint);
  source_.forward_kinematics(Vec3::Zero(), map_.source_stance, source_positions_, source_world_);
  target_.forward_kinematics(Vec3::Zero(), map_.target_stance, target_positions_, standing_);
  for (int joint = 0; joint < target_.size(); ++joint) {
    if (map_.source_joints[joint] >= 0)
      corrections_[joint] = source_world_[map_.source_joints[joint]].conjugate();
  }
  float source_legs = 0;
  float target_legs = 0;
  for (const int side : {0, 1}) {
    const Limb& leg = legs_[side] = limb_above(map_.ankles[side]);
    align_limb(leg);
    for (const auto& [start, end] : {std::pair(leg.middle, leg.end), std::pair(leg.top, leg.middle)}) {
      source_legs += (source_position(end) - source_position(start)).norm();
      target_legs += standing_bone(start, end).norm();
    }
  }
  if (source_legs <= 0 || target_legs <= 0) fail("retargeting needs legs that have a length");
  scale_ = target_legs / source_legs;
  for (int joint = 0; joint < target_.size(); ++joint) corrections_[joint] *= standing_[joint];
  if (map_.soles) {
    auto [theirs, ours] = *map_.soles;
    for (const int side : {0, 1}) {
      Sole& sole = theirs[side];
      sole.toe *= scale_;
      sole.height *= scale_;
      for (SolePoint& point : sole.skin) point.place *= scale_;
      source_toes_[side] = source_world_[sole.toe_joint];
    }
    footing_.emplace(theirs, ours, target_legs / 2, scale_);
  }
}

Limb Retargeter::limb_above(int end) const {
  if (end <= 0 || end >= target_.size() || map_.source_joints[end] < 0)
    fail("retargeting needs a source joint for each ankle");
  const auto driven_above = [this, end](int joint) {
    do joint = target_.parent(joint);
    while (map_.source_joints[joint] < 0);
    if (joint > 0) return joint;
    for (int above = target_.parent(end); above > 0; above = target_.parent(above)) {
      if (map_.source_joints[above] < 0)
        fail("retargeting needs a source joint for '", target_.names()[above], "'");
    }
    fail("retargeting needs two bones above '", target_.names()[end], "'");
  };
  const int middle = driven_above(end);
  return {driven_above(middle), middle, end};
}

Vec3 Retargeter::standing_bone(int start, int end) const {
  Vec3 bone = Vec3::Zero();
  for (; end != start; end = target_.parent(end))
    bone += standing_[target_.parent(end)] * target_.offset(end);
  return bone;
}

Vec3 Retargeter::source_position(int target_joint) const {
  return scale_ * source_positions_[map_.source_joints[target_joint]];
}

void Retargeter::align_limb(const Limb& limb) {
  for (const auto& [start, end] : {std::pair(limb.top, limb.middle), std::pair(limb.middle, limb.end)}) {
    corrections_[start] *=
        swing_between(standing_bone(start, end), source_position(end) - source_position(start));
  }
}

void Retargeter::curl_fingers(const Hands& hands) {
  for (const Knuckle& knuckle : map_.knuckles) {
    const float curl = std::clamp(hands[knuckle.side][knuckle.curl], 0.0F, 1.0F);
    const float toward = std::copysign(curl, knuckle.straight.dot(knuckle.fist));
    following_[knuckle.joint] =
        Quat((1 - curl) * knuckle.straight.coeffs() + toward * knuckle.fist.coeffs()).normalized();
  }
}

void Retargeter::turn_followers() {
  auto twist = map_.twists.begin();
  auto copy = map_.copies.begin();
  for (int joint = 1; joint < target_.size(); ++joint) {
    const int parent = target_.parent(joint);
    if (twist != map_.twists.end() && twist->joint == joint) {
      // In a T-pose, both forearms lie along X.
      const Quat bend = turn_of(parent).conjugate() * turn_of(twist->wrist);
      const float roll = 2 * std::atan2(std::copysign(1.0F, bend.w()) * bend.x(), std::abs(bend.w()));
      const Quat share(Eigen::AngleAxisf(twist->share * roll, Vec3::UnitX()));
      target_world_[joint] = turn_of(parent) * share * standing_[joint];
      ++twist;
    } else if (copy != map_.copies.end() && copy->joint == joint) {
      target_world_[joint] = target_world_[copy->original] * copy->offset;
      ++copy;
    } else if (map_.source_joints[joint] < 0) {
      target_world_[joint] = target_world_[parent] * following_[joint];
    }
  }
}

Vec3 Retargeter::plant_feet(const Ground& origin, const Vec3& root, Footprints& prints) {
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  const auto& [theirs, ours] = *map_.soles;
  std::array<Stride, 2> strides;
  for (const int side : {0, 1}) {
    const Limb& leg = legs_[side];
    strides[side] = {
        .source_ankle = source_position(leg.end),
        .foot_turn = turn_of(leg.end),
        .shin_turn = turn_of(leg.middle),
        .source_toe_turn = source_world_[theirs[side].toe_joint] * source_toes_[side].conjugate(),
        .toe_turn = turn_of(ours[side].toe_joint),
        .hip = root + target_positions_[leg.top],
        .knee = root + target_positions_[leg.middle],
        .ankle = root + target_positions_[leg.end]};
  }
  const Vec3 shift = footing_->plant(origin, strides, prints);
  // NOLINTEND(bugprone-unchecked-optional-access)
  for (const int side : {0, 1}) {
    const Limb& leg = legs_[side];
    reach_with_two_bones(leg, strides[side].ankle - root, kFaintHint * (turn_of(leg.top) * Vec3::UnitZ()),
                         target_positions_, target_world_);
    const int toe = ours[side].toe_joint;
    if (!ours[side].skin.empty()) target_world_[toe] = (strides[side].toe_turn * standing_[toe]).normalized();
    target_world_[leg.end] = (strides[side].foot_turn * standing_[leg.end]).normalized();
  }
  return root + shift;
}

Vec3 Retargeter::solve(const Ground& origin, Footprints& prints) {
  for (int joint = 0; joint < target_.size(); ++joint) {
    if (const int driver = map_.source_joints[joint]; driver >= 0)
      target_world_[joint] = (source_world_[driver] * corrections_[joint]).normalized();
  }
  turn_followers();
  // Skeletons put the pelvis joint at different heights, so the hip sockets are matched instead.
  target_.positions_from_world(Vec3::Zero(), target_world_, target_positions_);
  Vec3 root = Vec3::Zero();
  for (const Limb& leg : legs_) root += (source_position(leg.top) - target_positions_[leg.top]) / 2;
  if (footing_) {
    root = plant_feet(origin, root, prints);
  } else {
    for (const Limb& leg : legs_) {
      reach_with_two_bones(leg, source_position(leg.end) - root, turn_of(leg.top) * Vec3::UnitZ(),
                           target_positions_, target_world_);
    }
  }
  turn_followers();
  return root;
}

Vec3 Retargeter::apply(std::span<const Vec3> positions, std::span<const Quat> world, const Hands& hands,
                       Footprints& prints, std::span<Quat> target_local) {
  curl_fingers(hands);
  std::ranges::copy(positions, source_positions_.begin());
  std::ranges::copy(world, source_world_.begin());
  Vec3 root = solve(Ground::Zero(), prints);
  target_.local_from_world(target_world_, target_local);
  return root;
}

void Retargeter::apply(const Pose& source, Footprints& prints, Pose& target) {
  curl_fingers(source.hands);
  std::ranges::copy(source.world, source_world_.begin());
  source_.positions_from_world({0, static_cast<float>(source.root.y()), 0}, source_world_, source_positions_);
  const Ground origin = static_cast<double>(scale_) * ground_of(source.root);
  target.root = Place(origin.x(), 0, origin.y()) + solve(origin, prints).cast<double>();
  target.heading = source.heading;
  target.contacts = source.contacts;
  target.hands = source.hands;
  std::ranges::copy(target_world_, target.world.begin());
}

}  // namespace ardy
