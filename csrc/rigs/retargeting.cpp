#include "rigs/retargeting.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "rigs/fingers.h"
#include "rigs/joint_names.h"
#include "rigs/poser.h"
#include "rigs/sides.h"
#include "rigs/stance.h"

namespace ardy {
namespace {

// The ankles' height on a character that has no mesh to measure.
float likely_height(const Humanoid& body, const Sole& left) {
  const std::vector<Vec3> places = tree_of(body.skeleton, body.rest).places;
  const float length = leg_length(places, body.joints);
  const float height = (places[body.joints.legs[0].ankle].y() + places[body.joints.legs[1].ankle].y()) / 2;
  const float drop = -left.toe.y();
  // Some characters are modelled about their hips, not on the floor.
  if (height > drop - 0.05F * length && height < drop + 0.25F * length) return height;
  return std::max(drop + 0.02F * length, kUsualAnkleHeight * length);
}

// Gives `sole` the skin that was measured at rest, as it lies in the stance.
void add_skin(const Humanoid& body, const Soles& measured, int side, Sole& sole) {
  const Joints::Leg& leg = body.joints.legs[side];
  const Poser rest(body.skeleton, body.rest);
  const Poser stance(body.skeleton, body.stance);
  float lowest = HUGE_VALF;
  for (const SolePoint& point : measured[side]) {
    const auto along_with = [&](int joint) -> Vec3 {
      return stance.world()[joint] * (rest.world()[joint].conjugate() * point.place);
    };
    const Vec3 place =
        (1 - point.shin_share) * along_with(leg.ankle) + point.shin_share * along_with(leg.knee);
    sole.skin.push_back({place, leg.toe ? point.toe_share : 0, point.shin_share});
    lowest = std::min(lowest, place.y());
  }
  sole.height = -lowest;
}

std::array<Sole, 2> soles_of(const Humanoid& body) {
  const Poser stance(body.skeleton, body.stance);
  std::array<Sole, 2> soles;
  for (const int side : {0, 1}) {
    const Joints::Leg& leg = body.joints.legs[side];
    soles[side].toe_joint = leg.toe.value_or(leg.ankle);
    soles[side].toe = stance.places()[soles[side].toe_joint] - stance.places()[leg.ankle];
  }
  soles[0].height = soles[1].height = likely_height(body, soles[0]);
  for (int side = 0; body.soles && side < 2; ++side) {
    if (!(*body.soles)[side].empty()) add_skin(body, *body.soles, side, soles[side]);
  }
  return soles;
}

// How far up each joint of a `column` is, from 0 at the first to 1 at the last.
std::vector<double> shares_of(const Humanoid& body, const std::vector<int>& column) {
  const Poser stance(body.skeleton, body.stance);
  std::vector<double> shares;
  double rise = 0;
  for (const int joint : column) {
    rise = std::max<double>(rise, stance.places()[joint].y() - stance.places()[column[0]].y());
    shares.push_back(rise);
  }
  for (double& share : shares) share /= std::max(rise, 1e-9);
  return shares;
}

// For each bone of our column, the bone of theirs that is level with its middle.
std::vector<int> level_with(const std::vector<double>& theirs, const std::vector<double>& ours) {
  std::vector<int> bones;
  for (size_t at = 1; at < ours.size(); ++at) {
    const auto above = std::upper_bound(theirs.begin() + 1, theirs.end() - 1, (ours[at - 1] + ours[at]) / 2);
    bones.push_back(static_cast<int>(above - theirs.begin()) - 1);
  }
  return bones;
}

std::vector<double> trunk_shares(const Humanoid& body) {
  std::vector<int> column = body.joints.trunk;
  column.push_back(body.joints.arms[0].shoulder);
  return shares_of(body, column);
}

std::vector<Twist> twists_of(const Humanoid& body) {
  const JointTree tree = tree_of(body.skeleton, body.stance);
  std::vector<Twist> twists;
  for (const Joints::Arm& arm : body.joints.arms) {
    const auto along = [&](int joint) { return tree.places[joint].x() - tree.places[arm.elbow].x(); };
    const int wrist = arm.wrist.value_or(arm.elbow);
    if (along(wrist) == 0) continue;
    for (const int joint : tree.children(arm.elbow)) {
      if (joint != wrist && (has_word(tree.names[joint], {"twist", "roll"}) || tree.hangs_from(wrist, joint)))
        twists.push_back({joint, wrist, std::clamp(along(joint) / along(wrist), 0.0F, 1.0F)});
    }
  }
  return twists;
}

std::vector<Copy> copies_of(const Humanoid& body) {
  const Poser rest(body.skeleton, body.rest);
  std::vector<Copy> copies;
  copies.reserve(body.joints.copies.size());
  for (const auto& [joint, original] : body.joints.copies)
    copies.push_back({joint, original, rest.world()[original].conjugate() * rest.world()[joint]});
  return copies;
}

}  // namespace

std::vector<Quat> checked_rest(const Skeleton& skeleton, std::vector<Quat> rest) {
  if (rest.empty()) rest.assign(skeleton.size(), Quat::Identity());
  if (std::ssize(rest) != skeleton.size()) fail("the rest pose needs one rotation for each joint");
  for (Quat& rotation : rest) {
    if (!(std::abs(rotation.norm() - 1) < 0.011F)) fail("the rest pose's rotations must be unit quaternions");
    rotation.normalize();
  }
  return rest;
}

Joints joints_of(const Skeleton& skeleton, std::span<const Quat> rest, const Mapping& mapping,
                 const std::optional<Soles>& soles) {
  const JointTree tree = tree_of(skeleton, rest);
  Joints joints = match_joints(tree, mapping);
  const float length = leg_length(tree.places, joints);
  if (!(length > 1e-6F && length < 1e9F)) fail("the legs have no usable length");
  std::vector<Vec3> skin;
  for (int side = 0; soles && side < 2; ++side) {
    for (const SolePoint& point : (*soles)[side]) {
      if (!(point.place.norm() < 4 * length && point.toe_share >= 0 && point.shin_share >= 0 &&
            point.toe_share + point.shin_share < 1.001F))
        fail("a point of a sole must be near its ankle, and its shares must be from 0 to 1");
      skin.push_back(point.place);
    }
  }
  settle_sides(tree, mapping, skin, joints);
  return joints;
}

Humanoid::Humanoid(Skeleton its_skeleton, std::vector<Quat> its_rest, const Mapping& mapping,
                   std::optional<Soles> its_soles)
    : skeleton(std::move(its_skeleton)),
      rest(checked_rest(skeleton, std::move(its_rest))),
      soles(std::move(its_soles)),
      joints(joints_of(skeleton, rest, mapping, soles)),
      stance(t_pose(skeleton, rest, joints)) {}

std::vector<int> drivers_of(const Humanoid& source, const Humanoid& target) {
  const Joints& theirs = source.joints;
  const Joints& ours = target.joints;
  std::vector<int> drivers(target.skeleton.size(), -1);
  drivers[0] = drivers[ours.trunk[0]] = drivers[ours.pelvis] = theirs.pelvis;
  const std::vector<int> spine = level_with(trunk_shares(source), trunk_shares(target));
  const int chest = static_cast<int>(theirs.trunk.size()) - 1;
  // The lowest bone is the pelvis, so a spine takes after the one above wherever there is one.
  for (size_t at = 1; at < ours.trunk.size(); ++at)
    drivers[ours.trunk[at]] = theirs.trunk[std::min(std::max(spine[at], 1), chest)];
  if (ours.trunk.size() > 1) drivers[ours.trunk.back()] = theirs.trunk.back();
  if (ours.neck.size() > 1 && theirs.neck.size() > 1) {
    const std::vector<int> neck = level_with(shares_of(source, theirs.neck), shares_of(target, ours.neck));
    for (size_t at = 0; at < neck.size(); ++at) drivers[ours.neck[at]] = theirs.neck[neck[at]];
  }
  if (!ours.neck.empty() && !theirs.neck.empty()) drivers[ours.neck.back()] = theirs.neck.back();
  for (const int side : {0, 1}) {
    const auto joints = ours.limbs(side);
    for (size_t at = 0; at < joints.size(); ++at) {
      const std::optional<int> joint = joints[at];
      if (joint) drivers[*joint] = theirs.limbs(side)[at].value_or(-1);
    }
    // Toes that the source lacks are driven all the same, so that they can bend against the floor.
    const std::optional<int> toe = ours.legs[side].toe;
    if (toe && target.soles && drivers[*toe] < 0) drivers[*toe] = theirs.legs[side].ankle;
  }
  return drivers;
}

Retargeter make_retargeter(const Humanoid& source, const Humanoid& target, bool fingers) {
  return {source.skeleton,
          target.skeleton,
          {.source_joints = drivers_of(source, target),
           .source_stance = source.stance,
           .target_stance = target.stance,
           .ankles = {target.joints.legs[0].ankle, target.joints.legs[1].ankle},
           .twists = twists_of(target),
           .copies = copies_of(target),
           .knuckles = fingers ? knuckles_of(target) : std::vector<Knuckle>(),
           .soles = std::array{soles_of(source), soles_of(target)}}};
}

}  // namespace ardy
