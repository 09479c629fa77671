// Between the core's poses and NumPy arrays.
#pragma once

#include "animation/local_pose.h"
#include "python/arrays.h"

namespace ardy::bindings {

// Arrays for `count` poses. Rows may be written without the GIL.
class PoseArrays {
 public:
  PoseArrays(const Skeleton& skeleton, py::ssize_t count);

  void write(py::ssize_t index, const Pose& pose);
  [[nodiscard]] py::tuple all() const {
    return py::make_tuple(positions, rotations, contacts, headings, hands);
  }

  Floats positions;            // [count, J, 3], in world space
  Floats rotations;            // [count, J, 4], local
  py::array_t<bool> contacts;  // [count, 4]
  Floats headings;             // [count]
  Floats hands;                // [count, 2, 3]

 private:
  const Skeleton& skeleton_;
};

// From curls [T, 2, 3].
inline Hands hands_at(const Floats& hands, py::ssize_t frame) {
  return {row<Vec3>(hands, frame)[0], row<Vec3>(hands, frame)[1]};
}

// From root positions [T, 3], local rotations [T, J, 4] and contacts [T, 4].
std::vector<Pose> read_poses(const Figure& figure, const Floats& root, const Floats& rotations,
                             const Floats& contacts);

}  // namespace ardy::bindings
