#include "animation/footing.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

// Of a foot's own step, which bounds how much more the target slides than the source.
constexpr double kDriftShare = 0.18;
// Of what it moves more than the other foot, which then is the one that bears the body.
constexpr double kSwingShare = 0.8;
// How much of the body's shift the feet accept. Below 1, so that the shift dies away.
constexpr double kShiftKept = 0.9;
// In leg lengths.
constexpr double kFurthestHold = 0.25;
constexpr float kOnFloor = 0.035F;
constexpr float kInAir = 0.35F;
// A lifted foot's say in where the body goes, next to 1 more for a planted one.
constexpr float kLeastSay = 0.3F;
// Radians. A nearly straight knee would snap to make up for a few millimetres.
constexpr float kMostKneeChange = 0.052F;
// Of its bend. Uneven ground bends the knees much further, and other proportions then need more of a change.
constexpr float kKneeGive = 0.3F;
constexpr float kLooseKnee = 0.45F;  // radians of bend, from which on it gives for a long foot too
// The slope from which on a foot goes exactly where the source's is, since that may be on a tread.
constexpr double kStepped = 0.15;
constexpr double kTreadReach = 0.15;  // metres
constexpr float kSteepestTread = 0.7F;
// Of a source's clearance, what a longer foot keeps at the least as it swings.
constexpr float kLeastClearance = 0.25F;
constexpr float kBodyShare = 0.25F;  // of what one long foot must rise more than the other
constexpr float kBall = 0.7F;        // of the way from the ankle to the tip of a foot
constexpr float kMostToeBend = 1;    // radians
// In leg lengths. A source's foot that is further under the floor than this is on a floor that is not known.
constexpr float kDeepestSlip = 0.12F;

float ramp(float value, float zero, float one) {
  return std::clamp((value - zero) / (one - zero), 0.0F, 1.0F);
}

Ground flat(const Vec3& vector) { return {vector.x(), vector.z()}; }

Ground at_most(const Ground& step, double length) {
  return step.norm() > length ? Ground(step * (length / step.norm())) : step;
}

// How far the ankle must rise for a foot and its toes that are turned like this to stay out of the floor.
float heel_lift(const Sole& sole, const Quat& turn, const Quat& toe_turn, const Quat& shin_turn) {
  if (sole.skin.empty()) return std::max(0.0F, sole.toe.y() - (turn * sole.toe).y());
  const Vec3 up = turn.conjugate() * Vec3::UnitY();
  const Vec3 bend = toe_turn.conjugate() * Vec3::UnitY() - up;
  const Vec3 lean = shin_turn.conjugate() * Vec3::UnitY() - up;
  const float hinge = sole.toe.dot(bend);
  float lowest = HUGE_VALF;
  for (const auto& [place, toe_share, shin_share] : sole.skin)
    lowest = std::min(lowest, place.dot(up + toe_share * bend + shin_share * lean) - toe_share * hinge);
  return -lowest - sole.height;
}

// The sine of the angle by which a foot or its toes point down.
float pitch_of(const Quat& turn) { return std::max(0.0F, -(turn * Vec3::UnitZ()).y()); }

Quat raised(const Quat& turn, float angle) { return turn * rotation_from_vector(-angle * Vec3::UnitX()); }

// A longer foot lifts its heel as high with less of a tilt.
Quat eased_tilt(const Quat& turn, float source_lever, float target_lever, float planted) {
  const float excess = std::max(0.0F, 1 - (source_lever + 1e-9F) / (target_lever + 1e-9F));
  return raised(turn, pitch_of(turn) * planted * excess);
}

// Toes bend against the floor. Those of a foot that lies on its instep do not.
Quat bent_toes(const Quat& turn, float length, float clearance) {
  if (length == 0) return turn;
  const float excess = std::asin(std::min(pitch_of(turn), 1.0F)) - std::asin(ramp(clearance, 0, length));
  return raised(turn, std::clamp(excess, 0.0F, kMostToeBend) * ramp((turn * Vec3::UnitY()).y(), 0, 0.4F));
}

