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
// The slope from which on a foot goes exactly where the source's is, since that may be on a tread.
constexpr double kStepped = 0.15;
constexpr double kTreadReach = 0.15;  // metres
constexpr float kSteepestTread = 0.7F;

float ramp(float value, float zero, float one) {
  return std::clamp((value - zero) / (one - zero), 0.0F, 1.0F);
}

Ground flat(const Vec3& vector) { return {vector.x(), vector.z()}; }

Ground at_most(const Ground& step, double length) {
  return step.norm() > length ? Ground(step * (length / step.norm())) : step;
}

// How far the ankle must rise for a foot that is turned like this to stay out of the floor.
float heel_lift(const Sole& sole, const Quat& turn) {
  return std::max(0.0F, sole.toe.y() - (turn * sole.toe).y());
}

// A longer foot lifts its heel as high with less of a tilt.
Quat eased_tilt(const Quat& turn, const Sole& source, const Sole& target, float planted) {
  const float excess = std::max(0.0F, 1 - (source.toe.norm() + 1e-9F) / (target.toe.norm() + 1e-9F));
  const float tilt = std::max(0.0F, -(turn * Vec3::UnitZ()).y());
  return turn * Quat(Eigen::AngleAxisf(-tilt * planted * excess, Vec3::UnitX()));
}

// The nearest to `wanted`, from the hip, that a small change at the knee gives. Height yields, so nothing
// slides.
Vec3 within_easy_reach(const Stride& stride, const Vec3& wanted, float give) {
  const Vec3 thigh = stride.knee - stride.hip;
  const Vec3 shin = stride.ankle - stride.knee;
  const float bend = std::atan2(thigh.cross(shin).norm(), thigh.dot(shin));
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

// Where the target's ankle is if the middle of its footprint is on that of the source's.
Vec3 centred_ankle(const Stride& stride, const Sole& source, const Sole& target) {
  const Vec3 forward = (stride.foot_turn * Vec3::UnitX()).cross(Vec3::UnitY());
  return stride.source_ankle + stride.foot_turn * (source.toe - target.toe) +
         (target.toe.z() - source.toe.z()) / 2 * forward;
}

// The ground under a foot.
struct Tread {
  float height = 0;  // under the ankle
  Slope slope = Slope::Zero();
};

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
    if (target_[side].toe.isZero()) target_[side].toe = source_[side].toe;
  }
}

Vec3 Footing::plant(const Ground& origin, std::array<Stride, 2>& strides, Footprints& prints) const {
  std::array<Vec3, 2> misses{Vec3::Zero(), Vec3::Zero()};  // from each ankle to where it is held
  std::array<float, 2> planted{};
  std::array<double, 2> steps{};
  std::array<Slope, 2> slopes;
  for (const int side : {0, 1}) {
    Stride& stride = strides[side];
    Footprints::Print& print = prints.feet[side];
    const Ground source_ankle = origin + flat(stride.source_ankle);
    const Ground source_toe = source_ankle + flat(stride.foot_turn * source_[side].toe);
    // Heights are worked out as if the ground under the foot were level.
    const Tread tread = tread_under(prints.surface, scale_, source_ankle, source_toe);
    const Quat tilt = tilt_of(tread.slope);
    const float upright = (tilt * Vec3::UnitY()).y();
    slopes[side] = tread.slope;
    stride.foot_turn = tilt.conjugate() * stride.foot_turn;
    const float clearance = (stride.source_ankle.y() - tread.height) * upright - source_[side].height -
                            heel_lift(source_[side], stride.foot_turn);
    const float airborne = ramp(clearance / leg_length_, kOnFloor, kInAir);
    planted[side] = 1 - airborne * airborne * (3 - 2 * airborne);
    stride.foot_turn = eased_tilt(stride.foot_turn, source_[side], target_[side], planted[side]);
    misses[side].y() =
        tread.height +
        (clearance + target_[side].height + heel_lift(target_[side], stride.foot_turn)) / upright -
        stride.ankle.y();
    stride.foot_turn = tilt * stride.foot_turn;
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
  for (const int side : {0, 1}) {
    Stride& stride = strides[side];
    Footprints::Print& print = prints.feet[side];
    print.ankle = origin + flat(stride.ankle + misses[side]);
    print.toe = print.ankle + flat(stride.foot_turn * target_[side].toe);
    // A foot that is lifted while the other stands is free to be where its leg points.
    const float held = 1 - std::max(0.0F, planted[1 - side] - planted[side]);
    const Vec3 rest = (misses[side] - shift).cwiseProduct(Vec3(held, planted[side], held));
    stride.ankle = stride.hip + within_easy_reach(stride, stride.ankle + rest - stride.hip, give);
  }
  prints.exist = true;
  return shift;
}

}  // namespace ardy
