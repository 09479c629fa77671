#pragma once

#include "rigs/matching.h"

namespace ardy {

// Makes left the body's own left, where it stands at rest: some rigs are named as their maker saw them.
// `skin` has points on the feet, from the ankles, or is empty.
// A `mapping` that names a leg's joint settles the sides, so this throws if the toes then point backward.
void settle_sides(const JointTree& tree, const Mapping& mapping, std::span<const Vec3> skin, Joints& joints);

}  // namespace ardy
