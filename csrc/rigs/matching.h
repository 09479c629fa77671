// Finds a humanoid among a skeleton's joints: limbs by name or else by shape, and the trunk between them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

  [[nodiscard]] std::vector<int> driven() const;
  bool operator==(const Joints&) const = default;

  int pelvis = 0;          // carries both legs
  std::vector<int> trunk;  // from the lowest joint that carries all four limbs, to the chest
  std::vector<int> neck;   // from above the chest to the head, if there is one
  std::array<Arm, 2> arms;
  std::array<Leg, 2> legs;
};

}  // namespace ardy