float knee_bend(const Stride& stride) {
  const Vec3 thigh = stride.knee - stride.hip;
  const Vec3 shin = stride.ankle - stride.knee;
  return std::atan2(thigh.cross(shin).norm(), thigh.dot(shin));
}

// The nearest to `wanted`, from the hip, that a small change at the knee gives. Height yields, so nothing
// slides.
Vec3 within_easy_reach(const Stride& stride, const Vec3& wanted, float give) {
  const Vec3 thigh = stride.knee - stride.hip;
  const Vec3 shin = stride.ankle - stride.knee;
  const float bend = knee_bend(stride);
  const auto reach = [&](float angle) {
    const float cosine = std::cos(std::clamp(angle, 0.0F, static_cast<float>(EIGEN_PI)));
    return thigh.squaredNorm() + shin.squaredNorm() + 2 * thigh.norm() * shin.norm() * cosine;
  };
  const float change = kMostKneeChange + give * bend;
  const float squared = std::max(std::min(wanted.squaredNorm(), reach(bend - change)), reach(bend + change));
  const float height = std::sqrt(std::max(0.0F, squared - static_cast<float>(flat(wanted).squaredNorm())));
  // Height does little for the reach of a leg that lies level.
  const float steepness = ramp(std::abs(wanted.normalized().y()), 0.3F, 0.7F);
  return {wanted.x(), std::lerp(wanted.y(), std::copysign(height, wanted.y()), steepness), wanted.z()};
}

// Raises each ankle by what it `needs`, and at least to where its sole `touches`. Those and the `goals` count
// from the hips. Returns how far the body rises: little more than both feet need, since a planted leg cannot
// stretch. A knee that is well bent gives the rest.
float raise_feet(const std::array<Stride, 2>& strides, const std::array<float, 2>& needs,
                 const std::array<float, 2>& touches, float give, std::array<Vec3, 2>& goals) {
  const auto goal_after = [&](int side, float rise) {
    const float more = needs[side] - rise;
    const float loose = more > 0 ? kKneeGive * ramp(knee_bend(strides[side]), kLooseKnee, 2 * kLooseKnee) : 0;
    return within_easy_reach(strides[side], goals[side] + more * Vec3::UnitY(), std::max(give, loose));
  };
  const float shared = std::min(needs[0], needs[1]) + kBodyShare * std::abs(needs[0] - needs[1]);
  const float rise =
      std::max({shared, touches[0] - goal_after(0, shared).y(), touches[1] - goal_after(1, shared).y()});
  goals = {goal_after(0, rise), goal_after(1, rise)};
  return rise;
}

// Where the target's ankle is if the middle of its footprint is on that of the source's.
Vec3 centred_ankle(const Stride& stride, const Sole& source, const Sole& target) {
  const Vec3 forward = (stride.foot_turn * Vec3::UnitX()).cross(Vec3::UnitY());
  return stride.source_ankle + stride.foot_turn * (source.toe - target.toe) +
         (target.toe.z() - source.toe.z()) / 2 * forward;
}

// An edge under the foot is no slope to follow.
Tread tread_under(const Surface& surface, float scale, const Ground& ankle, const Ground& toe) {
  if (surface.terrain == nullptr) return {scale * surface.level};
  const auto height = [&](const Ground& point) { return scale * surface.height(point / scale); };
  const Ground middle = (ankle + toe) / 2;
  const double reach = kTreadReach * scale;
  Slope slope;
  for (const int axis : {0, 1}) {
    const float ahead = height(middle + reach * Ground::Unit(axis)) - height(middle);
    const float behind = height(middle) - height(middle - reach * Ground::Unit(axis));
    slope[axis] =
        std::clamp(0.0F, std::min(ahead, behind), std::max(ahead, behind)) / static_cast<float>(reach);
  }
  slope *= ramp(slope.norm(), 2 * kSteepestTread, kSteepestTread);
  return {std::max(height(ankle), height(toe) - slope.dot((toe - ankle).cast<float>())), slope};
}

}  // namespace

