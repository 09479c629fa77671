#pragma once

#include <optional>

#include "animation/constraints.h"

namespace ardy {

// A stick: where to go, and which way to face. Without a facing, the character faces where it goes.
struct Steering {
  Ground velocity = Ground::Zero();  // m/s
  std::optional<double> facing;

  bool operator==(const Steering& other) const {
    return velocity == other.velocity && facing == other.facing;
  }
};

// Where the root is at the frame before a window. `step` is its last move; a new character has made none.
struct RouteStart {
  Ground position = Ground::Zero();
  double heading = 0;
  std::optional<Ground> step;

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
  // Without `leads_to_goals`, goals are left to the network and only the stick is drawn. `body` must outlive
  // this.
  Router(const Figure& figure, int fps, int window_frames, bool leads_to_goals);

  // Replaces the route in `constraints` with one for the window at `first`.
  Lead plan(Frame first, RouteStart start, const std::optional<Steering>& steering,
            ConstraintSet& constraints);

 private:
  struct Stop {
    Frame frame;
    Ground position;
    std::optional<double> heading;
    bool in_reach;  // of a joint's goal already, so the network does best with a free root
  };

  std::optional<Stop> next_stop(const ConstraintSet& constraints, Frame from, const RouteStart& at);
  [[nodiscard]] Ground within_reach(int joint, const RouteStart& at) const;
  void lead_to(const Stop& stop, Frame from, RouteStart& at, Route& route) const;
  void steer(const Steering& steering, const RouteStart& at, Route& route) const;
  [[nodiscard]] double frames_to_change(const Ground& step_change) const;
  [[nodiscard]] double frames_to_turn(double angle) const;

  const Figure& figure_;
  double fps_;
  int length_;
  bool leads_to_goals_;
  FrameGoal goal_;
  Route route_;
};

}  // namespace ardy
