#include "animation/inertialiser.h"

namespace ardy {
namespace {

Vec3 difference(const Pose& from, const Pose& to, size_t channel) {
  if (channel < from.world.size())
    return rotation_vector(to.world[channel] * from.world[channel].conjugate());
  if (channel == from.world.size()) return (to.root - from.root).cast<float>();
  return {0, static_cast<float>(wrapped(to.heading - from.heading)), 0};
}

}  // namespace

void Inertialiser::absorb(const Pose& shown, const Pose& shown_before, const Pose& fresh,
                          const Pose& fresh_before) {
  is_at_rest_ = false;
  for (size_t channel = 0; channel < channels_.size(); ++channel) {
    Easing& easing = channels_[channel];
    const Vec3 jump = difference(fresh, shown, channel);
    easing.value = channel < shown.world.size()
                       ? rotation_vector(rotation_from_vector(easing.value) * rotation_from_vector(jump))
                       : Vec3(easing.value + jump);
    easing.velocity += difference(shown_before, shown, channel) - difference(fresh_before, fresh, channel);
  }
}

void Inertialiser::approach(const Pose& from, const Pose& to, int frames) {
  is_at_rest_ = false;
  for (size_t channel = 0; channel < channels_.size(); ++channel) {
    channels_[channel].step(difference(from, to, channel), frames);
  }
}

void Inertialiser::relax(int frames, const Vec3& root_offset, int root_frames) {
  if (is_at_rest_ && root_offset.isZero(0)) return;
  is_at_rest_ = true;
  for (Easing& easing : channels_) {
    const bool is_root = &easing == &channels_[channels_.size() - 2];
    easing.step(is_root ? root_offset : Vec3::Zero(), is_root && root_frames > 0 ? root_frames : frames);
    is_at_rest_ = is_at_rest_ && easing.value.isZero(0) && easing.velocity.isZero(0);
  }
}

void Inertialiser::apply(Pose& pose) const {
  if (is_at_rest_) return;
  const size_t joints = pose.world.size();
  for (size_t joint = 0; joint < joints; ++joint) {
    const Vec3& offset = channels_[joint].value;
    if (!offset.isZero(0)) pose.world[joint] = rotation_from_vector(offset) * pose.world[joint];
  }
  pose.root += channels_[joints].value.cast<double>();
  pose.heading = static_cast<float>(wrapped(pose.heading + channels_[joints + 1].value.y()));
}

void Inertialiser::turn(const Quat& rotation) {
  for (Easing& easing : channels_) easing.turn(rotation);
}

void blend_poses(const Pose& from, const Pose& to, float share, Pose& out) {
  for (size_t joint = 0; joint < from.world.size(); ++joint) {
    const float toward = from.world[joint].dot(to.world[joint]) < 0 ? -share : share;
    out.world[joint] =
        Quat((1 - share) * from.world[joint].coeffs() + toward * to.world[joint].coeffs()).normalized();
  }
  out.heading = static_cast<float>(wrapped(from.heading + share * wrapped(to.heading - from.heading)));
  out.root = from.root + static_cast<double>(share) * (to.root - from.root);
  for (const int side : {0, 1})
    out.hands[side] = from.hands[side] + std::min(share, 1.0F) * (to.hands[side] - from.hands[side]);
  out.contacts = share < 0.5F ? from.contacts : to.contacts;
}

}  // namespace ardy
