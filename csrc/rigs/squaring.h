#pragma once

#include "rigs/matching.h"
#include "rigs/poser.h"

namespace ardy {

// True for an upright rest pose that is a frame of some animation, with its hips or shoulders turned or
// tilted.
bool is_posed(const Poser& poser, const Joints& joints);

// Makes such a pose its own mirror image, as far as its bones tell how. Arms and legs are left to be
// straightened.
void square_up(Poser& poser, const Joints& joints);

}  // namespace ardy
