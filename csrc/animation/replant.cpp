#include "animation/replant.h"

#include <algorithm>
#include <cmath>

namespace ardy {
namespace {

// Weights in a least-squares fit of each foot's offset, beside 1 for a change in a lifted foot's.
constexpr double kPlantedStep = 1e4;
constexpr double kPlantedHeight = 1e2;
constexpr double kNoOffset = 0.05;
// A nearly straight knee would snap to gain a few millimetres, so a leg uses at most this share of its slack.
constexpr float kSlackShare = 0.8F;

// What one frame's offset should be, and how it should differ from the one before, on each axis.
struct Wish {
  Eigen::Array3d offset = Eigen::Array3d::Zero();
  Eigen::Array3d offset_weight = Eigen::Array3d::Constant(kNoOffset);
  Eigen::Array3d step = Eigen::Array3d::Zero();
  double step_weight = 1;
};

// The offsets that fit best and are zero at both ends, by the Thomas algorithm.
std::vector<Eigen::Array3d> fit(const std::vector<Wish>& wishes) {
  std::vector<Eigen::Array3d> offsets(wishes.size(), Eigen::Array3d::Zero());
  std::vector<Eigen::Array3d> of_next = offsets;
  for (size_t frame = 1; frame + 1 < wishes.size(); ++frame) {
    const Wish& own = wishes[frame];
    const Wish& next = wishes[frame + 1];
    const Eigen::Array3d total =
        own.offset_weight + own.step_weight * (1 - of_next[frame - 1]) + next.step_weight;
    of_next[frame] = next.step_weight / total;
    offsets[frame] = (own.offset_weight * own.offset + own.step_weight * (offsets[frame - 1] + own.step) -
                      next.step_weight * next.step) /
                     total;
  }
  for (size_t frame = wishes.size() - 1; frame-- > 1;) offsets[frame] += of_next[frame] * offsets[frame + 1];
  return offsets;
}

// The ankle and the toe in each frame.
std::vector<std::array<Place, 2>> track(const Skeleton& skeleton, const Leg& leg,
                                        std::span<const Pose> frames) {
  std::vector<Vec3> positions(skeleton.size());
  std::vector<std::array<Place, 2>> places;
  for (const Pose& pose : frames) {
    skeleton.positions_from_world(Vec3::Zero(), pose.world, positions);
    places.push_back(
        {pose.root + positions[leg.bones.end].cast<double>(), pose.root + positions[leg.toe].cast<double>()});
  }
  return places;
}

std::vector<Wish> wishes_of(const Skeleton& skeleton, const Leg& leg, int side,
                            std::span<const Pose> original, std::span<const Pose> edited) {
  const auto was = track(skeleton, leg, original);
  const auto is = track(skeleton, leg, edited);
  std::vector<Wish> wishes(edited.size());
  for (size_t frame = 1; frame < wishes.size(); ++frame) {
    // A foot rolls from heel to toe, so whichever planted point moves less is the one that bears it.
    double least = HUGE_VAL;
    for (const int point : {0, 1}) {
      const Place step = was[frame][point] - was[frame - 1][point];
      const int contact = 2 * side + point;
      if (!edited[frame].contacts[contact] || !edited[frame - 1].contacts[contact] || step.norm() >= least)
        continue;
      least = step.norm();
      wishes[frame] = {.offset = {0, was[frame][point].y() - is[frame][point].y(), 0},
                       .offset_weight = {kNoOffset, kPlantedHeight, kNoOffset},
                       .step = step - (is[frame][point] - is[frame - 1][point]),
                       .step_weight = kPlantedStep};
    }
  }
  return wishes;
}

void move_ankle(const Skeleton& skeleton, const Limb& leg, const Vec3& offset, std::span<Vec3> positions,
                Pose& pose) {
  skeleton.positions_from_world(Vec3::Zero(), pose.world, positions);
  const Vec3 thigh = positions[leg.middle] - positions[leg.top];
  const Vec3 shin = positions[leg.end] - positions[leg.middle];
  const float reach = std::lerp((thigh + shin).norm(), thigh.norm() + shin.norm(), kSlackShare);
  Vec3 wanted = thigh + shin + offset;
  if (wanted.norm() > reach) {
    // Height yields where the leg is upright, so that nothing slides.
    const float squared = reach * reach - wanted.x() * wanted.x() - wanted.z() * wanted.z();
    if (squared > reach * reach / 2) wanted.y() = std::copysign(std::sqrt(squared), wanted.y());
    wanted *= reach / wanted.norm();
  }
  const std::array before{pose.world[leg.top], pose.world[leg.middle]};
  reach_with_two_bones(leg, positions[leg.top] + wanted, Vec3::Zero(), positions, pose.world);
  // Twist joints go along with the bone that they are on.
  for (int joint = leg.top + 1; joint < skeleton.size(); ++joint) {
    if (joint == leg.middle || !skeleton.is_within(joint, leg.top) || skeleton.is_within(joint, leg.end))
      continue;
    const bool is_lower = skeleton.is_within(joint, leg.middle);
    pose.world[joint] = pose.world[is_lower ? leg.middle : leg.top] * before[is_lower ? 1 : 0].conjugate() *
                        pose.world[joint];
  }
}

}  // namespace

std::vector<Leg> legs_of(const Figure& figure) {
  std::vector<Leg> legs;
  for (int foot = 0; figure.can_be_cleaned_up() && foot < kContacts; foot += 2) {
    const int knee = figure.skeleton.parent(figure.feet[foot]);
    legs.push_back({{figure.skeleton.parent(knee), knee, figure.feet[foot]}, figure.feet[foot + 1]});
  }
  return legs;
}

void replant_feet(const Skeleton& skeleton, std::span<const Leg> legs, std::span<const Pose> original,
                  std::span<Pose> edited) {
  std::vector<Vec3> positions(skeleton.size());
  for (int side = 0; side < std::ssize(legs); ++side) {
    const auto offsets = fit(wishes_of(skeleton, legs[side], side, original, edited));
    for (size_t frame = 1; frame + 1 < edited.size(); ++frame)
      move_ankle(skeleton, legs[side].bones, offsets[frame].matrix().cast<float>(), positions, edited[frame]);
  }
}

}  // namespace ardy
