#include "rigs/armature.h"

#include <algorithm>

#include "rigs/rigify.h"

namespace ardy {
namespace {

// The joints of `tree` under other `parents`, from `top` down, or all of them if that is -1.
// `rows` has a value for each joint, and is put in the new order.
JointTree regrown(const JointTree& tree, const std::vector<int>& parents, int top, std::vector<int>& rows) {
  std::vector<std::vector<int>> children(tree.size() + 1);
  for (int joint = tree.size() - 1; joint >= 0; --joint) children[parents[joint] + 1].push_back(joint);
  JointTree grown;
  std::vector<int> grown_rows;
  std::vector<int> grown_joints(tree.size() + 1, -1);
  for (std::vector<int> pending = top < 0 ? children[0] : std::vector{top}; !pending.empty();) {
    const int joint = pending.back();
    pending.pop_back();
    pending.insert(pending.end(), children[joint + 1].begin(), children[joint + 1].end());
    grown_joints[joint + 1] = grown.size();
    grown.names.push_back(tree.names[joint]);
    grown.parents.push_back(grown_joints[parents[joint] + 1]);
    grown.places.push_back(tree.places[joint]);
    grown_rows.push_back(rows[joint]);
  }
  rows = std::move(grown_rows);
  return grown;
}

}  // namespace

BodyRows find_body(const JointTree& tree, const Mapping& mapping) {
  BodyRows body{tree.all(), {}, {}};
  JointTree joined = regrown(tree, rigify_parents(tree), -1, body.rows);
  joined = regrown(joined, limb_parents(joined, mapping), -1, body.rows);
  const Joints joints = match_joints(joined, mapping);
  const int hips = joints.trunk.front();
  body.parents = regrown(joined, joined.parents, hips, body.rows).parents;
  for (const int joint : joints.driven()) body.driven.push_back(joint - hips);
  return body;
}

Armature::Armature(Skeleton given, std::vector<Quat> rest, const Mapping& mapping, std::optional<Soles> soles)
    : given_(std::move(given)),
      rest_positions_(given_.size()),
      rest_world_(given_.size()),
      humanoid_(find_humanoid(checked_rest(given_, std::move(rest)), mapping, std::move(soles))) {}

Humanoid Armature::find_humanoid(const std::vector<Quat>& rest, Mapping mapping, std::optional<Soles> soles) {
  given_.forward_kinematics(given_.offset(0), rest, rest_positions_, rest_world_);
  const JointTree tree = tree_of(given_, rest);
  const BodyRows body = find_body(tree, mapping);
  rows_ = body.rows;
  std::vector<std::string> names{tree.names[rows_[0]]};
  std::vector<Vec3> offsets{tree.places[rows_[0]]};
  std::vector<Quat> rotations{rest_world_[rows_[0]]};
  for (size_t joint = 1; joint < rows_.size(); ++joint) {
    const int row = rows_[joint];
    const int above = rows_[body.parents[joint]];
    names.push_back(tree.names[row]);
    offsets.push_back(rest_world_[above].conjugate() * (tree.places[row] - tree.places[above]));
    rotations.emplace_back(rest_world_[above].conjugate() * rest_world_[row]);
  }
  std::erase_if(mapping,
                [&](const auto& entry) { return std::ranges::find(names, entry.second) == names.end(); });
  return Humanoid({names, body.parents, offsets}, rotations, mapping, std::move(soles));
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
