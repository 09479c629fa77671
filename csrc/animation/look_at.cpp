#include "animation/look_at.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "animation/placement.h"

namespace ardy {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;
// Radians.
// A point is given up at this yaw from the chest, and taken up again at the second.
constexpr float kBehind = 2.6F;
constexpr float kBeside = 1.9F;
constexpr float kOverhead = 1.3F;  // a point at a steeper pitch is not behind
// A turn that changes by more in a frame is eased: when the point has been moved, and when only the body has.
constexpr float kFollowedMove = 0.07F;
constexpr float kFollowedMotion = 0.3F;
constexpr double kSamePoint = 1;        // metres
constexpr float kNearestPoint = 0.15F;  // metres; a point inside the head has no direction

struct Angles {
  float yaw, pitch;

  explicit Angles(const Vec3& direction)
      : yaw(std::atan2(direction.x(), direction.z())),
        pitch(std::atan2(direction.y(), std::hypot(direction.x(), direction.z()))) {}

  [[nodiscard]] Quat rotation() const {
    return heading_rotation(yaw) * Quat(Eigen::AngleAxisf(-pitch, Vec3::UnitX()));
  }
};

void check_range(const char* name, float value, float most) {
  if (!(value >= 0 && value <= most)) fail("look_at's ", name, " must be from 0 to ", most, ", not ", value);
}

// Where the arms branch off.
int chest_of(const Skeleton& skeleton, int head) {
  for (int chest = skeleton.parent(head); chest > 0; chest = skeleton.parent(chest)) {
    for (int joint = chest + 1; joint < skeleton.size(); ++joint) {
      if (skeleton.parent(joint) == chest && !skeleton.is_within(head, joint)) return chest;
    }
  }
  return skeleton.parent(head);
}

int depth_of(const Skeleton& skeleton, int joint) {
  int depth = 0;
  for (; joint > 0; joint = skeleton.parent(joint)) ++depth;
  return depth;
}

}  // namespace

void Gaze::check() const {
  if (point) check_place("the point to look at", *point);
  check_range("max_yaw", style.max_yaw, 2.4F);
  check_range("max_pitch", style.max_pitch, 1.4F);
  check_range("spine", style.spine, 1);
  check_range("seconds", style.seconds, 10);
}

std::optional<int> head_of(const Figure& figure) {
  const auto& names = figure.skeleton.names();
  const auto head = static_cast<int>(std::ranges::find(names, "Head") - names.begin());
  if (!figure.humanoid || head == figure.skeleton.size() || figure.skeleton.parent(head) <= 0)
    return std::nullopt;
  return head;
}

LookAt::LookAt(const Figure& figure, int head, int fps)
    : figure_(figure),
      head_(head),
      chest_(chest_of(figure.skeleton, head)),
      fps_(static_cast<float>(fps)),
      shares_(figure.skeleton.size()),
      spine_(gaze_.style.spine) {
  const Skeleton& skeleton = figure.skeleton;
  const auto spine = static_cast<float>(depth_of(skeleton, chest_));
  const auto neck = static_cast<float>(depth_of(skeleton, head)) - spine;
  for (int joint = 1; joint < skeleton.size(); ++joint) {
    const auto depth = static_cast<float>(depth_of(skeleton, joint));
    shares_[joint] = skeleton.is_within(head, joint)
                         ? Share{std::min(depth / spine, 1.0F), std::max(depth - spine, 0.0F) / neck}
                         : shares_[skeleton.parent(joint)];
  }
}

void LookAt::aim(const Gaze& gaze, bool eases) {
  is_new_ = true;
  // A point that is far from the last gets a fresh look.
  if (!gaze.point || !gaze_.point || (*gaze.point - *gaze_.point).norm() > kSamePoint) has_given_up_ = false;
  has_last_ = has_last_ && eases;
  gaze_ = gaze;
  if (!eases) spine_ = gaze.style.spine;
}

