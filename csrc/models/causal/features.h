// Between poses and goals in the world, and what a `causal` window's upload and download hold.
#pragma once

#include <span>

#include "animation/constraints.h"
#include "models/causal/kernels/root.h"

namespace ardy {

// Where a character stands after some token. A window is generated in this frame.
struct Origin {
  Ground position = Ground::Zero();
  double heading = 0;
};

// Chooses the frames that the window at `first` is shown, and writes their goals to `slots` and `joints`.
// `origin_frame` is the frame that times count from, and `scratch` is overwritten. True if any slot is
// active.
bool write_slots(const CausalSizes& sizes, const ConstraintSet* constraints, Frame first, Frame origin_frame,
                 FrameGoal& scratch, SlotGoal* slots, SlotJoint* joints);

// The encoder's root and body features of `pose`, which follows `before`.
void write_frame(const CausalSizes& sizes, const Pose& before, const Pose& pose, float* root, float* body);

// The pose that a decoded frame stands for.
void read_frame(const Origin& origin, const WindowRoot& root, const float* body, Pose& pose);
// Its rotations and contacts, given its heading.
void read_body(const float* body, Pose& pose);

}  // namespace ardy
