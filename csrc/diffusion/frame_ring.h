#pragma once

#include <span>
#include <vector>

#include "animation/route.h"
#include "animation/terrain_follower.h"

namespace ardy {

// The last few generated frames of one character, by frame number.
class FrameRing {
 public:
  FrameRing(int capacity, int joints) : poses_(capacity, Pose(joints)) {}

  [[nodiscard]] int capacity() const { return static_cast<int>(poses_.size()); }
  const Pose& operator[](Frame frame) const { return poses_[frame % std::ssize(poses_)]; }
  Pose& operator[](Frame frame) { return poses_[frame % std::ssize(poses_)]; }

  void write(Frame first, std::span<const Pose> poses) {
    for (const Pose& pose : poses) (*this)[first++] = pose;
  }

  // From `first` on, of the frames before `end`.
  [[nodiscard]] Outlook outlook(Frame first, Frame end, const Placement& placement) const {
    Outlook outlook((*this)[first]);
    outlook.placement = placement;
    for (const Pose*& pose : outlook.frames) pose = &(*this)[std::min(first++, end - 1)];
    return outlook;
  }

  // Where a window at `first`, which is at least 1, sets out from.
  [[nodiscard]] RouteStart route_start(Frame first) const {
    return RouteStart::after((*this)[std::max<Frame>(first - 2, 0)], (*this)[first - 1]);
  }

 private:
  std::vector<Pose> poses_;
};

}  // namespace ardy
