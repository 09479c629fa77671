#pragma once

#include "rigs/joint_tree.h"

namespace ardy {

// A generated Rigify rig holds its deform bones together by constraints, which an export drops.
// Returns the parents, with each loose chain of deform bones hung where it belongs.
std::vector<int> rigify_parents(const JointTree& tree);

}  // namespace ardy