Vec3 LookAt::turn_to(const Quat& wanted, bool sets_roll, const Pose& pose) const {
  const Quat& chest = pose.world[chest_];
  const Quat& head = pose.world[head_];
  const Vec3 direction = chest.conjugate() * wanted * Vec3::UnitZ();
  const Angles asked(direction);
  Angles allowed = asked;
  // Straight above and straight behind, yaw has no one value, so it fades there.
  const float sideways = smoothstep((kPi / 2 - std::abs(asked.pitch)) / (kPi / 2 - gaze_.style.max_pitch));
  allowed.yaw = sideways * smoothstep((kPi - std::abs(asked.yaw)) / (kPi - kBehind)) *
                std::clamp(asked.yaw, -gaze_.style.max_yaw, gaze_.style.max_yaw);
  allowed.pitch = std::clamp(asked.pitch, -gaze_.style.max_pitch, gaze_.style.max_pitch);
  const Quat& from = sets_roll ? wanted : head;
  const Quat change = chest * allowed.rotation() *
                      Angles(chest.conjugate() * from * Vec3::UnitZ()).rotation().conjugate() *
                      chest.conjugate();
  return rotation_vector(change * from * head.conjugate());
}

Vec3 LookAt::turn_to(const Place& point, float in_spine, const Pose& pose) const {
  const Skeleton& skeleton = figure_.skeleton;
  // The turn moves the head, so the second round looks from where the first would put it.
  Vec3 turn = Vec3::Zero();
  for (int round = 0; round < 2; ++round) {
    Vec3 way = (point - pose.root).cast<float>();
    for (int joint = head_; joint > 0; joint = skeleton.parent(joint)) {
      const int above = skeleton.parent(joint);
      way -= rotation_from_vector(shares_[above].of_turn(in_spine) * turn) *
             (pose.world[above] * skeleton.offset(joint));
    }
    turn = smoothstep(way.norm() / kNearestPoint) * turn_to(swing_between(Vec3::UnitZ(), way), false, pose);
  }
  return turn;
}

bool LookAt::is_behind(const Place& point, const Pose& pose) const {
  const Skeleton& skeleton = figure_.skeleton;
  Vec3 way = (point - pose.root).cast<float>();
  for (int joint = head_; joint > 0; joint = skeleton.parent(joint))
    way -= pose.world[skeleton.parent(joint)] * skeleton.offset(joint);
  const Angles angles(pose.world[chest_].conjugate() * way);
  return std::abs(angles.yaw) > (has_given_up_ ? std::max(kBeside, gaze_.style.max_yaw) : kBehind) &&
         std::abs(angles.pitch) < kOverhead;
}

void LookAt::apply(std::span<const Turn> turns, Pose& pose) {
  const int frames = std::max(static_cast<int>(std::lround(gaze_.style.seconds * fps_)), 1);
  const float pace = 1.0F / static_cast<float>(frames);
  spine_ = std::clamp(gaze_.style.spine, spine_ - pace, spine_ + pace);
  // A trunk that lies on the floor would twist into it.
  const float in_spine = spine_ * smoothstep((pose.world[chest_] * Vec3::UnitY()).y() / 0.6F);

  const bool gives_up = gaze_.point && is_behind(*gaze_.point, pose);
  if (std::exchange(has_given_up_, gives_up) != gives_up) is_new_ = true;
  const bool looks = gaze_.point && !gives_up;
  const Vec3 wanted = gaze_.point && looks ? turn_to(*gaze_.point, in_spine, pose) : Vec3::Zero();
  const Vec3 jump = std::exchange(wanted_, wanted) - wanted;
  const float followed = !looks ? 0 : std::exchange(is_new_, false) ? kFollowedMove : kFollowedMotion;
  // An action that throws the head about changes the turn, but not where the face should point.
  const Vec3 face = rotation_from_vector(wanted) * pose.world[head_] * Vec3::UnitZ();
  const float sweep = (std::exchange(face_, face) - face).norm();
  if (std::exchange(has_last_, true) && std::min(jump.norm(), sweep) > followed) {
    lag_.value += jump;
    frames_left_ = frames;
  }
  lag_.step(Vec3::Zero(), frames_left_);
  frames_left_ = std::max(frames_left_ - 1, 1);

  const Vec3 gazing = wanted + lag_.value;
  Vec3 turn = gazing;
  for (const Turn& each : turns) {
    if (each.weight > 0) turn += each.weight * (turn_to(each.rotation, true, pose) - gazing);
  }
  if (turn.isZero(0)) return;
  for (size_t joint = 1; joint < shares_.size(); ++joint) {
    if (const float share = shares_[joint].of_turn(in_spine); share > 0)
      pose.world[joint] = (rotation_from_vector(share * turn) * pose.world[joint]).normalized();
  }
}

void LookAt::turn(const Quat& rotation) {
  is_new_ = true;
  wanted_ = rotation * wanted_;
  face_ = rotation * face_;
  lag_.turn(rotation);
}

}  // namespace ardy
