#pragma once

#include "live/crowd.h"
#include "python/arrays.h"

namespace ardy::bindings {

// What `advance` returns. Python can reshape or freeze the arrays, so nothing is assumed about them.
// `skeleton` is a tuple, with one for each member, if they differ.
struct PoseFields {
  py::object skeleton, positions, rotations, contacts, heading, root_delta, heading_delta;
  py::object events;  // a list; or for a crowd, a dict of those that are not empty, by row
};
struct LivePose : PoseFields {};  // of a crowd of one
struct Poses : PoseFields {};     // each array has a row for each member

// Each fills the arrays that `out` has, and replaces those that do not fit. `skeletons` are the model's, and
// then those of the crowd's rigs. Needs the GIL.
void copy_poses(const Crowd& crowd, std::span<const py::object> skeletons, LivePose& out);
void copy_poses(const Crowd& crowd, std::span<const py::object> skeletons, Poses& out);

}  // namespace ardy::bindings
