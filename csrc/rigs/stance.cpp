#include "rigs/stance.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "rigs/squaring.h"

namespace ardy {
namespace {

constexpr float kNearlyAlong = 0.9397F;   // the cosine of 20 degrees
constexpr float kRoughlyAlong = 0.7071F;  // and of 45
// Characters are modelled on flat feet. Legs spread further than this are a zero pose, and take the feet
// along.
constexpr float kWidestStanding = 0.2924F;  // the sine of 17 degrees

Vec3 outward(int side) { return {side == 0 ? 1.0F : -1.0F, 0, 0}; }
Vec3 level(const Vec3& vector) { return {vector.x(), 0, vector.z()}; }

// A modelled character leans a little, and is upright all the same.
Vec3 snapped(const Vec3& direction) { return axis_along(direction, kNearlyAlong).value_or(direction); }

// The axis about which an elbow bends in a T-pose. A knee's is +X.
Vec3 elbow_hinge(int side) { return {0, -outward(side).x(), 0}; }

// A forearm that ends in no joint is taken to lie along the same one of its own axes as the upper arm does.
void straighten_arm(Poser& poser, const Joints::Arm& arm, int side) {
  poser.straighten(arm.shoulder, arm.elbow, arm.wrist, outward(side));
  const std::optional<Vec3> along = poser.own_axis_along(arm.shoulder, outward(side));
  if (arm.wrist || !along) return;
  const Vec3 forearm = poser.world()[arm.elbow] * *along;
  if (forearm.dot(outward(side)) > 0.3F) poser.swing(arm.elbow, forearm, outward(side));
}

// A limb that is posed with a clear bend shows its roll by it.
void unroll(Poser& poser, int top, int middle, int end, const Vec3& direction, const Vec3& hinge) {
  constexpr float kClearBend = 0.2588F;  // the sine of 15 degrees
  poser.swing(top, poser.bone(top, middle), direction);
  const Vec3 bend = direction.cross(poser.bone(middle, end));
  if (bend.norm() > kClearBend) poser.roll(top, direction, bend, hinge);
}

// One joint through the frames of a motion.
template <class Value>
std::vector<Value> track(std::span<const Value> frames, int joints, int joint) {
  std::vector<Value> values;
  for (size_t at = joint; at < frames.size(); at += joints) values.push_back(frames[at]);
  return values;
}

}  // namespace

Vec3 body_axis(std::span<const Vec3> places, const Joints& joints) {
  Vec3 axis = Vec3::Zero();
  for (const int side : {0, 1}) axis += places[joints.arms[side].shoulder] - places[joints.legs[side].ankle];
  return axis.normalized();
}

float leg_length(std::span<const Vec3> places, const Joints& joints) {
  float both = 0;
  for (const Joints::Leg& leg : joints.legs)
    both += (places[leg.knee] - places[leg.hip]).norm() + (places[leg.ankle] - places[leg.knee]).norm();
  return both / 2;
}

bool is_standing(std::span<const Vec3> places, const Joints& joints) {
  const Vec3 up = body_axis(places, joints);
  const auto rises = [&](int lower, int upper) {
    return (places[upper] - places[lower]).normalized().dot(up) > kRoughlyAlong;
  };
  for (const Joints::Leg& leg : joints.legs) {
    if (!rises(leg.ankle, leg.knee) || !rises(leg.knee, leg.hip)) return false;
  }
  if (!joints.neck.empty()) return rises(joints.trunk.front(), joints.neck.back());
  Vec3 torso = Vec3::Zero();
  for (const int side : {0, 1}) torso += places[joints.arms[side].shoulder] - places[joints.legs[side].hip];
  return torso.normalized().dot(up) > kRoughlyAlong;
}

std::vector<Quat> upright_rest(const Skeleton& skeleton, std::span<const Quat> rest, const Joints& joints) {
  Poser poser(skeleton, rest);
  const Vec3 across = poser.bone(joints.legs[1].ankle, joints.legs[0].ankle) +
                      poser.bone(joints.arms[1].shoulder, joints.arms[0].shoulder);
  poser.face(0, snapped(body_axis(poser.places(), joints)), snapped(across.normalized()));
  return poser.local();
}

std::vector<Quat> t_pose(const Skeleton& skeleton, std::span<const Quat> rest, const Joints& joints) {
  Poser poser(skeleton, upright_rest(skeleton, rest, joints));
  if (!is_standing(poser.places(), joints))
    fail("the rest pose must be a standing one, such as a T-pose or an A-pose");
  const bool was_posed = is_posed(poser, joints);
  if (was_posed) square_up(poser, joints);
  for (const int side : {0, 1}) {
    const Joints::Arm& arm = joints.arms[side];
    const Joints::Leg& leg = joints.legs[side];
    const Quat flat = poser.world()[leg.ankle];
    const float spread = std::abs(poser.bone(leg.hip, leg.ankle).x());
    if (was_posed) {
      if (arm.wrist) unroll(poser, arm.shoulder, arm.elbow, *arm.wrist, outward(side), elbow_hinge(side));
      unroll(poser, leg.hip, leg.knee, leg.ankle, -Vec3::UnitY(), Vec3::UnitX());
    }
    straighten_arm(poser, arm, side);
    poser.straighten(leg.hip, leg.knee, leg.ankle, -Vec3::UnitY());
    if (was_posed || spread < kWidestStanding) poser.orient(leg.ankle, flat);
  }
  return poser.local();
}

std::vector<Quat> t_pose_from_motion(const Skeleton& skeleton, std::span<const Quat> average,
                                     const Joints& joints, std::span<const Vec3> places,
                                     std::span<const Quat> world) {
  const Vec3 up = Vec3::UnitY();
  Poser poser(skeleton, average);
  std::vector<int> column = joints.trunk;
  column.insert(column.end(), joints.neck.begin(), joints.neck.end());
  poser.face(0, poser.bone(column[0], column[std::min<size_t>(2, column.size() - 1)]),
             poser.bone(joints.legs[1].hip, joints.legs[0].hip));
  for (size_t at = 2; at < column.size(); ++at)
    poser.swing(column[at - 1], poser.bone(column[at - 1], column[at]), up);
  if (joints.trunk.size() > 1)
    poser.face(joints.trunk.back(), up, poser.bone(joints.arms[1].shoulder, joints.arms[0].shoulder));

  const int count = skeleton.size();
  // Where a direction, fixed to the joint in each frame, lies on average in the pose being made.
  const auto seen_from = [&](int joint, const std::function<Vec3(size_t)>& direction_in) -> Vec3 {
    const std::vector<Quat> turns = track(world, count, joint);
    Vec3 own = Vec3::Zero();
    for (size_t frame = 0; frame < turns.size(); ++frame)
      own += turns[frame].conjugate() * direction_in(frame);
    return poser.world()[joint] * (own / static_cast<float>(turns.size()));
  };
  const auto straighten = [&](int top, int middle, std::optional<int> end, const Vec3& along,
                              const Vec3& hinge) {
    poser.straighten(top, middle, end, along);
    if (!end) return;
    for (const int joint : {top, middle}) {
      const Vec3 bend = seen_from(joint, [&, last = *end](size_t frame) -> Vec3 {
        const auto at = places.subspan(frame * count);
        return (at[middle] - at[top]).normalized().cross((at[last] - at[middle]).normalized());
      });
      if (bend.norm() >= kLeastTellingBend) poser.roll(joint, along, bend, hinge);
    }
  };
  if (!joints.neck.empty())
    poser.swing(column.back(), seen_from(column.back(), [&](size_t) -> Vec3 { return Vec3::UnitY(); }), up);
  for (const int side : {0, 1}) {
    const Joints::Arm& arm = joints.arms[side];
    const Joints::Leg& leg = joints.legs[side];
    straighten(arm.shoulder, arm.elbow, arm.wrist, outward(side), elbow_hinge(side));
    straighten(leg.hip, leg.knee, leg.ankle, -up, Vec3::UnitX());
    const std::vector<Vec3> ankles = track(places, count, leg.ankle);
    std::vector<float> heights(ankles.size());
    std::transform(ankles.begin(), ankles.end(), heights.begin(), [](const Vec3& at) { return at.y(); });
    std::sort(heights.begin(), heights.end());
    const float low = heights[(heights.size() - 1) / 5];
    const auto up_if_low = [&](size_t frame) { return Vec3(0, ankles[frame].y() <= low ? 1 : 0, 0); };
    poser.swing(leg.ankle, seen_from(leg.ankle, up_if_low), up);
    if (leg.toe) poser.swing(leg.ankle, level(poser.bone(leg.ankle, *leg.toe)), Vec3::UnitZ());
  }
  return poser.local();
}

}  // namespace ardy
