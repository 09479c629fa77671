#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "animation/skeleton.h"

namespace ardy {

// Joints as a file has them, before any is known to be a part of a body. There may be several trees.
struct JointTree {
  // From the top of its tree to `joint`.
  [[nodiscard]] std::vector<int> path(int joint) const;
  // From the top of the tree to the lowest joint that carries all of `joints`.
  [[nodiscard]] std::vector<int> shared(std::initializer_list<int> joints) const;
  // All that hangs from `joint`, in order.
  [[nodiscard]] std::vector<int> below(int joint) const;
  [[nodiscard]] std::vector<int> children(int joint) const;
  [[nodiscard]] std::vector<int> all() const;
  [[nodiscard]] bool hangs_from(int joint, int above) const;
  [[nodiscard]] float distance(int from, int to) const { return (places[to] - places[from]).norm(); }
  // Their names, for a message.
  [[nodiscard]] std::string listed(const std::vector<int>& joints) const;
  [[nodiscard]] int size() const { return static_cast<int>(names.size()); }

  std::vector<std::string> names;
  std::vector<int> parents;  // they come before their children, and are -1 at the top
  std::vector<Vec3> places;  // in the world
};

// In the pose that has these `local` rotations.
JointTree tree_of(const Skeleton& skeleton, std::span<const Quat> local);

}  // namespace ardy
