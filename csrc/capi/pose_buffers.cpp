#include "capi/pose_buffers.h"

#include <algorithm>

#include "animation/local_pose.h"

namespace ardy::capi {
namespace {

// As Rig::write, for the model's own skeleton.
void write_model(const Look& look, const Pose& pose, double size, const JointRows& out) {
  const Skeleton& skeleton = look.loaded.info().figure.skeleton;
  const size_t joints = pose.world.size();
  if (out.rotations != nullptr) skeleton.local_from_world(pose.world, {out.rotations, joints});
  if (out.world_rotations != nullptr) std::ranges::copy(pose.world, out.world_rotations);
  if (out.positions != nullptr) write_positions(skeleton, pose, {out.positions, joints}, size);
  for (int joint = 0; out.translations != nullptr && joint < skeleton.size(); ++joint) {
    const Place step = joint == 0 ? pose.root : skeleton.offset(joint).cast<double>();
    out.translations[joint] = (look.loaded.axes.units() * step).cast<float>();
  }
}

template <class Item>
void to_theirs(const Axes& axes, Item* items, int count) {
  for (int index = 0; items != nullptr && index < count; ++index) items[index] = axes.theirs(items[index]);
}

[[noreturn]] void refuse_joints(int joints, const Look& look) {
  fail("the pose buffers are for ", joints, " joints, but the ", look.rig != nullptr ? "rig" : "model",
       " has ", look.joints());
}

}  // namespace

PoseBuffers::PoseBuffers(const ardy_poses* given, std::int64_t rows)
    : buffers_(read_struct(required(given, "poses"), "ardy_poses",
                           {offsetof(ardy_poses, hands), offsetof(ardy_poses, translations)})) {
  if (buffers_.rows < rows) fail("the pose buffers have ", buffers_.rows, " rows, but need ", rows);
}

void PoseBuffers::check_room(const Look& look) const {
  if (buffers_.of_model != 0) fail("'of_model' is only for poses that you give");
  if (buffers_.joints < look.joints()) refuse_joints(buffers_.joints, look);
}

void PoseBuffers::write(std::int64_t row, const Look& look, const Pose& pose, Rig::Scratch& scratch) const {
  const ardy_poses& out = buffers_;
  const Space space = look.space();
  const JointRows joints{joints_of<Quat>(out.rotations, row), joints_of<Quat>(out.world_rotations, row),
                         joints_of<Vec3>(out.positions, row), joints_of<Vec3>(out.translations, row)};
  if (look.rig != nullptr) {
    look.rig->write(pose, space.size(), scratch, joints);
  } else {
    write_model(look, pose, space.size(), joints);
  }
  if (!space.axes().are_ours()) {
    for (Quat* each : {joints.rotations, joints.world_rotations})
      to_theirs(space.axes(), each, look.joints());
    for (Vec3* each : {joints.positions, joints.translations}) to_theirs(space.axes(), each, look.joints());
  }
  if (out.root != nullptr) std::copy_n(space.theirs(pose.root).data(), 3, out.root + 3 * row);
  if (out.contacts != nullptr) std::ranges::copy(pose.contacts, out.contacts + kContacts * row);
  if (out.heading != nullptr) out.heading[row] = space.axes().turn(pose.heading);
  if (out.hands != nullptr) std::ranges::copy(pose.hands, reinterpret_cast<Vec3*>(out.hands) + 2 * row);
}

void PoseBuffers::write(std::int64_t row, const ardy_crowd& crowd, int index) const {
  const Crowd& source = *crowd.crowd;
  const Look look = crowd.look_of(source.bodies()[index]);
  write(row, look, source.pose(index), crowd.scratch);
  if (buffers_.root_delta != nullptr)
    std::copy_n(look.space().theirs(source.root_delta(index)).data(), 3, buffers_.root_delta + 3 * row);
  if (buffers_.heading_delta != nullptr)
    buffers_.heading_delta[row] = look.loaded.axes.turn(source.at(index).heading_delta());
}

std::vector<Pose> PoseBuffers::read(const Look& look, std::int64_t count) const {
  const Look given = buffers_.of_model != 0 ? Look{look.loaded, nullptr, look.scale} : look;
  if (buffers_.joints != given.joints()) refuse_joints(buffers_.joints, given);
  const Figure& figure = look.loaded.info().figure;
  std::vector<Pose> frames;
  std::vector<Quat> rotations(given.joints());
  for (std::int64_t row = 0; row < count; ++row) {
    std::copy_n(joints_of<Quat>(required(buffers_.rotations, "rotations"), row), rotations.size(),
                rotations.begin());
    if (!std::ranges::all_of(rotations, is_unit)) fail("rotations must be unit quaternions");
    for (Quat& rotation : rotations) rotation = look.loaded.axes.ours(rotation);
    const Place root = given.space().place(required(buffers_.root, "root") + 3 * row);
    Pose& pose = frames.emplace_back(given.rig != nullptr ? given.rig->read(root, rotations)
                                                          : pose_from_local(figure, root, rotations));
    if (buffers_.contacts != nullptr)
      std::copy_n(buffers_.contacts + kContacts * row, kContacts, pose.contacts.begin());
  }
  if (look.rig == nullptr) return frames;
  // A rig covers more ground than the model, but the character must go on from where the frames end.
  const Ground end = ground_of(frames.back().root) / look.rig->retargeter().scale();
  if (given.rig != nullptr) given.rig->to_model(figure, frames);
  const Ground shift = end - ground_of(frames.back().root);
  for (Pose& frame : frames) frame.root += Place(shift.x(), 0, shift.y());
  return frames;
}

}  // namespace ardy::capi
