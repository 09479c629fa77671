#pragma once

#include <array>
#include <vector>

#include "animation/constraints.h"

namespace ardy {

// What one constraint asks of one joint in the world, from one time to another.
struct Target {
  double first = 0;
  double last = 0;
  double given = -1e9;  // when it was asked for, before which it cannot have been eased into
  float strength = 1;   // less if it was cleared while it was being eased into
  bool is_held = false;
  // Of a moment: how far the place is above the one that the network was given.
  float floor = 0;
  Place position = Place::Zero();
  Quat rotation = Quat::Identity();

  void state(auto& archive) { archive(first, last, given, strength, is_held, floor, position, rotation); }
};

// Targets of one kind for one joint, in order of time. Where two overlap, the later given wins.
class TargetTrack {
 public:
  struct Pull {
    const Target* target = nullptr;
    float weight = 0;
  };

  TargetTrack() = default;
  explicit TargetTrack(int joint) : joint_(joint) {}

  void add(const Target& target);
  // Drops what is to come, and lets go of what has begun.
  void clear(const ConstraintSet& clock, Frame frame, int fps);
  void forget_before(double seconds);

  // The last target to have begun by `frame` and the next, each eased in and out. `clock` turns times to
  // frames.
  [[nodiscard]] std::array<Pull, 2> pulls(const ConstraintSet& clock, Frame frame, int fps) const;
  // The first that begins at `frame` or later.
  [[nodiscard]] const Target* next(const ConstraintSet& clock, Frame frame) const;
  [[nodiscard]] const std::vector<Target>& targets() const { return targets_; }
  [[nodiscard]] int joint() const { return joint_; }

  void state(auto& archive) {
    archive.joint(joint_);
    archive(targets_);
  }

 private:
  int joint_ = 0;
  std::vector<Target> targets_;
};

}  // namespace ardy
