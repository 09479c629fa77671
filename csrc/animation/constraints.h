#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "animation/interval_tree.h"
#include "animation/placement.h"

namespace ardy {

using Frame = std::int64_t;

class Archive;

struct JointGoal {
  int joint = 0;
  std::optional<Place> position;
  std::optional<Quat> rotation;  // in world axes
  // The position's x and z count from the frame's ground goal, which carries the joint along, not from the
  // origin.
  bool from_root = false;

  void state(auto& archive) { archive(joint, position, rotation, from_root); }
};

// What is asked at one time, or along a path through several times. Times are seconds from the motion's
// start.
struct Constraint {
  std::vector<double> times;     // rising
  std::vector<Ground> ground;    // of the root: one for each time, or none
  std::vector<double> headings;  // likewise
  std::vector<JointGoal> joints;

  void state(auto& archive) { archive(times, ground, headings, joints, heights); }
  // Of what the character stands on: one for each place of the root, or none. WorldFit meets these.
  std::vector<double> heights = {};  // NOLINT(readability-redundant-member-init): so that it may be left out
};

// Everything that is asked of one frame.
struct FrameGoal {
  explicit FrameGoal(int joint_count) : joints(joint_count), ranks(joint_count) {}

  std::optional<Ground> ground;
  std::optional<double> heading;
  std::vector<JointGoal> joints;  // by joint
  // Scratch for `goal_at`: which constraints gave each joint's position and rotation.
  std::vector<std::array<std::uint64_t, 2>> ranks;

  // The goal of a joint that has a position, in world space.
  [[nodiscard]] Place world_position(int joint) const;
};

struct RoutePoint {
  Ground position;
  std::optional<double> heading;
};

// A path for the root, frame by frame from `first`, that the sampler drew and that any constraint overrides.
struct Route {
  Frame first = 0;
  std::vector<RoutePoint> points;
};

// The constraints on one character. Where two ask for the same thing of the same frame, the later one wins.
// A copy shares the constraints, and adding or finding one takes logarithmic time.
class ConstraintSet {
 public:
  ConstraintSet(int joints, double fps) : joints_(joints), fps_(fps) {}

  // Throws, naming the value, if `add` would refuse the constraint.
  void check(const Constraint& constraint) const;
  void add(Constraint constraint);

  // Drops the constraints that end before `seconds`.
  void forget_before(double seconds) { constraints_.erase_ending_before(seconds); }
  // Moves the goals of all constraints, present and to come, but not the route.
  void move(const Placement& placement) { placement_ = placement.after(placement_); }
  void set_route(const Route& route) { route_ = route; }
  // Says at what time frame 0 falls.
  void set_clock(double seconds) { clock_ = seconds; }

  [[nodiscard]] bool has_any_from(double seconds) const { return constraints_.reaches(seconds); }
  [[nodiscard]] Frame frame_at(double seconds) const;
  [[nodiscard]] double seconds_at(Frame frame) const { return clock_ + static_cast<double>(frame) / fps_; }

  // Fills `goal` without allocating. False if nothing is asked of the frame.
  bool goal_at(Frame frame, FrameGoal& goal) const;

  // The first frame in [from, to) that is constrained, or that constrains a joint.
  [[nodiscard]] std::optional<Frame> next_frame(Frame from, Frame to, bool joints_only = false) const;

  // The first frame in [from, to) with a constraint of a single time.
  [[nodiscard]] std::optional<Frame> next_moment(Frame from, Frame to) const;

  // Leaves out the route, and the constraints that end before `first`.
  void state(Archive& archive, Frame first);

 private:
  using Entry = IntervalTree<Constraint>::Entry;

  // The earliest constraint on any frame in [from, to) that `wanted` accepts.
  template <class Wanted>
  const Entry* find(Frame from, Frame to, const Wanted& wanted) const {
    return constraints_.find([this](double seconds) { return frame_at(seconds); }, from, to, wanted);
  }

  int joints_;
  double fps_;
  double clock_ = 0;
  Route route_;
  Placement placement_;
  IntervalTree<Constraint> constraints_;
};

// The root's goal at `seconds`, held at either end. Headings take the short way round.
Ground ground_at(const Constraint& constraint, double seconds);
double heading_at(const Constraint& constraint, double seconds);

}  // namespace ardy
