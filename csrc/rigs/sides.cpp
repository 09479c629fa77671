#include "rigs/sides.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "rigs/joint_names.h"
#include "rigs/shape.h"
#include "rigs/stance.h"

namespace ardy {
namespace {

// Each of these is 1 for forward, -1 for backward, and 0 if it cannot tell.
int verdict(const std::array<float, 2>& both, float least) {
  return std::min(both[0], both[1]) > least ? 1 : std::max(both[0], both[1]) < -least ? -1 : 0;
}

// A foot without a toe may have a joint that marks its end.
int by_toes(const JointTree& tree, const Joints& joints) {
  std::array<float, 2> ahead{};
  for (const int side : {0, 1}) {
    const Joints::Leg& leg = joints.legs[side];
    int end = leg.ankle;
    for (const int joint : tree.below(leg.ankle)) {
      if (tree.distance(leg.ankle, joint) > tree.distance(leg.ankle, end) &&
          !has_word(tree.names[joint], {"heel"}))
        end = joint;
    }
    const Vec3 foot = tree.places[leg.toe.value_or(end)] - tree.places[leg.ankle];
    ahead[side] = foot.normalized().dot(facing_of(tree, joints));
  }
  return verdict(ahead, 0.3F);
}

int by_skin(std::span<const Vec3> skin, const Vec3& facing) {
  float front = 0;
  float back = 0;
  for (const Vec3& point : skin) {
    front = std::max(front, point.dot(facing));
    back = std::max(back, -point.dot(facing));
  }
  return verdict({front - back, front - back}, 0.15F * (front + back));
}

}  // namespace

void settle_sides(const JointTree& tree, const Mapping& mapping, std::span<const Vec3> skin, Joints& joints) {
  if (!is_standing(tree.places, joints)) return;
  const Vec3 facing = facing_of(tree, joints);
  int way = by_toes(tree, joints);
  const bool is_settled = std::ranges::any_of(
      mapping, [](const auto& entry) { return has_word(part_named(entry.first), {"leg", "foot", "toe"}); });
  if (is_settled && way < 0 && joints.legs[0].toe && joints.legs[1].toe)
    fail("the toes point backward, so left and right seem to be swapped; check the mapping");
  if (way == 0) way = by_skin(skin, facing);
  // Some knees bend backward, so they do not turn round a body that faces the usual way.
  if (way == 0 && facing.z() < 0.5F) way = verdict(knee_bends(tree, joints), kLeastTellingBend);
  if (way < 0 && !is_settled) std::swap(joints.legs[0], joints.legs[1]);

  const Vec3 left = tree.places[joints.legs[0].hip] - tree.places[joints.legs[1].hip];
  if ((tree.places[joints.arms[0].shoulder] - tree.places[joints.arms[1].shoulder]).dot(left) < 0)
    std::swap(joints.arms[0], joints.arms[1]);
}

}  // namespace ardy
