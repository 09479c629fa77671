#include "models/causal/features.h"

#include <array>
#include <cmath>

namespace ardy {
namespace {

// Each future token shows one frame of its span, counted from the window's end.
constexpr std::array<Frame, kFutureTokens + 1> kFutureSpans{0, 6, 20, 200};

void write_columns(const Quat& rotation, float* columns) {
  Eigen::Map<Eigen::Matrix<float, 3, 2>>{columns} = rotation.toRotationMatrix().leftCols<2>();
}

// The span's first frame that constrains a joint, since those take longest to prepare for; else its first at
// all.
std::optional<Frame> future_frame(const ConstraintSet& constraints, Frame window_end, int token) {
  const Frame from = window_end + kFutureSpans.at(token);
  const Frame to = window_end + kFutureSpans.at(token + 1);
  const auto posed = constraints.next_frame(from, to, true);
  return posed ? posed : constraints.next_frame(from, to);
}

SlotGoal write_slot(const FrameGoal& goal, float seconds, SlotJoint* joints) {
  Ground sum = Ground::Zero();
  int placed = 0;
  bool has_joints = false;
  for (const JointGoal& joint : goal.joints) {
    has_joints = has_joints || joint.position || joint.rotation;
    if (!joint.position) continue;
    sum += ground_of(goal.world_position(joint.joint));
    ++placed;
  }
  const Ground anchor = goal.ground.value_or(sum / std::max(placed, 1));
  for (int index = 0; has_joints && index < std::ssize(goal.joints); ++index) {
    const JointGoal& joint = goal.joints[index];
    joints[index] = {
        {}, {}, static_cast<int>(joint.position.has_value()), static_cast<int>(joint.rotation.has_value())};
    Eigen::Map<Vec3>{joints[index].position} =
        (goal.world_position(index) - Place(anchor.x(), 0, anchor.y())).cast<float>();
    if (joint.rotation) write_columns(*joint.rotation, joints[index].columns);
  }
  return {.anchor_x = anchor.x(),
          .anchor_z = anchor.y(),
          .heading = wrapped(goal.heading.value_or(0)),
          .seconds = seconds,
          .active = 1,
          .has_ground = static_cast<int>(goal.ground.has_value()),
          .has_heading = static_cast<int>(goal.heading.has_value()),
          .has_joints = static_cast<int>(has_joints),
          .has_anchor = static_cast<int>(goal.ground || placed > 0)};
}

}  // namespace

bool write_slots(const CausalSizes& sizes, const ConstraintSet* constraints, Frame first, Frame origin_frame,
                 FrameGoal& scratch, SlotGoal* slots, SlotJoint* joints) {
  bool any = false;
  for (int slot = 0; slot < sizes.slots(); ++slot) {
    slots[slot] = {};
    if (constraints == nullptr) continue;
    const int future = slot - sizes.window_frames();
    const auto frame = future < 0 ? constraints->next_frame(first + slot, first + slot + 1)
                                  : future_frame(*constraints, first + sizes.window_frames(), future);
    if (!frame || !constraints->goal_at(*frame, scratch)) continue;
    const float seconds = static_cast<float>(*frame - origin_frame) / static_cast<float>(sizes.fps);
    slots[slot] = write_slot(scratch, seconds, joints + static_cast<std::ptrdiff_t>(slot) * sizes.joints);
    any = true;
  }
  return any;
}

void write_frame(const CausalSizes& sizes, const Pose& before, const Pose& pose, float* root, float* body) {
  const Ground velocity = turned(ground_of(pose.root - before.root), -pose.heading) * sizes.fps;
  root[0] = static_cast<float>(velocity.x());
  root[1] = static_cast<float>(velocity.y());
  root[2] = static_cast<float>(wrapped(pose.heading - before.heading) * sizes.fps) / kTurnScale;
  root[3] = (static_cast<float>(pose.root.y()) - kHeightMean) / kHeightScale;
  const Quat to_forward = heading_rotation(-pose.heading);
  for (const Quat& rotation : pose.world) {
    write_columns(to_forward * rotation, body);
    body += 6;
  }
  for (const bool contact : pose.contacts) *body++ = contact ? 1 : 0;
}

void read_frame(const Origin& origin, const WindowRoot& root, const float* body, Pose& pose) {
  const Ground ground = origin.position + turned({root.x, root.z}, origin.heading);
  pose.root = {ground.x(), root.height, ground.y()};
  pose.heading = static_cast<float>(wrapped(origin.heading + root.heading));
  read_body(body, pose);
}

void read_body(const float* body, Pose& pose) {
  const Quat facing = heading_rotation(pose.heading);
  for (Quat& rotation : pose.world) {
    rotation = facing * rotation_from_columns(body);
    body += 6;
  }
  for (bool& contact : pose.contacts) contact = *body++ > 0;
}

}  // namespace ardy
