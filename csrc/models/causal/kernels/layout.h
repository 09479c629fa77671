// The sizes of a `causal` model and its records. ardy_train/networks/causal/ defines the same features.
#pragma once

#include "diffusion/kernels/records.h"

namespace ardy {

constexpr int kRootFeatures = 4;  // per frame: x velocity, z velocity, turn rate, height
constexpr int kPathFeatures = 5;  // per frame: x, z, their mask, heading, its mask
constexpr int kSlotRootFeatures = 10;
constexpr int kSlotActiveFeature = 9;
constexpr int kSlotJointFeatures = 11;
constexpr int kFutureTokens = 3;

struct StackSizes {
  int width;
  int layers;
  int heads;

  // Floats that one token adds to the KV ring.
  [[nodiscard]] ARDY_HOST_DEVICE int cache_entry() const { return layers * 2 * width; }
};

struct CausalSizes {
  int joints;
  int fps;
  int frames_per_token;
  int window_tokens;
  int sliding_window;
  int timesteps;
  int latent;
  int text;
  int constraint_code;
  StackSizes body;
  StackSizes root;
  int encoder_width;
  int decoder_width;
  int vae_blocks;

  [[nodiscard]] ARDY_HOST_DEVICE int root_size() const { return frames_per_token * kRootFeatures; }
  [[nodiscard]] ARDY_HOST_DEVICE int token_size() const { return root_size() + latent; }
  [[nodiscard]] ARDY_HOST_DEVICE int window_size() const { return window_tokens * token_size(); }
  [[nodiscard]] ARDY_HOST_DEVICE int body_features() const { return 6 * joints + 4; }
  [[nodiscard]] ARDY_HOST_DEVICE int body_size() const { return frames_per_token * body_features(); }
  [[nodiscard]] ARDY_HOST_DEVICE int encoder_size() const { return root_size() + body_size(); }
  [[nodiscard]] ARDY_HOST_DEVICE int window_frames() const { return window_tokens * frames_per_token; }
  [[nodiscard]] ARDY_HOST_DEVICE int slots() const { return window_frames() + kFutureTokens; }
  [[nodiscard]] ARDY_HOST_DEVICE int slot_size() const {
    return kSlotRootFeatures + kSlotJointFeatures * joints;
  }
  [[nodiscard]] ARDY_HOST_DEVICE int miss_size() const {
    return token_size() + window_frames() * kPathFeatures;
  }
  // Where a frame's root features start among a window's tokens.
  [[nodiscard]] ARDY_HOST_DEVICE int root_offset(int frame) const {
    return frame / frames_per_token * token_size() + frame % frames_per_token * kRootFeatures;
  }
};

struct CausalRecord {
  RecordHeader header;
  // The last committed pose, in whose frame the window is generated.
  double origin_x;
  double origin_z;
  double origin_heading;
  int visible;  // history tokens that the window may attend to
};

// One constrained frame, in world space. Its joints are valid only if `has_joints` is set.
struct SlotGoal {
  double anchor_x;  // the root's goal if it has one, else the middle of the joints' goals
  double anchor_z;
  double heading;
  float seconds;  // from the last committed pose
  int active;
  int has_ground;
  int has_heading;
  int has_joints;
  int has_anchor;
};

struct SlotJoint {
  float position[3];  // x and z from the anchor
  float columns[6];   // the first two of its world rotation
  int has_position;
  int has_rotation;
};

// Byte offsets. A character's record starts with a CausalRecord. What few windows need is in a second record,
// which is not uploaded: kernels read it from the host's memory. That starts with the caller's noise, or
// frames to encode.
struct CausalRecordLayout {
  int slots;  // SlotGoal[slots]
  int text;   // float[text]
  int size;
  int joints;  // SlotJoint[slots][joints], in the second record
  int rare_size;
};

}  // namespace ardy
