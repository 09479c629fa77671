// Finds a rig's fingers, and how each of their joints is turned in an open hand and in a fist.
#pragma once

#include "rigs/retargeting.h"

namespace ardy {

struct Finger {
  int digit = 0;            // from 0 for the thumb to 4 for the little finger
  std::vector<int> joints;  // two or three, from the knuckle on
  std::optional<int> tip;
};

// The thumb's side first. A lone joint, which only marks where a hand points, is no finger.
std::vector<Finger> fingers_of(const JointTree& tree, const Joints::Arm& arm);

std::vector<Knuckle> knuckles_of(const Humanoid& humanoid);

}  // namespace ardy
