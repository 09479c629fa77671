#include "animation/overlay.h"

namespace ardy {

void Overlay::apply(const Skeleton& skeleton, int frame, float weight, float front, Pose& pose) const {
  std::vector<Quat>& world = pose.world;
  for (int joint = skeleton.size() - 1; joint > 0; --joint)
    world[joint] = world[skeleton.parent(joint)].conjugate() * world[joint];
  const Quat facing = heading_rotation(front);
  size_t next = 0;
  for (int joint = 1; joint < skeleton.size(); ++joint) {
    world[joint] = world[skeleton.parent(joint)] * world[joint];
    if (next == joints.size() || joints[next].index != joint) continue;
    const Quat target = facing * rotations[frame * joints.size() + next];
    world[joint] = world[joint].slerp(weight * joints[next++].share, target).normalized();
  }
}

}  // namespace ardy