void Footprints::move(const Placement& placement) {
  for (Print& print : feet) {
    for (Ground* point : {&print.source_ankle, &print.source_toe, &print.ankle, &print.toe})
      *point = placement(*point);
  }
}

Footing::Footing(const std::array<Sole, 2>& source, const std::array<Sole, 2>& target, float leg_length,
                 float scale)
    : source_(source), target_(target), leg_length_(leg_length), scale_(scale) {
  // A skeleton without toe joints has feet all the same.
  for (const int side : {0, 1}) {
    if (source_[side].toe.isZero()) source_[side].toe = target_[side].toe;
    Sole& own = target_[side];
    is_measured_ = is_measured_ || !own.skin.empty() || !source_[side].skin.empty();
    float front = 0;
    for (const SolePoint& point : own.skin) {
      toes_[side] = std::max(toes_[side], point.toe_share * (point.place - own.toe).z());
      front = std::max(front, point.place.z());
    }
    if (own.toe.isZero()) {
      own.toe = source_[side].toe;
      if (front > 0) own.toe.z() = std::max(own.toe.z(), kBall * front);
      levers_[side] = std::hypot(front, own.toe.y());
    }
    levers_[side] = std::max(levers_[side], own.toe.norm());
  }
}

Footing::Footfall Footing::fall(int side, const Tread& tread, Stride& stride) const {
  const Sole& source = source_[side];
  const Sole& target = target_[side];
  // Heights are worked out as if the ground under the foot were level.
  const Quat tilt = tilt_of(tread.slope);
  const float upright = (tilt * Vec3::UnitY()).y();
  Quat turn = tilt.conjugate() * stride.foot_turn;
  const Quat shin_turn = tilt.conjugate() * stride.shin_turn;
  const Quat source_toe_turn = tilt.conjugate() * stride.source_toe_turn;
  const float rise = (stride.source_ankle.y() - tread.height) * upright - source.height;
  float source_lift = heel_lift(source, turn, source_toe_turn, shin_turn);
  float clearance = rise - source_lift;
  if (is_measured_ && clearance < 0) {
    // A source's foot that is a little in the floor is laid on it: by less of a tilt, and then by a lift.
    const float slip = -clearance * ramp(-clearance / leg_length_, 2 * kDeepestSlip, kDeepestSlip);
    turn = raised(turn, std::min(slip / (source.toe.norm() + 1e-9F), pitch_of(turn)));
    source_lift = heel_lift(source, turn, source_toe_turn, shin_turn);
    clearance += slip;
  }
  const float airborne = ramp(clearance / leg_length_, kOnFloor, kInAir);
  Footfall result{.planted = 1 - airborne * airborne * (3 - 2 * airborne)};
  turn = eased_tilt(turn, source.toe.norm(), levers_[side], result.planted);
  const Quat toe_turn = bent_toes(tilt.conjugate() * stride.toe_turn, toes_[side], clearance);
  float lift = heel_lift(target, turn, toe_turn, shin_turn);
  if (is_measured_) {
    // A longer foot uses up the source's clearance before its ankle has to go higher than the source's.
    const float excess = std::max(0.0F, lift - source_lift);
    const float room = std::max(clearance, 0.0F);
    lift -= excess;
    result.raise = std::max(0.0F, excess - (1 - kLeastClearance) * room) / upright;
    result.spare = (room - excess) / upright;
  }
  result.height = tread.height + (clearance + target.height + lift) / upright;
  stride.foot_turn = tilt * turn;
  stride.toe_turn = tilt * toe_turn;
  return result;
}

