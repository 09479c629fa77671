#include "rigs/joint_tree.h"

#include <algorithm>
#include <numeric>

#include "rigs/joint_names.h"

namespace ardy {

std::vector<int> JointTree::path(int joint) const {
  std::vector<int> joints;
  for (; joint >= 0; joint = parents[joint]) joints.push_back(joint);
  std::reverse(joints.begin(), joints.end());
  return joints;
}

std::vector<int> JointTree::shared(std::initializer_list<int> joints) const {
  int top = *joints.begin();
  for (const int joint : joints) {
    while (top >= 0 && joint != top && !hangs_from(joint, top)) top = parents[top];
  }
  return path(top);
}

std::vector<int> JointTree::below(int joint) const {
  std::vector<int> joints;
  for (int other = joint + 1; other < size(); ++other) {
    if (parents[other] == joint || std::binary_search(joints.begin(), joints.end(), parents[other]))
      joints.push_back(other);
  }
  return joints;
}

std::vector<int> JointTree::children(int joint) const {
  std::vector<int> joints;
  for (int other = joint + 1; other < size(); ++other) {
    if (parents[other] == joint) joints.push_back(other);
  }
  return joints;
}

std::vector<int> JointTree::all() const {
  std::vector<int> joints(size());
  std::iota(joints.begin(), joints.end(), 0);
  return joints;
}

bool JointTree::hangs_from(int joint, int above) const {
  do joint = parents[joint];
  while (joint > above);
  return joint == above;
}

std::string JointTree::listed(const std::vector<int>& joints) const {
  constexpr size_t kMostListed = 40;
  std::string text;
  for (size_t at = 0; at < std::min(joints.size(), kMostListed); ++at)
    text += (at == 0 ? "" : ", ") + in_quotes(names[joints[at]]);
  if (joints.size() > kMostListed) text += " and " + std::to_string(joints.size() - kMostListed) + " more";
  return text;
}

JointTree tree_of(const Skeleton& skeleton, std::span<const Quat> local) {
  JointTree tree{skeleton.names(), {}, std::vector<Vec3>(skeleton.size())};
  for (int joint = 0; joint < skeleton.size(); ++joint) tree.parents.push_back(skeleton.parent(joint));
  std::vector<Quat> world(skeleton.size());
  skeleton.forward_kinematics(skeleton.offset(0), local, tree.places, world);
  return tree;
}

}  // namespace ardy
