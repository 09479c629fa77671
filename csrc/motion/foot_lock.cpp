#include "motion/foot_lock.h"

#include <algorithm>
#include <cmath>

#include "motion/two_bone_ik.h"

namespace ardy {
namespace {

constexpr float kFurthestHold = 0.16F;  // metres; past this a foot slides, as the leg would look wrenched
constexpr int kReleaseFrames = 5;
constexpr float kSoleGive = 0.005F;
// A nearly straight knee would snap to gain a few millimetres. So it keeps this share of its bend, and is
// never straightened past this angle.
constexpr float kKeptBend = 0.9F;
constexpr float kLeastBend = 0.2F;
constexpr float kMostHeelRaise = 0.35F;  // radians

// The turn about the toe that brings the ankle within `reach` of the hip. Both count from the toe.
Quat heel_raise(const Vec3& ankle, const Vec3& hip, float reach) {
  const Vec3 axis = ankle.cross(hip);
  if (axis.norm() < 1e-5F) return Quat::Identity();
  const float cosine =
      (ankle.squaredNorm() + hip.squaredNorm() - reach * reach) / (2 * ankle.norm() * hip.norm());
  const float angle = angle_between(ankle, hip) - std::acos(std::clamp(cosine, -1.0F, 1.0F));
  return rotation_from_vector(std::clamp(angle, 0.0F, kMostHeelRaise) * axis.normalized());
}

}  // namespace

FootLock::FootLock(const Body& body) : body_(body), positions_(body.skeleton.size()) {
  last_places_.fill(Place::Zero());
  for (int foot = 0; foot < kContacts; ++foot)
    floor_[foot] = body.skeleton.rest_position(body.feet[foot]).y();
}

void FootLock::apply(Pose& pose, std::optional<int> release_in) {
  body_.skeleton.positions_from_world(Vec3::Zero(), pose.world, positions_);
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
    const Place place = pose.root + positions_[body_.feet[foot]].cast<double>();
    const Vec3 step = (place - last_places_[foot]).cast<float>().cwiseProduct(Vec3(1, 0, 1));
    if (pose.contacts[foot] && last_contacts_[foot] && (!slide || step.norm() < slide->norm())) slide = step;
    last_places_[foot] = place;
  }
  Easing& offset = offsets_[side];
  if (release_in || !slide) {
    offset.step(Vec3::Zero(), release_in.value_or(kReleaseFrames));
    return;
  }
  const Vec3 before = offset.value;
  offset.value -= *slide;
  offset.value *= kFurthestHold / std::max(offset.value.norm(), kFurthestHold);
  // Kept, so that a foot that is let go does not take up the speed of its slide at once.
  offset.velocity = offset.value - before;
}

void FootLock::bend_leg(int side, Pose& pose) {
  const Skeleton& skeleton = body_.skeleton;
  const int ankle = body_.feet[2 * side];
  const int knee = skeleton.parent(ankle);
  const int hip = skeleton.parent(knee);
  float lift = 0;
  for (const int foot : {2 * side, 2 * side + 1}) {
    const float height = static_cast<float>(pose.root.y()) + positions_[body_.feet[foot]].y();
    lift = std::max(lift, floor_[foot] - kSoleGive - height);
  }
  const Vec3 thigh = positions_[knee] - positions_[hip];
  const Vec3 shin = positions_[ankle] - positions_[knee];
  const float bend = angle_between(thigh, shin);
  const float reach = reach_at_bend(thigh, shin, std::clamp(kLeastBend, kKeptBend * bend, bend));
  Vec3 wanted = thigh + shin + offsets_[side].value + lift * Vec3::UnitY();
  if (wanted.norm() > reach) {
    // A foot that is held behind the body goes up on its toe, as in a real step.
    const Vec3 heel = positions_[ankle] - positions_[body_.feet[2 * side + 1]];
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
