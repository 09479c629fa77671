// Mends the feet of finished frames that have been edited.
#pragma once

#include "animation/pose.h"
#include "animation/two_bone_ik.h"

namespace ardy {

struct Leg {
  Limb bones;
  int toe;  // or the ankle, if there is none
};

// Left and right, or none if the figure's legs cannot be bent.
std::vector<Leg> legs_of(const Figure& figure);

// Bends the `legs` of the `edited` frames so that a planted foot moves only as it does in the `original`
// ones, and makes up the difference while it is lifted. The first and last frames stay as they are.
void replant_feet(const Skeleton& skeleton, std::span<const Leg> legs, std::span<const Pose> original,
                  std::span<Pose> edited);

}  // namespace ardy
