#include "animation/loop.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"

namespace ardy {
namespace {

constexpr int kLeastSteps = 4;
// In seconds.
constexpr double kLatestStart = 20;
constexpr double kLongestCycle = 12;
constexpr double kVelocityTime =
    0.15;                          // a difference in velocity counts as the gap that it opens in this time
constexpr double kKinkTime = 0.2;  // a kink is rounded off over this, to each side of the seam
// What a choice of cycles costs, beside the seam's gap as a share of how far the body strays within them.
constexpr float kHalfCycleCost = 8;    // times the fourth power of that share
constexpr float kLengthCost = 1;       // at most
constexpr float kLengthLeeway = 0.4F;  // the squared log of their length over the wanted one that costs half
constexpr float kContactCost = 0.03F;  // for each contact that differs at the seam
constexpr float kBriskCost = 0.2F;     // for a seam at the liveliest frame
constexpr float kPauseCost = 8;        // for leaving out the action, as the pause between two throws does
constexpr float kMostOfAction = 0.55F;
constexpr float kLeastStray = 0.05F;  // metres a joint; less is keeping still
// Any less is not meant.
constexpr double kSlightTurnRate = 0.12;  // radians a second
constexpr double kSlightSpeed = 0.08;     // metres a second
constexpr double kSteadyTurn = 0.8;       // radians by which a body that keeps turning may lead or lag

// Each joint's place and velocity, in a column for each frame, as seen from the ground under the pelvis.
Eigen::MatrixXf features_of(const Skeleton& skeleton, std::span<const Pose> frames, double fps) {
  const int joints = skeleton.size();
  Eigen::MatrixXf features(6 * joints, std::ssize(frames));
  std::vector<Vec3> now(joints);
  std::vector<Vec3> other(joints);
  for (int frame = 0; frame < std::ssize(frames); ++frame) {
    const Pose& pose = frames[frame];
    const auto place = [&](const Pose& each, std::span<Vec3> positions) {
      const Place root = each.root - Place(pose.root.x(), 0, pose.root.z());
      skeleton.positions_from_world(root.cast<float>(), each.world, positions);
    };
    place(pose, now);
    place(frames[frame > 0 ? frame - 1 : 1], other);
    const Quat unturn = heading_rotation(-pose.heading);
    const auto weight = static_cast<float>((frame > 0 ? 1 : -1) * kVelocityTime * fps);
    for (Eigen::Index joint = 0; joint < joints; ++joint) {
      features.block<3, 1>(6 * joint, frame) = unturn * now[joint];
      features.block<3, 1>(6 * joint + 3, frame) = unturn * (weight * (now[joint] - other[joint]));
    }
  }
  return features / std::sqrt(static_cast<float>(joints));
}

double sinc(double angle) { return std::abs(angle) < 1e-9 ? 1 : std::sin(angle) / angle; }

// Offsets for a value that changes by `step(frame)` from each frame to the next, and misses its first value
// by `gap` in the end. They close the gap, and give the seam the acceleration of the frames beside it.
class Mend {
 public:
  template <class Step>
  Mend(int steps, double fps, const Vec3& gap, const Step& step)
      : steps_(static_cast<float>(steps)),
        width_(std::clamp(std::round(static_cast<float>(kKinkTime * fps)), 1.0F, std::floor(steps_ / 2))),
        gap_(gap),
        kink_(step(0) - step(steps - 1) - (step(1) - step(0) + step(steps - 1) - step(steps - 2)) / 2) {}

  [[nodiscard]] Vec3 at(int frame) const {
    const auto place = static_cast<float>(frame);
    const float nearness = std::max(width_ - std::min(place, steps_ - place), 0.0F);
    return (place / steps_ - 0.5F) * gap_ + nearness * nearness / (4 * width_) * kink_;
  }

