#include "rigs/squaring.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

// The cosines of 6 and of 4 degrees. Some characters are modelled with one hip higher.
constexpr float kSquareHips = 0.9945F;
constexpr float kSquareShoulders = 0.9976F;

Vec3 mirrored(const Vec3& vector) { return {-vector.x(), vector.y(), vector.z()}; }

void square_collars(Poser& poser, const Joints& joints) {
  const auto& [left, right] = joints.arms;
  if (!left.collar || !right.collar) return;
  const Vec3 ours = poser.bone(*left.collar, left.shoulder);
  const Vec3 theirs = poser.bone(*right.collar, right.shoulder);
  poser.swing(*left.collar, ours, ours + mirrored(theirs));
  poser.swing(*right.collar, theirs, theirs + mirrored(ours));
}

// No bone shows where a head looks. But in most rigs the same axis of each joint of the spine points left.
void square_head(Poser& poser, const Joints& joints) {
  const std::optional<Vec3> left = poser.own_axis_along(joints.trunk.back(), Vec3::UnitX());
  if (!left) return;
  for (const int joint : joints.neck) {
    const Vec3 own = poser.world()[joint] * *left;
    if (own.x() > 0.5F) poser.swing(joint, own, Vec3::UnitX());
  }
}

// The lower foot is the one that stands flat.
void square_feet(Poser& poser, const Joints& joints, const std::array<Quat, 2>& as_posed, int lower) {
  for (const int side : {0, 1}) poser.orient(joints.legs[side].ankle, as_posed[side]);
  for (const int side : {lower, 1 - lower}) {
    const Joints::Leg& leg = joints.legs[side];
    const Joints::Leg& flat = joints.legs[lower];
    if (!leg.toe || !flat.toe) return;
    poser.roll(leg.ankle, Vec3::UnitY(), poser.bone(leg.ankle, *leg.toe), Vec3::UnitZ());
    poser.swing(leg.ankle, poser.bone(leg.ankle, *leg.toe), poser.bone(flat.ankle, *flat.toe));
  }
}

}  // namespace

bool is_posed(const Poser& poser, const Joints& joints) {
  // With no joint turned, an uneven body was measured so, as in a capture.
  const bool is_turned = std::any_of(poser.local().begin() + 1, poser.local().end(),
                                     [](const Quat& rotation) { return !rotation.vec().isZero(); });
  return is_turned && (poser.bone(joints.legs[1].hip, joints.legs[0].hip).x() < kSquareHips ||
                       poser.bone(joints.arms[1].shoulder, joints.arms[0].shoulder).x() < kSquareShoulders);
}

void square_up(Poser& poser, const Joints& joints) {
  const auto& [left, right] = joints.arms;
  const std::array ankles = {joints.legs[0].ankle, joints.legs[1].ankle};
  const std::array feet = {poser.world()[ankles[0]], poser.world()[ankles[1]]};
  const int lower = poser.places()[ankles[1]].y() < poser.places()[ankles[0]].y() ? 1 : 0;
  poser.swing(joints.pelvis, poser.bone(joints.legs[1].hip, joints.legs[0].hip), Vec3::UnitX());

  // Collar bones may be posed too, so their roots show the chest best, unless they are in one place.
  std::array across = {right.collar.value_or(right.shoulder), left.collar.value_or(left.shoulder)};
  const Vec3 shoulders = poser.places()[left.shoulder] - poser.places()[right.shoulder];
  if ((poser.places()[across[1]] - poser.places()[across[0]]).dot(shoulders) <
      0.02F * shoulders.squaredNorm())
    across = {right.shoulder, left.shoulder};
  const size_t first = joints.trunk[0] == joints.pelvis && joints.trunk.size() > 1 ? 1 : 0;
  for (size_t at = first; at + 1 < joints.trunk.size(); ++at) {
    const int joint = joints.trunk[at];
    const Vec3 bone = poser.bone(joint, joints.trunk[at + 1]);
    poser.swing(joint, bone, bone + mirrored(bone));
    // Each joint undoes its share of the twist that is left.
    const Vec3 chest = poser.bone(across[0], across[1]);
    const float share = std::atan2(chest.z(), chest.x()) / static_cast<float>(joints.trunk.size() - at);
    poser.turn(joint, rotation_from_vector(share * poser.bone(joint, joints.trunk[at + 1])));
  }
  if (joints.trunk.size() > 1)
    poser.swing(joints.trunk.back(), poser.bone(across[0], across[1]), Vec3::UnitX());
  square_head(poser, joints);
  square_collars(poser, joints);
  square_feet(poser, joints, feet, lower);
}

}  // namespace ardy
