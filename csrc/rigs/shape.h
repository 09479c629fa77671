// Finds the parts of a standing body by their proportions, where the joints' names do not tell.
#pragma once

#include "rigs/matching.h"

namespace ardy {

// Only `arms` and `legs`, without collar bones. Nothing unless two pairs of limbs are shaped like a human's.
// Left is judged by the knees, or else by a body that faces +Z.
std::optional<Joints> limbs_by_shape(const JointTree& tree);

// The joint below the elbow that is where a forearm would end.
std::optional<int> wrist_by_shape(const JointTree& tree, int shoulder, int elbow);

// The joint over the middle of the shoulders that is as high as a head would be. It needs all but `neck`.
std::optional<int> head_by_shape(const JointTree& tree, const Joints& joints);

// The way that the body faces if its sides are right, and the sines of the angles by which each knee bends
// so.
Vec3 facing_of(const JointTree& tree, const Joints& joints);
std::array<float, 2> knee_bends(const JointTree& tree, const Joints& joints);

}  // namespace ardy
