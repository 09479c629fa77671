// Finds a humanoid among a skeleton's joints: limbs by name or else by shape, and the trunk between them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rigs/joint_tree.h"

namespace ardy {

// Parts of the body, such as "LeftArm" in any letter case, each with the name of its joint.
using Mapping = std::vector<std::pair<std::string, std::string>>;

// Joint indices. Pairs are left, right.
struct Joints {
  struct Arm {
    std::optional<int> collar;
    int shoulder = 0;
    int elbow = 0;
    std::optional<int> wrist;

    bool operator==(const Arm&) const = default;
  };
  struct Leg {
    int hip = 0;
    int knee = 0;
    int ankle = 0;
    std::optional<int> toe;

    bool operator==(const Leg&) const = default;
  };

  // One side's arm and then its leg, each from the top down.
  [[nodiscard]] std::array<std::optional<int>, 8> limbs(int side) const {
    const Arm& arm = arms[side];
    const Leg& leg = legs[side];
    return {arm.collar, arm.shoulder, arm.elbow, arm.wrist, leg.hip, leg.knee, leg.ankle, leg.toe};
  }
  [[nodiscard]] std::vector<int> driven() const;
  bool operator==(const Joints&) const = default;

  int pelvis = 0;          // carries both legs
  std::vector<int> trunk;  // from the lowest joint that carries all four limbs, to the chest
  std::vector<int> neck;   // from above the chest to the head, if there is one
  std::array<Arm, 2> arms;
  std::array<Leg, 2> legs;
  // Joints outside the legs that turn as one of them does, each with that one.
  std::vector<std::pair<int, int>> copies;
};

// The usual spelling of a mapping's key. Throws if it is no part of the body.
std::string part_named(std::string_view key);

// The parents, with each hand or foot that hangs from elsewhere, as an IK target does, hung from its limb.
std::vector<int> limb_parents(const JointTree& tree, const Mapping& mapping);

// The `mapping` overrules the names. Throws, naming the unmatched joints, unless there is a humanoid.
Joints match_joints(const JointTree& tree, const Mapping& mapping);

}  // namespace ardy
