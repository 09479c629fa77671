#pragma once

#include "animation/look_at.h"
#include "animation/target_track.h"
#include "animation/terrain_follower.h"

namespace ardy {

// What a character is told of its world as it begins.
struct WorldSetup {
  std::optional<Terrain> terrain;
  std::optional<double> height;  // of what it starts on; by default the terrain's, or 0
  Gaze gaze;

  // Throws, naming the cause, if the figure cannot take this.
  void check(const Figure& figure, bool cleans_up) const;
  // Brings frames that stand on the terrain down to the floor, where the network can continue them.
  void flatten(const Figure& figure, std::span<Pose> past) const;
};

// The network and clean-up know only a flat floor at y = 0. This last step fits their frames to the world: it
// puts them on the ground, turns the head, and takes joints to their targets. It has nothing to do for a
// character that uses none of that. `apply` does not allocate.
class WorldFit {
 public:
  // `figure` must outlive this. The character starts at `position`.
  WorldFit(const Figure& figure, int fps, bool cleans_up, const WorldSetup& setup, const Ground& position);

  // Keeps what is this step's to meet, and returns what the network and clean-up are to be asked instead. The
  // constraints have been checked.
  std::vector<Constraint> take(std::vector<Constraint> constraints, double now);
  // `frame` is the last that was applied. `clock` turns times to frames.
  void clear(const ConstraintSet& clock, Frame frame);
  void look_at(const Gaze& gaze);

  // Goes along with a character that is moved from `from`, onto ground at `height`, or else the terrain.
  // Returns how far it rises.
  float move(const Placement& placement, const Ground& from, std::optional<double> height);

  [[nodiscard]] bool is_idle() const { return is_idle_; }
  void apply(const ConstraintSet& clock, Frame frame, const Outlook& outlook, Pose& pose);
  [[nodiscard]] Surface surface() const { return {terrain_ ? &*terrain_ : nullptr, level_, pivot_, ramp()}; }

  // All but the terrain, which is the level's.
  void state(Archive& archive);

 private:
  [[nodiscard]] Slope ramp() const { return {ramp_.value.x(), ramp_.value.z()}; }
  [[nodiscard]] float level_for(double height, const Ground& place) const;
  [[nodiscard]] Surface surface_at(double seconds) const;
  void take_heights(Constraint& constraint);
  void take_joints(Constraint& constraint);
  void lower_pose(Constraint& constraint) const;
  LookAt& looker();
  void climb(const ConstraintSet& clock, Frame frame, const Pose& pose);
  void reach(const ConstraintSet& clock, Frame frame, const Place& flat_root, Pose& pose);

  bool is_idle_ = true;
  const Figure& figure_;
  int fps_;
  bool cleans_up_;
  std::optional<Terrain> terrain_;
  std::optional<TerrainFollower> follower_;
  std::optional<LookAt> look_;
  std::vector<Vec3> flat_positions_, positions_;

  double now_ = 0;   // when constraints were last taken
  float level_ = 0;  // of what it stands on, above the terrain
  Ground pivot_;     // where that was last taken
  Easing ramp_;      // the slope of the way to the next of `levels_`
  TargetTrack levels_;
  TargetTrack head_turns_;
  std::vector<TargetTrack> places_, turns_;  // by joint, for those that have had any
};

}  // namespace ardy
