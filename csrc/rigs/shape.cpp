#include "rigs/shape.h"

#include <algorithm>
#include <cmath>

#include "rigs/joint_names.h"
#include "rigs/stance.h"

namespace ardy {
namespace {

// A usual body, in torsos: the way from the hip sockets to the shoulders.
constexpr float kUpperArm = 0.53F;
constexpr float kForearm = 0.48F;
constexpr float kShoulderWidth = 0.66F;
constexpr float kHeadHeight = 0.3F;  // above the shoulders
// What an arm's lengths may be off by, as a sum of logarithms of ratios.
constexpr float kWorstArm = 2;
// Of a leg's height. An ankle is the first joint that is lower.
constexpr float kHighestAnkle = 0.22F;
constexpr size_t kMostPairs = 16;
constexpr size_t kLongestChain = 24;

float misfit(float length, float usual) { return std::abs(std::log(length / usual)); }

// Two chains from one fork, whose bones are as long as each other's.
struct Pair {
  [[nodiscard]] Vec3 middle(const JointTree& tree, size_t at) const {
    return (tree.places[chains[0][at]] + tree.places[chains[1][at]]) / 2;
  }
  [[nodiscard]] size_t size() const { return chains[0].size(); }

  std::array<std::vector<int>, 2> chains;
  float length = 0;
};

class PairSearch {
 public:
  explicit PairSearch(const JointTree& tree) : tree_(tree), children_(tree.size()) {
    for (int joint = 0; joint < tree.size(); ++joint) {
      if (tree.parents[joint] >= 0) children_[tree.parents[joint]].push_back(joint);
    }
  }

  // Of two bones or more, and the longest first.
  [[nodiscard]] std::vector<Pair> pairs() const {
    std::vector<Pair> found;
    for (std::vector<int> branches : children_) {
      std::erase_if(branches, [&](int joint) { return children_[joint].empty(); });
      for (size_t one = 0; one < branches.size(); ++one) {
        for (size_t other = 0; other < one; ++other) {
          Pair pair = longest(branches[other], branches[one], 1, 0);
          if (pair.size() < 2) continue;
          const auto shorter = std::find_if(found.begin(), found.end(),
                                            [&](const Pair& each) { return each.length < pair.length; });
          found.insert(shorter, std::move(pair));
          if (found.size() > kMostPairs) found.pop_back();
        }
      }
    }
    return found;
  }

 private:
  // `above` is the length of the chains so far.
  [[nodiscard]] Pair longest(int one, int other, size_t depth, float above) const {
    const float ours = tree_.distance(tree_.parents[one], one);
    const float theirs = tree_.distance(tree_.parents[other], other);
    // Sockets are often modelled less evenly than bones.
    const float slack = (depth == 1 ? 0.25F : 0.15F) * std::max(ours, theirs) + 0.02F * above;
    if (std::abs(ours - theirs) > slack || depth > kLongestChain) return {};
    Pair best;
    for (const int our_next : children_[one]) {
      for (const int their_next : children_[other]) {
        Pair next = longest(our_next, their_next, depth + 1, above + ours);
        if (next.length > best.length) best = std::move(next);
      }
    }
    best.chains[0].insert(best.chains[0].begin(), one);
    best.chains[1].insert(best.chains[1].begin(), other);
    best.length += ours;
    return best;
  }

