// A clip of the upper body, played over whatever the legs do.
#pragma once

#include <vector>

#include "animation/pose.h"

namespace ardy {

struct Overlay {
  struct Joint {
    int index = 0;
    float share = 1;  // it rises along the spine
  };

  std::vector<Joint> joints;    // by rising index
  std::vector<Quat> rotations;  // [frames, joints] in world axes, for a character that faces heading 0
  int strike = -1;              // the frame, if there is one

  [[nodiscard]] int frames() const {
    return joints.empty() ? 0 : static_cast<int>(rotations.size() / joints.size());
  }

  // Blends in world axes, so a punch goes towards `front` however the pelvis leans and swings. Joints that
  // the layer leaves out go with their parents.
  void apply(const Skeleton& skeleton, int frame, float weight, float front, Pose& pose) const;
};

}  // namespace ardy
