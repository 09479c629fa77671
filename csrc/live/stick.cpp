#include "live/stick.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

// A stick is moving if its last few changes came at most this many frames apart.
constexpr int kLongestPause = 5;
constexpr int kChangesInTrend = 6;
// A quicker turn is a flick, which ends sooner than any forecast.
constexpr double kQuickestTrend = 2.5;  // rad/s
constexpr double kSpeedTremor = 0.3;    // m/s², which a steady hand also shows
constexpr double kTurnTrendSeconds = 1.2;
constexpr double kSpeedTrendSeconds = 0.6;

// A pace is kept this near to the root. An action that falls further behind evidently cannot follow it.
constexpr double kLeash = 0.5;        // m
constexpr double kVelocityLeash = 1;  // m/s
constexpr double kHeadingLeash = 0.6;
constexpr double kLastStep = 1;  // m/s

// How far a plan may be from the stick. A moving stick will be elsewhere in a moment, so it gets more room.
struct Tolerance {
  double speed;  // m/s
  double share;  // of the stick's speed, on top
  double angle;
};
constexpr Tolerance kAtRest{.speed = 0.03, .share = 0.03, .angle = 0.06};
constexpr Tolerance kMoving{.speed = 0.12, .share = 0.17, .angle = 0.3};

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
  const double speed = steady(newer.speed, older.speed);
  return {.turn = std::clamp(steady(newer.turn, older.turn), -kQuickestTrend, kQuickestTrend),
          .speed = speed - std::clamp(speed, -kSpeedTremor, kSpeedTremor),
          .facing = std::clamp(steady(newer.facing, older.facing), -kQuickestTrend, kQuickestTrend)};
}

StickForecast::StickForecast(int fps, int remembered_frames, int forecast_frames)
    : fps_(fps), length_(forecast_frames), planned_(remembered_frames) {
  sticks_.reserve(length_);
  travels_.reserve(length_);
}

std::span<const Steering> StickForecast::forecast(const StickLog& log, Frame now, Frame first,
                                                  RouteStart& at) {
  sticks_.clear();
  travels_.clear();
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
  if (const Planned& last = planned_[slot(std::max<Frame>(first - 1, 0))];
      last.pace && last.steering && at.step) {
    const Steering asked = on(first - 1);
    const Ground velocity = *at.step * fps_;
    const auto heading = asked.heading();
    const auto planned_heading = last.steering->heading();
    const double turn = heading && planned_heading ? *heading - *planned_heading : 0;
    const Pace& pace = *last.pace;
    at.pace = {
        .position =
            at.position + at_most(pace.position + (travel - last.travel) / fps_ - at.position, kLeash),
        .velocity = velocity + at_most(pace.velocity + asked.velocity - last.steering->velocity - velocity,
                                       kVelocityLeash),
        .heading = at.heading +
                   std::clamp(wrapped(pace.heading + turn - at.heading), -kHeadingLeash, kHeadingLeash)};
  }
  for (Frame frame = first; frame < first + length_; ++frame) {
    sticks_.push_back(on(frame));
    if (log.at(frame).steering) travel += sticks_.back().velocity;
    travels_.push_back(travel);
  }
  return sticks_;
}

void StickForecast::remember(Frame first, int frames, std::span<const Pace> paces) {
  for (int index = 0; index < frames; ++index) {
    Planned& planned = planned_[slot(first + index)] = {};
    if (sticks_.empty()) continue;
    planned.steering = sticks_[index];
    planned.travel = travels_[index];
    if (paces.empty()) continue;
    // One who is all but at a stop must not shuffle to make up a miss.
    if (!sticks_[index].is_centred() || paces[index].velocity.norm() > kLastStep) planned.pace = paces[index];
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
