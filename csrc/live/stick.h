// A live character's stick over time, and when a plan has stopped following it. docs/steering.md has the
// method. Frames and directions are the generator's.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "animation/route.h"

namespace ardy {

// The last few places of a stick. A replan redraws frames that have played, and must steer them as they were.
class StickLog {
 public:
  struct Entry {
    Frame from = 0;
    double seconds = 0;                // when it was given
    std::optional<Steering> steering;  // none if the stick was let go
    Ground travel = Ground::Zero();    // the sum of the velocities of all frames before `from`

    [[nodiscard]] Ground travel_before(Frame frame) const;
  };

  // A later steering for the same frame replaces the earlier one.
  void set(Frame from, double seconds, const std::optional<Steering>& steering);

  // Changes with every `set`.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] const Entry& latest() const { return entries_[0]; }
  [[nodiscard]] const Entry& at(Frame frame) const;
  // True if it has been changing steadily up to `now`, as a path follower's does.
  [[nodiscard]] bool is_moving(Frame now) const;

  // Per second.
  struct Trend {
    double turn = 0;
    double speed = 0;
    double facing = 0;
  };
  // Only for a stick that is moving. A jump, or a shake, has none.
  [[nodiscard]] Trend trend() const;

 private:
  std::array<Entry, 8> entries_;  // latest first
  std::uint64_t revision_ = 0;
};

// Tells the router where the stick is going, and remembers what each planned frame was told.
class StickForecast {
 public:
  StickForecast(int fps, int remembered_frames, int forecast_frames);

  // The stick on each frame from `first`, with a nudge that makes up for what earlier forecasts
  // missed. Empty if it has been let go.
  std::span<const Steering> forecast(const StickLog& log, Frame now, Frame first, const RouteStart& at);
  // Takes the route that was drawn from the latest forecast, which is null if the stick had no say in it.
  void remember(Frame first, int frames, const Route* route);

  // True if `frame`, which has been planned, was told something too unlike the stick's present place.
  [[nodiscard]] bool has_missed(const StickLog& log, Frame now, Frame frame) const;

 private:
  struct Planned {
    std::optional<Steering> steering;
    std::optional<Ground> origin;  // the root belongs here, plus the stick's integral
  };

  [[nodiscard]] size_t slot(Frame frame) const { return static_cast<size_t>(frame) % planned_.size(); }

  double fps_;
  int length_;
  std::vector<Planned> planned_;  // a ring
  // Of the latest forecast: the stick, the same with the nudge, and the integral that the nudged one reaches.
  std::vector<Steering> expected_;
  std::vector<Steering> nudged_;
  std::vector<Ground> reached_;
};

}  // namespace ardy
