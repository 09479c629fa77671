#pragma once

#include <optional>
#include <span>
#include <vector>

#include "animation/easing.h"
#include "animation/pose.h"

namespace ardy {

struct GazeStyle {
  // Radians that the face may turn from where the action points the chest: to a side, and up or down.
  float max_yaw = 1.6F;
  float max_pitch = 0.9F;
  float spine = 0.25F;   // its share of the turn. The neck and the head halve the rest
  float seconds = 0.4F;  // to turn to a new point, or back
};

struct Gaze {
  std::optional<Place> point;
  GazeStyle style;

  // Throws, naming the value, if it is unusable.
  void check() const;
};

// The figure's head, if it has one above a spine.
std::optional<int> head_of(const Figure& figure);

// Turns the face, which is the head's +Z, to a point, over the spine, the neck and the head. Beyond its
// limits it turns as far as it may, and it gives up on a point that is right behind. Does not allocate.
class LookAt {
 public:
  // A world rotation for the head, which takes over from the gaze by its weight.
  struct Turn {
    Quat rotation = Quat::Identity();
    float weight = 0;
  };

  // `figure` must outlive this.
  LookAt(const Figure& figure, int head, int fps);

  // Without `eases`, it is as if the gaze had always been this.
  void aim(const Gaze& gaze, bool eases);
  void apply(std::span<const Turn> turns, Pose& pose);
  void turn(const Quat& rotation);

  void state(auto& archive) {
    GazeStyle& style = gaze_.style;
    archive(gaze_.point, style.max_yaw, style.max_pitch, style.spine, style.seconds);
    gaze_.check();
    archive(is_new_, has_last_, has_given_up_, wanted_, face_, lag_, spine_);
    archive.within(frames_left_, 1, archive.kLargestInt);
  }

 private:
  // How much of the spine's part of a turn, and of the rest, has built up at a joint.
  struct Share {
    float spine = 0;
    float neck = 0;

    [[nodiscard]] float of_turn(float in_spine) const { return in_spine * spine + (1 - in_spine) * neck; }
  };

  // The rotation vector that takes the head to `wanted`, or as near as the limits allow. Without `sets_roll`,
  // only the direction of the face counts.
  [[nodiscard]] Vec3 turn_to(const Quat& wanted, bool sets_roll, const Pose& pose) const;
  [[nodiscard]] Vec3 turn_to(const Place& point, float in_spine, const Pose& pose) const;
  [[nodiscard]] bool is_behind(const Place& point, const Pose& pose) const;

  const Figure& figure_;
  int head_;
  int chest_;
  float fps_;
  std::vector<Share> shares_;

  Gaze gaze_;
  bool is_new_ = false;   // the gaze has changed since the last frame
  bool has_last_ = true;  // `wanted_` is what the last frame asked
  bool has_given_up_ = false;
  Vec3 wanted_ = Vec3::Zero();
  Vec3 face_ = Vec3::Constant(2);  // where that turn pointed the face; at first, far from anywhere
  Easing lag_;                     // the turn that is shown, less the one that is wanted
  int frames_left_ = 1;
  float spine_;  // follows the style's
};

}  // namespace ardy
