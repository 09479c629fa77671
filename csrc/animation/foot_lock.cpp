#include "animation/foot_lock.h"

#include <algorithm>
#include <cmath>

#include "animation/two_bone_ik.h"

namespace ardy {
namespace {

constexpr float kFurthestHold = 0.16F;  // metres; past this a foot slides, as the leg would look wrenched
constexpr int kReleaseFrames = 5;
// A foot that never lifts would gather slips until the body leaned. After this long, which no stride lasts,
// it gives up a share in each frame of what it is held by beyond an easy distance.
constexpr int kLongHoldFrames = 30;
constexpr float kEasyHold = 0.02F;
constexpr float kYieldShare = 0.015F;
constexpr float kSoleGive = 0.005F;
// A nearly straight knee would snap to gain a few millimetres. So it keeps this share of its fold, which is
// one less the cosine of its bend, and is never straightened past this one.
constexpr float kKeptFold = 0.81F;
constexpr float kLeastFold = 0.02F;
constexpr float kMostHeelRaise = 0.35F;  // radians

float easy_reach(const Vec3& thigh, const Vec3& shin) {
  const float lengths = thigh.norm() * shin.norm();
  const float fold = lengths - thigh.dot(shin);
  const float least = std::min(std::max(kLeastFold * lengths, kKeptFold * fold), fold);
  return std::sqrt((thigh + shin).squaredNorm() + 2 * (fold - least));
}

// The turn about the toe that brings the ankle within `reach` of the hip. Both count from the toe.
Quat heel_raise(const Vec3& ankle, const Vec3& hip, float reach) {
  const Vec3 axis = ankle.cross(hip);
  if (axis.norm() < 1e-5F) return Quat::Identity();
  const float along = (ankle.squaredNorm() + hip.squaredNorm() - reach * reach) / (2 * hip.norm());
  const float across = std::sqrt(std::max(ankle.squaredNorm() - along * along, 0.0F));
  const Quat raise = swing_between(ankle, along * hip.normalized() + across * hip.cross(axis).normalized());
  const Quat most = rotation_from_vector(kMostHeelRaise * axis.normalized());
  return raise.w() < most.w() ? most : raise;
}

}  // namespace

FootLock::FootLock(const Figure& figure) : figure_(figure), positions_(figure.skeleton.size()) {
  last_places_.fill(Place::Zero());
  for (int foot = 0; foot < kContacts; ++foot)
    floor_[foot] = figure.skeleton.rest_position(figure.feet[foot]).y();
}

void FootLock::apply(Pose& pose, std::optional<int> release_in) {
  figure_.skeleton.positions_from_world(Vec3::Zero(), pose.world, positions_);
  for (const int side : {0, 1}) {
    hold(side, pose, release_in);
    bend_leg(side, pose);
  }
  last_contacts_ = pose.contacts;
}

void FootLock::hold(int side, const Pose& pose, std::optional<int> release_in) {
  // A foot rolls from heel to toe, so whichever planted point moves less is the one that bears it.
  std::optional<Vec3> slide;
  for (const int foot : {2 * side, 2 * side + 1}) {
    const Place place = pose.root + positions_[figure_.feet[foot]].cast<double>();
    const Vec3 step = (place - last_places_[foot]).cast<float>().cwiseProduct(Vec3(1, 0, 1));
    if (pose.contacts[foot] && last_contacts_[foot] && (!slide || step.norm() < slide->norm())) slide = step;
    last_places_[foot] = place;
  }
  Easing& offset = offsets_[side];
  held_frames_[side] = slide ? std::min(held_frames_[side] + 1, kLongHoldFrames) : 0;
  if (release_in || !slide) {
    offset.step(Vec3::Zero(), release_in.value_or(kReleaseFrames));
    return;
  }
  const Vec3 before = offset.value;
  offset.value -= *slide;
  if (const float excess = offset.value.norm() - kEasyHold;
      excess > 0 && held_frames_[side] == kLongHoldFrames)
    offset.value -= kYieldShare * excess * offset.value.normalized();
  offset.value *= kFurthestHold / std::max(offset.value.norm(), kFurthestHold);
  // Kept, so that a foot that is let go does not take up the speed of its slide at once.
  offset.velocity = offset.value - before;
}

void FootLock::bend_leg(int side, Pose& pose) {
  const Skeleton& skeleton = figure_.skeleton;
  const int ankle = figure_.feet[2 * side];
  const int knee = skeleton.parent(ankle);
  const int hip = skeleton.parent(knee);
  float lift = 0;
  for (const int foot : {2 * side, 2 * side + 1}) {
    const float height = static_cast<float>(pose.root.y()) + positions_[figure_.feet[foot]].y();
    lift = std::max(lift, floor_[foot] - kSoleGive - height);
  }
  const Vec3 thigh = positions_[knee] - positions_[hip];
  const Vec3 shin = positions_[ankle] - positions_[knee];
  const float reach = easy_reach(thigh, shin);
  Vec3 wanted = thigh + shin + offsets_[side].value + lift * Vec3::UnitY();
  if (wanted.norm() > reach) {
    // A foot that is held behind the body goes up on its toe, as in a real step.
    const Vec3 heel = positions_[ankle] - positions_[figure_.feet[2 * side + 1]];
    const Quat raise = heel_raise(heel, heel - wanted, reach);
    wanted += raise * heel - heel;
    pose.world[ankle] = (raise * pose.world[ankle]).normalized();
  }
  const Vec3 target = positions_[hip] + wanted * (reach / std::max(wanted.norm(), reach));
  const Vec3 hint = hinge_hint(thigh, shin, pose.world[hip] * Vec3::UnitZ());
  reach_with_two_bones(skeleton, ankle, target, hint, positions_, pose.world);
}

void FootLock::move(const Placement& placement) {
  for (Place& place : last_places_) place = placement(place);
  for (Easing& offset : offsets_) offset.turn(placement.rotation());
}

}  // namespace ardy
