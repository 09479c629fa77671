#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "animation/constraints.h"

namespace ardy {

// In m/s. No route is faster, since the network's feet could not follow it.
constexpr double kTopSpeed = 6;

inline Ground at_most(const Ground& vector, double length) {
  return vector * (length / std::max(vector.norm(), length));
}

// How briskly a route changes its speed and its heading.
struct Agility {
  double acceleration = 7;  // m/s², to speed up and to change direction
  double braking = 4;       // m/s²
  double turn_rate = 8;     // rad/s

  // Throws, naming the value, if one is out of range.
  void check() const;
  void state(auto& archive) { archive(acceleration, braking, turn_rate); }
};

// A stick: where to go, and which way to face. Without a facing, the character faces where it goes.
struct Steering {
  Ground velocity = Ground::Zero();  // m/s
  std::optional<double> facing;

  [[nodiscard]] bool is_centred() const;
  // True if it is fast enough to have a direction worth facing.
  [[nodiscard]] bool travels() const;
  // The facing, or else the direction of travel.
  [[nodiscard]] std::optional<double> heading() const;

  void state(auto& archive) {
    for (double& part : velocity) archive.unbounded(part);
    if (archive.flag(facing.has_value())) archive.unbounded(facing ? *facing : facing.emplace());
  }

  bool operator==(const Steering& other) const {
    return velocity == other.velocity && facing == other.facing;
  }
};

// The point that a stick drives, free of a body's sway and of a network's misses.
struct Pace {
  Ground position = Ground::Zero();
  Ground velocity = Ground::Zero();
  double heading = 0;

  void state(auto& archive) { archive(position, velocity, heading); }
};

// Where the root is at the frame before a window. `step` is its last move; a new character has made none.
struct RouteStart {
  Ground position = Ground::Zero();
  double heading = 0;
  std::optional<Ground> step;
  std::optional<Pace> pace = std::nullopt;  // if it is not the root, which is then eased back to it

  static RouteStart after(const Pose& before, const Pose& last) {
    return {ground_of(last.root), last.heading, ground_of(last.root - before.root)};
  }
};

// What a window's goals and stick ask of the root.
struct Lead {
  bool moves = false;                           // it has a goal, or the stick is pushed
  bool stands = false;                          // the stick is centred
  std::optional<double> facing = std::nullopt;  // the stick's
};

// Draws the root's next steps: straight at the next goal that has a place, arriving on time, and otherwise
// where the stick says. A network follows a path far more closely than it aims at a distant point.
class Router {
 public:
  // Without `leads_to_goals`, goals are left to the network and only the stick is drawn. `figure` must
  // outlive this.
  Router(const Figure& figure, int fps, int window_frames, bool leads_to_goals, const Agility& agility = {});

  // Replaces the route in `constraints` with one for the window at `first`. `sticks` has the stick on each
  // frame from there, of which the last holds, or is empty. With `faces_goals`, the character turns to a goal
  // that is some way off and has no heading.
  Lead plan(Frame first, RouteStart start, std::span<const Steering> sticks, bool faces_goals,
            ConstraintSet& constraints);

  // In frames.
  [[nodiscard]] int length() const { return length_; }
  // One for each frame from the latest route's `first`, or none unless the stick drew all of it.
  [[nodiscard]] std::span<const Pace> paces() const { return paces_; }

 private:
  struct Stop {
    Frame frame;
    Ground position;
    std::optional<double> heading;
    bool in_reach;  // of a joint's goal already, so the network does best with a free root
  };

  std::optional<Stop> next_stop(const ConstraintSet& constraints, Frame from, const RouteStart& at);
  [[nodiscard]] Ground within_reach(int joint, const RouteStart& at) const;
  void lead_to(const Stop& stop, Frame from, bool faces_goal, RouteStart& at);
  void steer(std::span<const Steering> sticks, Frame first, const RouteStart& at);
  [[nodiscard]] Ground accelerated(const Ground& velocity, const Ground& wanted) const;
  [[nodiscard]] double turned_towards(double heading, double wanted, double rate) const;

  const Figure& figure_;
  double fps_;
  int window_frames_;
  int length_;
  bool leads_to_goals_;
  Agility agility_;
  double easing_;  // the share of a small gap in velocity or heading that one frame closes
  FrameGoal goal_;
  Route route_;
  std::vector<Pace> paces_;
};

}  // namespace ardy
