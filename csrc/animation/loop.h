// Makes frames into a loop: finds whole cycles among them, and hides the seam.
#pragma once

#include "animation/placement.h"
#include "animation/replant.h"

namespace ardy {

// The frames `first` to `first + steps`, of which the last is much like the first.
struct Cycles {
  int first = 0;
  int steps = 0;
};

// The whole cycles that last about `seconds` and join best. They start within the first 20 s. Throws if there
// are too few `frames`.
Cycles find_cycles(const Skeleton& skeleton, std::span<const Pose> frames, double fps, double seconds);

// The move, at a steady speed and rate of turn, that takes the first of some frames to the last.
struct Travel {
  explicit Travel(std::span<const Pose> frames);

  // After `share` of the frames' time.
  [[nodiscard]] Placement at(double share) const;

  Ground start;
  double turn = 0;
  Ground way = Ground::Zero();   // the arc's length and first direction
  Ground rest = Ground::Zero();  // what is left over, since a whole circle gets nowhere
};

// Makes the last of the `frames` repeat the first, further along the ground, with no kink in any joint's
// velocity. The difference is spread over the whole loop, and the `legs` keep their feet planted. A slight
// turn or drift is taken out, so that it does not add up.
void close_loop(const Skeleton& skeleton, std::span<const Leg> legs, double fps, std::span<Pose> frames);

}  // namespace ardy