 private:
  float steps_;
  float width_;
  Vec3 gap_;
  Vec3 kink_;
};

// For frames that do not travel.
void close_in_place(const Skeleton& skeleton, double fps, std::span<Pose> frames) {
  const int steps = static_cast<int>(frames.size()) - 1;
  std::vector local(frames.size(), frames[0].world);
  for (int frame = 0; frame <= steps; ++frame) skeleton.local_from_world(frames[frame].world, local[frame]);
  for (int joint = 0; joint < skeleton.size(); ++joint) {
    const auto change = [&](int from, int to) {
      return rotation_vector(local[to][joint] * local[from][joint].conjugate());
    };
    const Mend mend(steps, fps, change(steps, 0), [&](int frame) { return change(frame, frame + 1); });
    for (int frame = 0; frame < steps; ++frame)
      local[frame][joint] = (rotation_from_vector(mend.at(frame)) * local[frame][joint]).normalized();
  }
  const auto change = [&](int from, int to) {
    return Vec3((frames[to].root - frames[from].root).cast<float>());
  };
  const Mend root(steps, fps, change(steps, 0), [&](int frame) { return change(frame, frame + 1); });
  const double turn = wrapped(frames[0].heading - frames[steps].heading);
  std::vector<Vec3> positions(skeleton.size());
  for (int frame = 0; frame < steps; ++frame) {
    Pose& pose = frames[frame];
    pose.root += root.at(frame).cast<double>();
    pose.heading = static_cast<float>(wrapped(pose.heading + (1.0 * frame / steps - 0.5) * turn));
    for (const int side : {0, 1})
      pose.hands[side] = (pose.hands[side] + static_cast<float>(frame) / static_cast<float>(steps) *
                                                 (frames[0].hands[side] - frames[steps].hands[side]))
                             .cwiseMax(0)
                             .cwiseMin(1);
    skeleton.forward_kinematics(Vec3::Zero(), local[frame], positions, pose.world);
  }
  frames[steps] = frames[0];
}

void check_steps(std::span<const Pose> frames) {
  if (std::ssize(frames) <= kLeastSteps)
    fail("a loop takes at least ", kLeastSteps + 1, " frames, not ", frames.size());
}

}  // namespace

Cycles find_cycles(const Skeleton& skeleton, std::span<const Pose> frames, double fps, double seconds) {
  check_steps(frames);
  if (!(seconds > 0 && std::isfinite(seconds))) fail("a loop's duration must be positive, not ", seconds);
  const double wanted = std::clamp(seconds * fps, double{kLeastSteps}, static_cast<double>(frames.size()));
  const auto within = [&](double count, size_t most) {
    return static_cast<int>(std::min(count, static_cast<double>(most)));
  };
  const int starts = within(std::ceil(kLatestStart * fps), frames.size() - kLeastSteps);
  const int longest = within(wanted + kLongestCycle * fps, frames.size());
  frames = frames.first(within(starts + longest, frames.size()));
  const Eigen::MatrixXf features = features_of(skeleton, frames, fps);
  const auto gap = [&](int one, int other) { return (features.col(one) - features.col(other)).norm(); };

  float briskest = kLeastStray;
  for (int frame = 1; frame < std::ssize(frames); ++frame)
    briskest = std::max(briskest, gap(frame - 1, frame));
  Cycles best{0, kLeastSteps};
  float least = HUGE_VALF;
  std::vector<float> gaps;
  for (int first = 0; first < starts; ++first) {
    gaps.clear();
    for (int last = first; last <= first + longest && last < std::ssize(frames); ++last)
      gaps.push_back(gap(first, last));
    float furthest = std::ranges::max(gaps) + kLeastStray;
    // Near the end, the action may all be behind.
    for (int before = std::max(first + static_cast<int>(gaps.size()) - longest, 0); before < first; ++before)
      furthest = std::max(furthest, gap(first, before) + kLeastStray);
    float stray = 0;
    for (int steps = 1; steps < std::ssize(gaps); ++steps) {
      stray = std::max(stray, gaps[steps] + kLeastStray);
      const float misfit = gaps[steps] / stray;
      const auto stretch = static_cast<float>(std::log(steps / wanted));
      // Length counts for ever less, so that a whole cycle wins however short a loop is wanted.
      float cost = misfit + kHalfCycleCost * std::pow(misfit, 4.0F) +
                   kLengthCost * stretch * stretch / (kLengthLeeway + stretch * stretch) +
                   kPauseCost * std::max(kMostOfAction - stray / furthest, 0.0F) +
                   kBriskCost * gaps[1] / briskest;
      for (int foot = 0; foot < kContacts; ++foot)
        cost += frames[first].contacts[foot] != frames[first + steps].contacts[foot] ? kContactCost : 0;
      if (steps >= kLeastSteps && cost < least) {
        least = cost;
        best = {first, steps};
      }
    }
  }
  return best;
}

Travel::Travel(std::span<const Pose> frames) : start(ground_of(frames[0].root)) {
  const int steps = static_cast<int>(frames.size()) - 1;
  std::vector<double> turns{0};
  for (int frame = 0; frame < steps; ++frame)
    turns.push_back(turns.back() + wrapped(frames[frame + 1].heading - frames[frame].heading));
  // A pirouette is part of the pose, unlike a walk in a circle.
  turn = turns.back();
  for (int frame = 1; frame < steps; ++frame) {
    if (std::abs(turns[frame] - turns.back() * frame / steps) > kSteadyTurn) turn = wrapped(turns.back());
  }
  for (int frame = 0; frame < steps; ++frame)
    way += turned(ground_of(frames[frame + 1].root - frames[frame].root), -turn * (frame + 0.5) / steps);
  const auto miss = [&] { return Ground(ground_of(frames.back().root) - at(1)(start)); };
  const double chord = sinc(turn / 2);
  way += turned(miss(), -turn / 2) * chord / std::max(chord * chord, 0.1);
  rest = miss();
}

Placement Travel::at(double share) const {
  const double angle = share * turn;
  return {start + share * (sinc(angle / 2) * turned(way, angle / 2) + rest) - turned(start, angle), angle};
}

void close_loop(const Skeleton& skeleton, std::span<const Leg> legs, double fps, std::span<Pose> frames) {
  check_steps(frames);
  const std::vector<Pose> original(frames.begin(), frames.end());
  const auto steps = static_cast<double>(frames.size() - 1);
  Travel travel(frames);
  for (size_t frame = 0; frame < frames.size(); ++frame)
    travel.at(static_cast<double>(frame) / steps).inverse().move(frames[frame]);
  close_in_place(skeleton, fps, frames);

  const double seconds = steps / fps;
  if (std::abs(travel.turn) < std::min(kSlightTurnRate * (seconds + 1), std::numbers::pi / 2))
    travel.turn = 0;
  if (travel.way.norm() < kSlightSpeed * seconds) travel.way.setZero();
  travel.rest.setZero();
  for (size_t frame = 0; frame < frames.size(); ++frame)
    travel.at(static_cast<double>(frame) / steps).move(frames[frame]);
  replant_feet(skeleton, legs, original, frames);
}

}  // namespace ardy
