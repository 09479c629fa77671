// Edits of finished frames, on any skeleton.
#include "animation/loop.h"
#include "python/bindings.h"
#include "python/poses.h"

namespace ardy::bindings {
namespace {

// Root positions [T, 3], local rotations [T, J, 4], contacts [T, 4], headings [T] and hands [T, 2, 3].
using GivenFrames = std::tuple<Floats, Floats, Floats, Floats, Floats>;
// Hip, knee, ankle and toe.
using GivenLegs = std::vector<std::array<int, 4>>;

std::vector<Pose> poses_of(const Skeleton& skeleton, const GivenFrames& frames) {
  const auto& [root, rotations, contacts, headings, hands] = frames;
  std::vector<Pose> poses = read_poses({skeleton, {}, 0, 0}, root, rotations, contacts);
  require_shape(headings, "headings", {std::ssize(poses)});
  require_shape(hands, "hands", {std::ssize(poses), 2, 3});
  for (py::ssize_t frame = 0; frame < std::ssize(poses); ++frame) {
    poses[frame].heading = headings.data()[frame];
    poses[frame].hands = hands_at(hands, frame);
  }
  if (poses.empty()) fail("a motion needs at least one frame");
  return poses;
}

std::vector<Leg> checked_legs(const Skeleton& skeleton, const GivenLegs& given) {
  std::vector<Leg> legs;
  for (const auto& leg : given) {
    if (legs.size() == 2 || std::ranges::min(leg) < 0 || std::ranges::max(leg) >= skeleton.size())
      fail("the legs must be at most two, on the skeleton's joints");
    legs.push_back({{leg[0], leg[1], leg[2]}, leg[3]});
  }
  return legs;
}

py::tuple arrays_of(const Skeleton& skeleton, const std::vector<Pose>& poses) {
  PoseArrays arrays(skeleton, std::ssize(poses));
  for (py::ssize_t frame = 0; frame < std::ssize(poses); ++frame) arrays.write(frame, poses[frame]);
  return arrays.all();
}

}  // namespace

void bind_editing(py::module_& module) {
  module.def("find_cycles",
             [](const Skeleton& skeleton, const GivenFrames& frames, double fps, double seconds) {
               const Cycles cycles = find_cycles(skeleton, poses_of(skeleton, frames), fps, seconds);
               return std::pair(cycles.first, cycles.steps);
             });
  module.def("close_loop",
             [](const Skeleton& skeleton, const GivenLegs& legs, double fps, const GivenFrames& frames) {
               std::vector<Pose> poses = poses_of(skeleton, frames);
               close_loop(skeleton, checked_legs(skeleton, legs), fps, poses);
               return arrays_of(skeleton, poses);
             });
  module.def("replant_feet", [](const Skeleton& skeleton, const GivenLegs& legs, const GivenFrames& original,
                                const GivenFrames& edited) {
    const std::vector<Pose> before = poses_of(skeleton, original);
    std::vector<Pose> poses = poses_of(skeleton, edited);
    if (before.size() != poses.size()) fail("the edited frames must be as many as the original ones");
    replant_feet(skeleton, checked_legs(skeleton, legs), before, poses);
    return arrays_of(skeleton, poses);
  });
  // A row of x, z and turn for each frame: the turn is about the origin, and comes first.
  module.def("steady_travel", [](const Skeleton& skeleton, const GivenFrames& frames) {
    const std::vector<Pose> poses = poses_of(skeleton, frames);
    const Travel travel(poses);
    std::vector<std::array<double, 3>> rows;
    for (size_t frame = 0; frame < poses.size(); ++frame) {
      const Placement move =
          travel.at(static_cast<double>(frame) / std::max(static_cast<double>(poses.size() - 1), 1.0));
      rows.push_back({move.shift.x(), move.shift.y(), move.turn});
    }
    return rows;
  });
}

}  // namespace ardy::bindings