  const JointTree& tree_;
  std::vector<std::vector<int>> children_;
};

std::optional<std::array<Joints::Leg, 2>> as_legs(const JointTree& tree, const Pair& pair, const Vec3& up) {
  const auto height = [&](size_t at) { return pair.middle(tree, at).dot(up); };
  const auto bone = [&](size_t at) -> Vec3 {
    return (tree.places[pair.chains[0][at + 1]] - tree.places[pair.chains[0][at]]).normalized();
  };
  const size_t last = pair.size() - 1;
  size_t hip = 0;
  while (hip < last && bone(hip).dot(up) > -0.85F) ++hip;
  float lowest = height(hip);
  for (size_t at = hip; at <= last; ++at) lowest = std::min(lowest, height(at));
  size_t ankle = hip;
  while (ankle < last && height(ankle) - lowest > kHighestAnkle * (height(hip) - lowest)) ++ankle;
  if (ankle < hip + 2) return std::nullopt;
  // Of joints in one place, the last is the one that bends: the others end a bone's twist joints.
  const auto last_there = [&](size_t at) {
    while (at < last && bone(at).isZero()) ++at;
    return at;
  };
  const float half = (height(hip) + height(ankle)) / 2;
  size_t knee = hip + 1;
  for (size_t at = knee; at < ankle; ++at) {
    if (std::abs(height(at) - half) < std::abs(height(knee) - half)) knee = at;
  }
  knee = last_there(knee);
  ankle = last_there(ankle);
  if (knee >= ankle) return std::nullopt;
  std::array<Joints::Leg, 2> legs;
  for (const int side : {0, 1}) {
    const std::vector<int>& chain = pair.chains[side];
    legs[side] = {chain[hip], chain[knee], chain[ankle], std::nullopt};
    if (ankle < last) legs[side].toe = chain[ankle + 1];
  }
  return legs;
}

// How far the joints between two of a chain's lie off the bone, in its lengths. Twist joints lie on it.
float crookedness(const JointTree& tree, const std::vector<int>& chain, size_t start, size_t end) {
  const Vec3 bone = tree.places[chain[end]] - tree.places[chain[start]];
  float most = 0;
  for (size_t at = start + 1; at < end; ++at)
    most = std::max(
        most, (tree.places[chain[at]] - tree.places[chain[start]]).cross(bone).norm() / bone.squaredNorm());
  return most;
}

// Returns how badly the best joints fit.
float as_arms(const JointTree& tree, const Pair& pair, const Vec3& hips, std::array<Joints::Arm, 2>& arms) {
  constexpr float kHandless = 0.4F;
  constexpr float kFingerless = 0.3F;
  constexpr float kCrooked = 5;
  const std::vector<int>& chain = pair.chains[0];
  std::vector<float> without_fingers;
  without_fingers.reserve(chain.size());
  for (const int joint : chain) without_fingers.push_back(tree.children(joint).size() < 3 ? kFingerless : 0);
  float least = kWorstArm;
  for (size_t shoulder = 0; shoulder < chain.size(); ++shoulder) {
    const float torso = (pair.middle(tree, shoulder) - hips).norm();
    const float width = tree.distance(chain[shoulder], pair.chains[1][shoulder]);
    for (size_t elbow = shoulder + 1; elbow < chain.size(); ++elbow) {
      const float upper = tree.distance(chain[shoulder], chain[elbow]);
      const float above = misfit(width, kShoulderWidth * torso) / 2 + misfit(upper, kUpperArm * torso) +
                          kCrooked * crookedness(tree, chain, shoulder, elbow);
      // A chain's last joint may be an elbow.
      for (size_t wrist = std::min(elbow + 1, chain.size() - 1); wrist < chain.size(); ++wrist) {
        const float lower = tree.distance(chain[elbow], chain[wrist]);
        const float cost = above + without_fingers[wrist] +
                           kCrooked * crookedness(tree, chain, elbow, wrist) +
                           (wrist == elbow ? kHandless : misfit(lower, upper * kForearm / kUpperArm));
        if (!(cost <= least)) continue;
        least = cost;
        for (const int side : {0, 1}) {
          const std::vector<int>& own = pair.chains[side];
          arms[side] = {std::nullopt, own[shoulder], own[elbow], std::nullopt};
          if (wrist != elbow) arms[side].wrist = own[wrist];
        }
      }
    }
  }
  return least;
}

Vec3 between(const JointTree& tree, int one, int other) {
  return (tree.places[one] + tree.places[other]) / 2;
}

// The hip sockets and the shoulders are side by side, and the one pair is straight over the other.
bool is_upright(const JointTree& tree, const Joints& joints, const Vec3& up) {
  const auto& [legs, arms] = std::tie(joints.legs, joints.arms);
  const Vec3 torso =
      between(tree, arms[0].shoulder, arms[1].shoulder) - between(tree, legs[0].hip, legs[1].hip);
  const Vec3 hips = (tree.places[legs[0].hip] - tree.places[legs[1].hip]).normalized();
  const Vec3 shoulders = (tree.places[arms[0].shoulder] - tree.places[arms[1].shoulder]).normalized();
  const float legs_length = leg_length(tree.places, joints);
  return torso.normalized().dot(up) > 0.85F && std::abs(hips.dot(shoulders)) > 0.7F &&
         std::abs(hips.dot(up)) < 0.4F && torso.norm() > 0.25F * legs_length &&
         torso.norm() < 3 * legs_length;
}

}  // namespace

Vec3 facing_of(const JointTree& tree, const Joints& joints) {
  const Vec3 left = tree.places[joints.legs[0].hip] - tree.places[joints.legs[1].hip];
  return left.cross(body_axis(tree.places, joints)).normalized();
}

std::array<float, 2> knee_bends(const JointTree& tree, const Joints& joints) {
  std::array<float, 2> bends{};
  for (const int side : {0, 1}) {
    const Joints::Leg& leg = joints.legs[side];
    const Vec3 thigh = (tree.places[leg.knee] - tree.places[leg.hip]).normalized();
    const Vec3 shin = (tree.places[leg.ankle] - tree.places[leg.knee]).normalized();
    bends[side] = (thigh - shin).dot(facing_of(tree, joints));
  }
  return bends;
}

std::optional<Joints> limbs_by_shape(const JointTree& tree) {
  // A robot's hinges are no ball joints.
  if (std::ranges::any_of(tree.names,
                          [](const std::string& name) { return has_word(name, {"pitch", "yaw"}); }))
    return std::nullopt;
  const std::vector<Pair> pairs = PairSearch(tree).pairs();
  for (const Pair& lower : pairs) {
    const Vec3 up = (lower.middle(tree, 0) - lower.middle(tree, lower.size() - 1)).normalized();
    const auto legs = as_legs(tree, lower, up);
    if (!legs) continue;
    std::optional<Joints> best;
    float least = kWorstArm;
    for (const Pair& upper : pairs) {
      const std::vector<int> fork = tree.shared({lower.chains[0][0], lower.chains[1][0], upper.chains[0][0]});
      if (fork.empty() || tree.hangs_from(upper.chains[0][0], lower.chains[0][0]) ||
          tree.hangs_from(upper.chains[0][0], lower.chains[1][0]))
        continue;
      Joints body;
      body.legs = *legs;
      const float cost = as_arms(tree, upper, between(tree, body.legs[0].hip, body.legs[1].hip), body.arms);
      if (cost >= least || !is_upright(tree, body, up)) continue;
      least = cost;
      best = body;
    }
    if (!best) continue;
    const std::array bends = knee_bends(tree, *best);
    const Vec3 facing = facing_of(tree, *best);
    const bool knees_tell = std::abs(bends[0] + bends[1]) > 2 * kLeastTellingBend;
    // With Z up, a body faces -Y.
    if ((knees_tell ? bends[0] + bends[1] : facing.z() - facing.y()) < 0)
      std::swap(best->legs[0], best->legs[1]);
    return best;
  }
  return std::nullopt;
}

std::optional<int> wrist_by_shape(const JointTree& tree, int shoulder, int elbow) {
  const Vec3 upper = tree.places[elbow] - tree.places[shoulder];
  std::optional<int> wrist;
  float least = 0.4F;
  for (const int joint : tree.below(elbow)) {
    const Vec3 lower = tree.places[joint] - tree.places[elbow];
    const float cost = misfit(lower.norm(), upper.norm() * kForearm / kUpperArm);
    if (!(cost < least) || lower.normalized().dot(upper.normalized()) < 0.5F || digit_of(tree.names[joint]) ||
        has_word(tree.names[joint], {"twist", "roll"}))
      continue;
    least = cost;
    wrist = joint;
  }
  return wrist;
}

std::optional<int> head_by_shape(const JointTree& tree, const Joints& joints) {
  const auto& [left, right] = joints.arms;
  const Vec3 shoulders = between(tree, left.shoulder, right.shoulder);
  const Vec3 torso = shoulders - between(tree, joints.legs[0].hip, joints.legs[1].hip);
  std::optional<int> head;
  float least = 2 * kHeadHeight;
  for (const int joint : tree.below(joints.trunk.back())) {
    const Vec3 way = tree.places[joint] - shoulders;
    const float height = way.dot(torso) / torso.squaredNorm();
    const float aside = (way - height * torso).norm() / torso.norm();
    const float cost = std::abs(height - kHeadHeight) + aside;
    const auto is_in = [&](const Joints::Arm& arm) {
      const int top = arm.collar.value_or(arm.shoulder);
      return joint == top || tree.hangs_from(joint, top);
    };
    if (!(height > 0.02F && aside < 0.2F && cost < least) || is_in(left) || is_in(right)) continue;
    least = cost;
    head = joint;
    // Where eyes, a jaw and hair branch off, nothing further on is the head.
    if (tree.children(joint).size() > 2 && !tree.hangs_from(left.shoulder, joint) && height > kHeadHeight / 2)
      break;
  }
  return head;
}

}  // namespace ardy
