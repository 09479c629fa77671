#include "rigs/fingers.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rigs/joint_names.h"
#include "rigs/poser.h"

namespace ardy {
namespace {

// Curls, with the index between them.
constexpr int kThumb = 0;
constexpr int kOthers = 2;
constexpr std::array<float, 3> kFistDegrees = {85, 100,
                                               60};  // at each joint of a finger, from the knuckle on
// Where a thumb's bones point in a fist, in a hand's axes.
constexpr float kThumbInFist[3][3] = {{0.78F, 0.3F, 0.52F}, {0.82F, -0.3F, 0.45F}, {0.25F, -0.95F, 0}};

struct HandAxes {
  Vec3 along;
  Vec3 thumbward;
  Vec3 palm;  // out of it
};

// How a bone is turned from the stance, in world axes.
struct Turns {
  Quat straight = Quat::Identity();
  Quat fist = Quat::Identity();
};

// From `joint` on, into the largest branch at each fork.
std::vector<int> chain_from(const JointTree& tree, int joint) {
  constexpr size_t kLongest = 5;  // a bone in the palm, three joints and a tip
  std::vector<int> chain{joint};
  while (chain.size() < kLongest) {
    const std::vector<int> next = tree.children(chain.back());
    if (next.empty()) break;
    chain.push_back(*std::max_element(next.begin(), next.end(), [&](int one, int other) {
      return tree.below(one).size() < tree.below(other).size();
    }));
  }
  return chain;
}

// The direction of each. Without a tip, the last is taken to go straight on.
std::vector<Vec3> bones_of(const Finger& finger, const Poser& stance) {
  std::vector<Vec3> bones;
  for (size_t at = 1; at < finger.joints.size(); ++at)
    bones.push_back(stance.bone(finger.joints[at - 1], finger.joints[at]));
  bones.push_back(finger.tip ? stance.bone(finger.joints.back(), *finger.tip) : Vec3(bones.back()));
  return bones;
}

HandAxes axes_of(const std::vector<Finger>& fingers, const Vec3& wrist, std::span<const Vec3> places,
                 int side) {
  const bool has_thumb = fingers.front().digit == kThumb;
  const auto others = std::span(fingers).subspan(has_thumb ? 1 : 0);
  Vec3 along = Vec3::Zero();
  for (const Finger& finger : others) along += places[finger.joints[0]] - wrist;
  along.normalize();
  Vec3 across = places[others.front().joints[0]] - places[others.back().joints[0]];
  if (others.size() == 1) {
    // A thumb stands out of the palm, so it only tells whether a mitten is the usual way up.
    const Vec3 thumb = places[fingers.front().joints.back()] - wrist;
    across = (thumb - thumb.dot(along) * along).normalized();
    if (!has_thumb || across.z() > 0.5F) across = Vec3::UnitZ();
  }
  const float sign = side == 0 ? 1 : -1;
  const Vec3 palm = (sign * along.cross(across)).normalized();
  return {along, sign * palm.cross(along), palm};
}

std::vector<Turns> thumb_turns(const std::vector<Vec3>& bones, const HandAxes& axes) {
  std::vector<Turns> turns;
  Quat fist = Quat::Identity();
  for (size_t at = 0; at < bones.size(); ++at) {
    const float* goal = kThumbInFist[at + 3 - bones.size()];
    fist = swing_between(fist * bones[at],
                         goal[0] * axes.along + goal[1] * axes.thumbward + goal[2] * axes.palm) *
           fist;
    turns.push_back({.fist = fist});
  }
  return turns;
}

std::vector<Turns> finger_turns(const std::vector<Vec3>& bones, const HandAxes& axes) {
  const Vec3 hinge = bones[0].cross(axes.palm).normalized();
  const Vec3 ahead = axes.palm.cross(hinge);
  // Fingers that are modelled spread come together as they close.
  const Quat together = rotation_from_vector(0.6F * rotation_vector(swing_between(ahead, axes.along)));
  std::vector<Turns> turns;
  float closed = 0;
  for (size_t at = 0; at < bones.size(); ++at) {
    const float modelled = std::atan2(bones[at].dot(axes.palm), bones[at].dot(ahead));
    closed += kFistDegrees[at] * std::numbers::pi_v<float> / 180;
    turns.push_back({rotation_from_vector(-modelled * hinge),
                     together * rotation_from_vector((closed - modelled) * hinge)});
  }
  return turns;
}

}  // namespace

std::vector<Finger> fingers_of(const JointTree& tree, const Joints::Arm& arm) {
  if (!arm.wrist) return {};
  const std::vector<int> inside = tree.below(*arm.wrist);
  std::vector<Finger> fingers;
  for (int digit = 0; digit < 5; ++digit) {
    const auto first = std::find_if(inside.begin(), inside.end(),
                                    [&](int joint) { return digit_of(tree.names[joint]) == digit; });
    if (first == inside.end()) continue;
    std::vector<int> chain = chain_from(tree, *first);
    // A bone that is longer than its way from the wrist lies in the palm.
    if (digit != kThumb && chain.size() > 2 &&
        tree.distance(*arm.wrist, chain[0]) < tree.distance(chain[0], chain[1]))
      chain.erase(chain.begin());
    Finger finger{digit, {}, std::nullopt};
    for (size_t at = 0; at < std::min<size_t>(chain.size(), 3); ++at) {
      if (!has_word(tree.names[chain[at]], {"end", "leaf", "nub", "tip"})) finger.joints.push_back(chain[at]);
    }
    if (chain.size() > finger.joints.size()) finger.tip = chain[finger.joints.size()];
    if (finger.joints.size() > 1) fingers.push_back(finger);
  }
  return fingers;
}

std::vector<Knuckle> knuckles_of(const Humanoid& humanoid) {
  const JointTree tree = tree_of(humanoid.skeleton, humanoid.stance);
  const Poser stance(humanoid.skeleton, humanoid.stance);
  std::vector<Knuckle> knuckles;
  for (const int side : {0, 1}) {
    const Joints::Arm& arm = humanoid.joints.arms[side];
    const std::vector<Finger> fingers = fingers_of(tree, arm);
    const auto others = std::count_if(fingers.begin(), fingers.end(),
                                      [](const Finger& finger) { return finger.digit != kThumb; });
    if (!arm.wrist || others == 0) continue;
    const HandAxes axes = axes_of(fingers, stance.places()[*arm.wrist], stance.places(), side);
    for (const Finger& finger : fingers) {
      const bool is_thumb = finger.digit == kThumb;
      const int curl = others == 1 && !is_thumb ? kOthers : std::min(finger.digit, kOthers);  // a mitten
      const std::vector<Turns> turns =
          (is_thumb ? thumb_turns : finger_turns)(bones_of(finger, stance), axes);
      const Quat& hand = stance.world()[tree.parents[finger.joints[0]]];
      Turns above{hand, hand};
      for (size_t at = 0; at < turns.size(); ++at) {
        const Quat& standing = stance.world()[finger.joints[at]];
        const Turns own{turns[at].straight * standing, turns[at].fist * standing};
        knuckles.push_back({finger.joints[at], side, curl, above.straight.conjugate() * own.straight,
                            above.fist.conjugate() * own.fist});
        above = own;
      }
    }
  }
  return knuckles;
}

}  // namespace ardy
