#include "rigs/armature.h"

#include <algorithm>

namespace ardy {

Armature::Armature(Skeleton given, std::vector<Quat> rest, const Mapping& mapping, std::optional<Soles> soles)
    : given_(std::move(given)),
      rest_positions_(given_.size()),
      rest_world_(given_.size()),
      humanoid_(find_humanoid(checked_rest(given_, std::move(rest)), mapping, std::move(soles))) {}

Humanoid Armature::find_humanoid(const std::vector<Quat>& rest, Mapping mapping, std::optional<Soles> soles) {
  given_.forward_kinematics(given_.offset(0), rest, rest_positions_, rest_world_);
  const JointTree tree = tree_of(given_, rest);
  const int hips = match_joints(tree, mapping).trunk.front();
  rows_ = tree.below(hips);
  rows_.insert(rows_.begin(), hips);
  std::vector<std::string> names;
  std::vector<int> parents;
  std::vector<Vec3> offsets;
  std::vector<Quat> rotations;
  for (const int row : rows_) {
    const int above = tree.parents[row];
    const bool is_top = row == hips;
    const Quat undo = is_top ? Quat::Identity() : rest_world_[above].conjugate();
    names.push_back(tree.names[row]);
    parents.push_back(is_top ? -1 : static_cast<int>(std::ranges::find(rows_, above) - rows_.begin()));
    offsets.push_back(is_top ? tree.places[row] : undo * (tree.places[row] - tree.places[above]));
    rotations.push_back(undo * rest_world_[row]);
  }
  std::erase_if(mapping,
                [&](const auto& entry) { return std::ranges::find(names, entry.second) == names.end(); });
  return Humanoid({names, parents, offsets}, rotations, mapping, std::move(soles));
}

void Armature::pose(const Vec3& hips, std::span<const Quat> world, std::span<Vec3> given_positions,
                    std::span<Quat> given_world) const {
  std::ranges::copy(rest_positions_, given_positions.begin());
  std::ranges::copy(rest_world_, given_world.begin());
  const Skeleton& skeleton = humanoid_.skeleton;
  given_positions[rows_[0]] = hips;
  given_world[rows_[0]] = world[0];
  for (int joint = 1; joint < skeleton.size(); ++joint) {
    const int above = skeleton.parent(joint);
    given_positions[rows_[joint]] = given_positions[rows_[above]] + world[above] * skeleton.offset(joint);
    given_world[rows_[joint]] = world[joint];
  }
}

}  // namespace ardy
