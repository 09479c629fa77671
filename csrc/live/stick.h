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

    void state(auto& archive) {
      archive.within(from, 0, archive.kLargestLong);
      archive(seconds, steering, travel);
      archive.require(!steering || steering->velocity.norm() < 2 * kTopSpeed, "the stick");
    }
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
  // Only for a stick that is moving. A single jump has none, and nor has a shake.
  [[nodiscard]] Trend trend() const;

  void state(auto& archive) { archive(entries_, revision_); }

 private:
  std::array<Entry, 8> entries_;  // latest first
  std::uint64_t revision_ = 0;
};

// Tells the router where the stick is going, and remembers what each planned frame was told.
class StickForecast {
 public:
  StickForecast(int fps, int remembered_frames, int forecast_frames);

  // The stick on each frame from `first`, or none if it has been let go. Gives `at` the pace that it would
  // have had if earlier forecasts had been right.
  std::span<const Steering> forecast(const StickLog& log, Frame now, Frame first, RouteStart& at);
  // Takes what the router made of the latest forecast.
  void remember(Frame first, int frames, std::span<const Pace> paces);

  // True if `frame`, which has been planned, was told something too unlike the stick's present place.
  [[nodiscard]] bool has_missed(const StickLog& log, Frame now, Frame frame) const;

  // Of the frames from `first` up to `end`.
  void state(auto& archive, Frame first, Frame end) {
    for (Frame frame = first; frame < end; ++frame) {
      Planned& planned = planned_[slot(frame)];
      archive(planned.steering, planned.pace, planned.travel);
    }
  }

 private:
  struct Planned {
    std::optional<Steering> steering;
    std::optional<Pace> pace;        // if it was the stick's, and on the move
    Ground travel = Ground::Zero();  // the log's, up to and with this frame
  };

  [[nodiscard]] size_t slot(Frame frame) const { return static_cast<size_t>(frame) % planned_.size(); }

  double fps_;
  int length_;
  std::vector<Planned> planned_;  // a ring
  std::vector<Steering> sticks_;  // the latest forecast
  std::vector<Ground> travels_;
};

}  // namespace ardy
