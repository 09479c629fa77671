#include "live/stick.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

// A stick is moving if its last few changes came at most this many frames apart.
constexpr int kLongestPause = 5;
constexpr int kChangesInTrend = 4;
// A quicker turn is a flick, which ends sooner than any forecast.
constexpr double kQuickestTrend = 2.5;  // rad/s
constexpr double kTurnTrendSeconds = 1.2;
constexpr double kSpeedTrendSeconds = 0.6;

// What the root has missed is made up over this long, by at most this share of its speed. Any more than the
// leash is forgiven, since the action evidently cannot follow.
constexpr double kCatchUpSeconds = 0.6;
constexpr double kLargestNudge = 0.25;
constexpr double kLeash = 0.5;  // m

// How far a plan may be from the stick. A moving stick will be elsewhere in a moment, so it gets more room.
struct Tolerance {
  double speed;  // m/s
  double share;  // of the stick's speed, on top
  double angle;
};
constexpr Tolerance kAtRest{.speed = 0.03, .share = 0.03, .angle = 0.06};
constexpr Tolerance kMoving{.speed = 0.15, .share = 0.2, .angle = 0.35};

// The slope limiter: the gentler of two rates, or none if they disagree.
double minmod(double first, double second) {
  return std::clamp(first, std::min(second, 0.0), std::max(second, 0.0));
}

double direction_of(const Steering& steering) {
  return std::atan2(steering.velocity.x(), steering.velocity.y());
}

Steering extrapolated(Steering steering, const StickLog::Trend& trend, double seconds) {
  const double turning = std::min(seconds, kTurnTrendSeconds);
  const double speed = steering.velocity.norm() + trend.speed * std::min(seconds, kSpeedTrendSeconds);
  steering.velocity =
      turned(steering.velocity.normalized(), trend.turn * turning) * std::clamp(speed, 0.0, kTopSpeed);
  if (steering.facing) *steering.facing += trend.facing * turning;
  return steering;
}

}  // namespace

Ground StickLog::Entry::travel_before(Frame frame) const {
  return steering ? Ground(travel + steering->velocity * static_cast<double>(frame - from)) : travel;
}

void StickLog::set(Frame from, double seconds, const std::optional<Steering>& steering) {
  const Ground travel = latest().travel_before(from);
  if (from != latest().from) std::shift_right(entries_.begin(), entries_.end(), 1);
  entries_[0] = {.from = from, .seconds = seconds, .steering = steering, .travel = travel};
  ++revision_;
}

const StickLog::Entry& StickLog::at(Frame frame) const {
  return *std::find_if(entries_.begin(), entries_.end() - 1,
                       [frame](const Entry& entry) { return entry.from <= frame; });
}

bool StickLog::is_moving(Frame now) const {
  for (int back = 0; back < kChangesInTrend; ++back) {
    const Entry& earlier = entries_[back + 1];
    if (!earlier.steering || entries_[back].from - earlier.from > kLongestPause) return false;
  }
  return latest().steering && now - latest().from <= latest().from - entries_[1].from + 1;
}

StickLog::Trend StickLog::trend() const {
  const auto between = [](const Entry& earlier, const Entry& later) {
    const Steering from = earlier.steering.value_or(Steering{});
    const Steering to = later.steering.value_or(Steering{});
    const double seconds = std::max(later.seconds - earlier.seconds, 1e-3);
    return Trend{
        .turn = from.travels() && to.travels() ? wrapped(direction_of(to) - direction_of(from)) / seconds : 0,
        .speed = (to.velocity.norm() - from.velocity.norm()) / seconds,
        .facing = from.facing && to.facing ? wrapped(*to.facing - *from.facing) / seconds : 0};
  };
  const Trend older = between(entries_[kChangesInTrend], entries_[kChangesInTrend / 2]);
  const Trend newer = between(entries_[kChangesInTrend / 2], latest());
  // The older rate only has to bear the newer one out, or a tightening curve would be underrated.
  const auto steady = [](double now, double before) { return minmod(now, 2 * before); };
  return {.turn = std::clamp(steady(newer.turn, older.turn), -kQuickestTrend, kQuickestTrend),
          .speed = steady(newer.speed, older.speed),
          .facing = std::clamp(steady(newer.facing, older.facing), -kQuickestTrend, kQuickestTrend)};
}

StickForecast::StickForecast(int fps, int remembered_frames, int forecast_frames)
    : fps_(fps), length_(forecast_frames), planned_(remembered_frames) {
  expected_.reserve(length_);
  nudged_.reserve(length_);
  reached_.reserve(length_);
}

std::span<const Steering> StickForecast::forecast(const StickLog& log, Frame now, Frame first,
                                                  const RouteStart& at) {
  expected_.clear();
  nudged_.clear();
  reached_.clear();
  const StickLog::Entry& latest = log.latest();
  if (!latest.steering) return {};
  const bool moving = log.is_moving(now);
  const StickLog::Trend trend = moving ? log.trend() : StickLog::Trend{};
  const auto on = [&](Frame frame) {
    if (moving && frame > latest.from)
      return extrapolated(*latest.steering, trend, static_cast<double>(frame - latest.from) / fps_);
    // Until it was taken up, the character went on as it was. A new one starts as the stick says.
    return log.at(frame).steering.value_or(at.step ? Steering{*at.step * fps_, at.heading}
                                                   : *latest.steering);
  };

  const Frame known = moving ? std::min(first, latest.from) : first;
  Ground travel = log.at(known).travel_before(known);
  for (Frame frame = known; frame < first; ++frame) travel += on(frame).velocity;
  Ground reached = travel / fps_;
  Ground owed = Ground::Zero();
  if (const auto& origin = planned_[slot(std::max<Frame>(first - 1, 0))].origin; origin && first > 0) {
    owed = *origin + reached - at.position;
    owed *= kLeash / std::max(owed.norm(), kLeash);
  }
  reached -= owed;

  for (Frame frame = first; frame < first + length_; ++frame) {
    const Steering& steering = expected_.emplace_back(on(frame));
    const Ground nudge =
        owed.normalized() * std::min(owed.norm() / kCatchUpSeconds, kLargestNudge * steering.velocity.norm());
    nudged_.push_back({steering.velocity + nudge, steering.heading()});
    owed -= nudge / fps_;
    reached += (nudge + (log.at(frame).steering ? steering.velocity : Ground::Zero())) / fps_;
    reached_.push_back(reached);
  }
  return nudged_;
}

void StickForecast::remember(Frame first, int frames, const Route* route) {
  for (Frame frame = first; frame < first + frames; ++frame) {
    Planned& planned = planned_[slot(frame)] = {};
    if (expected_.empty()) continue;
    planned.steering = expected_[frame - first];
    // One who has stopped owes nothing, and must not shuffle to make it up.
    if (route != nullptr && frame >= route->first && !planned.steering->is_centred())
      planned.origin = route->points[frame - route->first].position - reached_[frame - first];
  }
}

bool StickForecast::has_missed(const StickLog& log, Frame now, Frame frame) const {
  const auto& asked = log.latest().steering;
  const auto& planned = planned_[slot(frame)].steering;
  if (!asked || !planned) return asked.has_value() != planned.has_value();
  if (*asked == *planned) return false;
  const Tolerance& most = log.is_moving(now) ? kMoving : kAtRest;
  if ((asked->velocity - planned->velocity).norm() > most.speed + most.share * asked->velocity.norm())
    return true;
  const auto heading = asked->heading();
  const auto planned_heading = planned->heading();
  return heading && (!planned_heading || std::abs(wrapped(*heading - *planned_heading)) > most.angle);
}

}  // namespace ardy
