#pragma once

#include "models/causal/kernels/root.h"

namespace ardy {

// Recentres world-space goals on the last committed pose and writes the denoiser's constraint inputs.
// ardy_train/networks/causal/targets.py defines the features. An item is the root or one joint of one slot.
struct PackTargets {
  CausalSizes sizes;
  Records records;
  Records rare_records;
  CausalRecordLayout layout;
  const GuidanceBranch* branches;
  int branch_count;
  const float* joint_heights;  // [joints]
  float* slots;                // [branches, slots, slot_size]
  float* path;                 // [branches, window_frames, kPathFeatures]
  float* future_mask;          // [branches, kFutureTokens]

  [[nodiscard]] ARDY_HOST_DEVICE int size() const {
    return branch_count * sizes.slots() * (sizes.joints + 1);
  }

  ARDY_HOST_DEVICE void operator()(int item) const {
    const int joint = item % (sizes.joints + 1) - 1;
    const int row = item / (sizes.joints + 1);
    const int slot = row % sizes.slots();
    const int branch = row / sizes.slots();
    const int character = branches[branch].character;
    const SlotGoal& goal = records.at<SlotGoal>(character, layout.slots)[slot];
    const CausalRecord& record = *records.at<CausalRecord>(character);
    const bool active = goal.active != 0 && branches[branch].uses_targets != 0;
    float* features = slots + static_cast<std::ptrdiff_t>(row) * sizes.slot_size();
    if (joint < 0) {
      pack_root(record, active ? goal : SlotGoal{}, features);
      pack_path(record, active ? goal : SlotGoal{}, branch, slot);
      return;
    }
    features += kSlotRootFeatures + joint * kSlotJointFeatures;
    for (int feature = 0; feature < kSlotJointFeatures; ++feature) features[feature] = 0;
    if (active && goal.has_joints != 0) {
      const SlotJoint& asked =
          rare_records.at<SlotJoint>(character, layout.joints)[slot * sizes.joints + joint];
      pack_joint(record, goal, asked, joint_heights[joint], features);
    }
  }

  [[nodiscard]] ARDY_HOST_DEVICE static GroundVector limited(GroundVector ground) {
    constexpr float kReach = 2;
    const float scale = kReach / fmaxf(sqrtf(ground.x * ground.x + ground.z * ground.z), kReach);
    return {ground.x * scale, ground.z * scale};
  }

  [[nodiscard]] ARDY_HOST_DEVICE static GroundVector anchor(const CausalRecord& record,
                                                            const SlotGoal& goal) {
    if (goal.has_anchor == 0) return {0, 0};
    const GroundVector offset{static_cast<float>(goal.anchor_x - record.origin_x),
                              static_cast<float>(goal.anchor_z - record.origin_z)};
    return offset.turned(static_cast<float>(-record.origin_heading));
  }

  [[nodiscard]] ARDY_HOST_DEVICE static float heading(const CausalRecord& record, const SlotGoal& goal) {
    return goal.has_heading != 0 ? static_cast<float>(goal.heading - record.origin_heading) : 0.0F;
  }

  ARDY_HOST_DEVICE static void pack_root(const CausalRecord& record, const SlotGoal& goal, float* features) {
    const GroundVector place = anchor(record, goal);
    const GroundVector ground = goal.has_ground != 0 ? limited(place) : GroundVector{0, 0};
    features[0] = static_cast<float>(goal.has_ground);
    features[1] = ground.x;
    features[2] = ground.z;
    features[3] = static_cast<float>(goal.has_heading);
    features[4] = sinf(heading(record, goal));
    features[5] = 1 - cosf(heading(record, goal));
    features[6] = place.x / fmaxf(goal.seconds, 0.2F);
    features[7] = place.z / fmaxf(goal.seconds, 0.2F);
    features[8] = goal.active != 0 ? logf(fmaxf(goal.seconds, 0.05F)) : 0.0F;
    features[kSlotActiveFeature] = static_cast<float>(goal.active);
  }

  ARDY_HOST_DEVICE void pack_path(const CausalRecord& record, const SlotGoal& goal, int branch,
                                  int slot) const {
    if (slot >= sizes.window_frames()) {
      future_mask[branch * kFutureTokens + slot - sizes.window_frames()] = goal.active != 0 ? 0 : kHidden;
      return;
    }
    const GroundVector ground = goal.has_ground != 0 ? anchor(record, goal) : GroundVector{0, 0};
    float* features =
        path + static_cast<std::ptrdiff_t>(branch * sizes.window_frames() + slot) * kPathFeatures;
    features[0] = ground.x;
    features[1] = ground.z;
    features[2] = static_cast<float>(goal.has_ground);
    features[3] = heading(record, goal);
    features[4] = static_cast<float>(goal.has_heading);
  }

  ARDY_HOST_DEVICE static void pack_joint(const CausalRecord& record, const SlotGoal& goal,
                                          const SlotJoint& asked, float usual_height, float* features) {
    constexpr float kJointScale = 2.5F;
    const auto to_window = static_cast<float>(-record.origin_heading);
    if (asked.has_position != 0) {
      const GroundVector from = goal.has_ground != 0 ? GroundVector{0, 0} : anchor(record, goal);
      const GroundVector offset = GroundVector{asked.position[0], asked.position[2]}.turned(to_window);
      const GroundVector beside =
          limited({from.x + offset.x, from.z + offset.z}).turned(-heading(record, goal));
      features[0] = 1;
      features[1] = beside.x * kJointScale;
      features[2] = (asked.position[1] - usual_height) * kJointScale;
      features[3] = beside.z * kJointScale;
    }
    if (asked.has_rotation != 0) {
      features[4] = 1;
      for (int start = 0; start < 6; start += 3) {
        const GroundVector column = GroundVector{asked.columns[start], asked.columns[start + 2]}.turned(
            to_window - heading(record, goal));
        features[5 + start] = column.x;
        features[6 + start] = asked.columns[start + 1];
        features[7 + start] = column.z;
      }
    }
  }
};

}  // namespace ardy
