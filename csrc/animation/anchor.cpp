#include "animation/anchor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "animation/local_pose.h"

namespace ardy {
namespace {

using Kind = Course::Kind;

// Slip is taken back over this long, or every tremor of a foot would shake the whole body.
constexpr double kSlipSeconds = 0.4;

// A stay's home is where it is after this long: time enough to stop, or to get down to the floor or up.
constexpr double kArrivalSeconds = 1.5;
constexpr double kPostureSeconds = 6;
constexpr double kSwaySeconds = 0.5;
constexpr double kHomingSeconds = 0.7;
// Nearer to its home than this, a body is left alone.
constexpr double kHomeRadius = 0.06;
constexpr double kHomeAngle = 0.06;
// Homing hides in the feet's own moves. These are its most for each metre of them, and in a second.
constexpr double kMetresPerStep = 0.7;
constexpr double kRadiansPerStep = 3;
constexpr double kFastestHoming = 0.3;
constexpr double kFastestHomingTurn = 0.8;

// A line is held by turning so many radians for each metre that the feet move across it. That starts firm,
// since some gaits go well to one side of where they face, and relaxes so that a stride's sway is not fought.
constexpr double kFirmGain = 4;
constexpr double kEasyGain = 1.5;
constexpr double kFirmSeconds = 3;
constexpr double kQuickestRate = 2.5;  // per second; it bounds the gain of a fast gait
constexpr double kTravelSeconds = 0.25;
constexpr double kDamping = 0.25;  // critical, for the return to the line
constexpr double kFurthestOff = 0.5;
// After a turn, the line is the chord of this many metres, from this long into the gait.
constexpr double kChordMetres = 1;
constexpr double kSetOffSeconds = 0.6;
// A gait takes up the front that it was left if the hips are this near to it. A limp's are 0.7 away.
constexpr double kNearlyFacing = 0.9;

// Positive if `to` lies towards a greater heading than `from`.
double cross(const Ground& from, const Ground& to) { return from.y() * to.x() - from.x() * to.y(); }

double beyond(double value, double margin) { return value - std::clamp(value, -margin, margin); }

Placement about(const Ground& pivot, double turn, const Ground& shift = Ground::Zero()) {
  return {pivot + shift - turned(pivot, turn), turn};
}

}  // namespace

Anchor::Anchor(double heading, bool has_past) : heading_(heading) {
  if (!has_past) front_ = heading;
}

void Anchor::apply(const Figure& figure, int fps, const Course& course, Placement& drift, Pose& pose) {
  const auto follow_heading = [&] { heading_ += wrapped(pose.heading + drift.turn - heading_); };
  if (course.kind == Kind::kFree) {
    course_ = course;
    front_ = course.facing;
    has_feet_ = false;
    follow_heading();
    return;
  }
  Feet feet{.contacts = pose.contacts};
  for (int foot = 0; foot < kContacts; ++foot)
    feet.places[foot] = drift(ground_of(joint_place(figure.skeleton, pose, figure.feet[foot])));
  if (!std::exchange(has_feet_, true)) feet_ = feet;
  if (course.kind != course_.kind || course.action != course_.action) begin(course);
  course_ = course;
  if (course.kind == Kind::kPivot || course.is_posture) front_ = course.facing;
  follow_heading();
  const double dt = 1.0 / fps;
  age_ += dt;
  const Placement move = course.kind == Kind::kLine ? follow_line(feet, dt)
                                                    : head_home(feet, dt).after(take_back_slip(feet, dt));
  for (Ground& place : feet.places) place = move(place);
  feet_ = std::move(feet);
  heading_ += move.turn;
  drift = move.after(drift);
  drift.move(pose);
}

void Anchor::begin(const Course& course) {
  age_ = 0;
  // One gait hands its line to the next.
  if (course.kind == Kind::kLine && course_.kind == Kind::kLine) return;
  if (course_.kind == Kind::kFree || course_.kind == Kind::kLine) slip_ = {};
  mean_ = home_ = {feet_.middle(), heading_};
  travel_ = Ground::Zero();
  if (course.kind != Kind::kLine) {
    const bool changes_posture = course.is_posture || course_.is_posture;
    arrival_ = std::max<double>(changes_posture ? kPostureSeconds : kArrivalSeconds, course.seconds);
    return;
  }
  const bool is_aimed = front_ && std::abs(wrapped(*front_ - heading_)) < kNearlyFacing;
  if (is_aimed) home_.heading = front_.value_or(0);
  has_line_ = !course_.is_posture && (is_aimed || course_.kind == Kind::kStay);
  arrival_ = course_.is_posture ? kPostureSeconds : kSetOffSeconds;
}

// Undoes the rigid move that best explains how the planted joints have slid.
Placement Anchor::take_back_slip(const Feet& feet, double dt) {
  std::array<bool, kContacts> planted{};
  for (int foot = 0; foot < kContacts; ++foot) planted[foot] = feet.contacts[foot] && feet_.contacts[foot];
  const auto count = static_cast<double>(std::ranges::count(planted, true));
  Ground centre = count > 0 ? Ground::Zero() : feet.middle();
  for (int foot = 0; foot < kContacts; ++foot) {
    if (!planted[foot]) continue;
    centre += feet.places[foot] / count;
    slip_.position += (feet.places[foot] - feet_.places[foot]) / count;
  }
  // One foot may pivot, but two that turn together are slipping.
  if (course_.kind == Kind::kStay && (planted[0] || planted[1]) && (planted[2] || planted[3])) {
    double moment = 0;
    double spread = 1e-3;
    for (int foot = 0; foot < kContacts; ++foot) {
      if (!planted[foot]) continue;
      moment += cross(feet.places[foot] - centre, feet.places[foot] - feet_.places[foot]);
      spread += (feet.places[foot] - centre).squaredNorm();
    }
    slip_.heading += moment / spread;
  }
  const Spot taken{slip_.position * dt / kSlipSeconds, slip_.heading * dt / kSlipSeconds};
  slip_ = {slip_.position - taken.position, slip_.heading - taken.heading};
  return about(centre, -taken.heading, -taken.position);
}

// Steps that do not cancel out are drift too, and no planted foot shows it.
Placement Anchor::head_home(const Feet& feet, double dt) {
  double step = 0;
  for (int foot = 0; foot < kContacts; ++foot)
    step = std::max(step, (feet.places[foot] - feet_.places[foot]).norm());
  pace_ += (step - pace_) * dt / kSwaySeconds;
  mean_.position += (feet.middle() - mean_.position) * dt / kSwaySeconds;
  mean_.heading += (heading_ - mean_.heading) * dt / kSwaySeconds;
  if (age_ < arrival_) home_ = mean_;
  if (course_.kind == Kind::kPivot) home_.heading = mean_.heading;

  const Ground way = home_.position - mean_.position;
  const Ground shift = way.normalized() * std::min({beyond(way.norm(), kHomeRadius) * dt / kHomingSeconds,
                                                    kFastestHoming * dt, kMetresPerStep * pace_});
  const double most = std::min(kFastestHomingTurn * dt, kRadiansPerStep * pace_);
  const double turn =
      std::clamp(beyond(home_.heading - mean_.heading, kHomeAngle) * dt / kHomingSeconds, -most, most);
  mean_ = {mean_.position + shift, mean_.heading + turn};
  return about(feet.middle(), turn, shift);
}

Placement Anchor::follow_line(const Feet& feet, double dt) {
  const Ground here = feet.middle();
  travel_ += (here - feet_.middle() - travel_) * dt / kTravelSeconds;
  if (!has_line_) {
    if (age_ < arrival_) home_.position = here;
    const Ground chord = here - home_.position;
    home_.heading = std::atan2(chord.x(), chord.y());
    has_line_ = chord.norm() >= kChordMetres;
    front_.reset();
    return {};
  }
  front_ = home_.heading;
  const Ground ahead(std::sin(home_.heading), std::cos(home_.heading));
  // The line has two ways, and a gait that goes backward takes the other.
  const double along = travel_.dot(ahead);
  const double aside = along < 0 ? -cross(ahead, travel_) : cross(ahead, travel_);
  const double off = std::clamp(cross(ahead, here - home_.position), -kFurthestOff, kFurthestOff);
  const double gain = std::min(std::lerp(kEasyGain, kFirmGain, std::exp(-age_ / kFirmSeconds)),
                               kQuickestRate * dt / std::max(travel_.norm(), 1e-9));
  const double turn = -gain * (aside + gain * kDamping * off * along);
  travel_ = turned(travel_, turn);
  return about(here, turn);
}

}  // namespace ardy