Vec3 Footing::plant(const Ground& origin, std::array<Stride, 2>& strides, Footprints& prints) const {
  std::array<Vec3, 2> misses{Vec3::Zero(), Vec3::Zero()};  // from each ankle to where it is held
  std::array<Footfall, 2> falls;
  std::array<double, 2> steps{};
  std::array<Slope, 2> slopes;
  for (const int side : {0, 1}) {
    Stride& stride = strides[side];
    Footprints::Print& print = prints.feet[side];
    const Ground source_ankle = origin + flat(stride.source_ankle);
    const Ground source_toe = source_ankle + flat(stride.foot_turn * source_[side].toe);
    const Tread tread = tread_under(prints.surface, scale_, source_ankle, source_toe);
    slopes[side] = tread.slope;
    falls[side] = fall(side, tread, stride);
    misses[side].y() = falls[side].height - stride.ankle.y();
    if (prints.exist) {
      const Ground ankle_step = source_ankle - print.source_ankle;
      const Ground toe_step = source_toe - print.source_toe;
      const Ground held = toe_step.norm() < ankle_step.norm()
                              ? Ground(print.toe + toe_step - flat(stride.foot_turn * target_[side].toe))
                              : Ground(print.ankle + ankle_step);
      const Ground miss = at_most(held - origin - flat(stride.ankle), kFurthestHold * leg_length_);
      misses[side] += Place(miss.x(), 0, miss.y()).cast<float>();
      steps[side] = std::min(ankle_step.norm(), toe_step.norm());
    }
    print.source_ankle = source_ankle;
    print.source_toe = source_toe;
  }
  const std::array planted = {falls[0].planted, falls[1].planted};
  const auto shared_miss = [&] {
    const float right = (planted[1] + kLeastSay) / (planted[0] + planted[1] + 2 * kLeastSay);
    return Vec3(misses[0] + right * (misses[1] - misses[0]));
  };
  const Ground accepted = kShiftKept * flat(shared_miss());
  for (const int side : {0, 1}) {
    Ground drift = accepted - flat(misses[side]);
    if (!prints.exist) drift.setZero();
    if (prints.surface.terrain != nullptr) {
      const Stride& stride = strides[side];
      const Ground uphill =
          prints.surface.mean_slope((origin + flat(stride.source_ankle)) / scale_).cast<double>();
      const Vec3 off = centred_ankle(stride, source_[side], target_[side]) - stride.ankle - misses[side];
      drift += uphill.dot(flat(off) - drift) / std::max(uphill.squaredNorm(), kStepped * kStepped) * uphill;
    }
    if (prints.exist)
      drift = at_most(drift,
                      kDriftShare * steps[side] + kSwingShare * std::max(0.0, steps[side] - steps[1 - side]));
    misses[side] += Place(drift.x(), 0, drift.y()).cast<float>();
    const Vec3 beside = strides[side].ankle + misses[side] - strides[side].source_ankle;
    misses[side].y() += planted[side] * slopes[side].dot(flat(beside).cast<float>());
  }
  Vec3 shift = shared_miss();
  const float give = prints.surface.terrain != nullptr ? kKneeGive : 0;
  std::array<Vec3, 2> goals;  // from the hips
  std::array<float, 2> needs{};
  std::array<float, 2> touches{};
  for (const int side : {0, 1}) {
    const Stride& stride = strides[side];
    Footprints::Print& print = prints.feet[side];
    print.ankle = origin + flat(stride.ankle + misses[side]);
    print.toe = print.ankle + flat(stride.foot_turn * target_[side].toe);
    // A foot that is lifted while the other stands is free to be where its leg points.
    const float held = 1 - std::max(0.0F, planted[1 - side] - planted[side]);
    const Vec3 rest = (misses[side] - shift).cwiseProduct(Vec3(held, planted[side], held));
    goals[side] = within_easy_reach(stride, stride.ankle + rest - stride.hip, give);
    touches[side] = (stride.ankle + misses[side] - shift - stride.hip).y() - falls[side].spare;
    needs[side] = std::max(falls[side].raise, touches[side] - goals[side].y());
  }
  if (needs[0] > 0 || needs[1] > 0) shift.y() += raise_feet(strides, needs, touches, give, goals);
  for (const int side : {0, 1}) strides[side].ankle = strides[side].hip + goals[side];
  prints.exist = true;
  return shift;
}

}  // namespace ardy
