#include "animation/target_track.h"

#include <algorithm>

#include "animation/easing.h"

namespace ardy {
namespace {

constexpr double kEaseSeconds = 0.5;  // before and after a target

}  // namespace

void TargetTrack::add(const Target& target) {
  auto from = std::ranges::lower_bound(targets_, target.first, {}, &Target::last);
  const auto to = std::ranges::upper_bound(targets_, target.last, {}, &Target::first);
  std::vector<Target> pieces{target};
  if (from < to) {
    if (from->first < target.first) pieces.insert(pieces.begin(), *from)->last = target.first;
    if ((to - 1)->last > target.last) pieces.emplace_back(*(to - 1)).first = target.last + 1e-9;
    from = targets_.erase(from, to);
  }
  targets_.insert(from, pieces.begin(), pieces.end());
}

void TargetTrack::clear(const ConstraintSet& clock, Frame frame, int fps) {
  const auto [before, after] = pulls(clock, frame, fps);
  const Pull& strongest = before.weight >= after.weight ? before : after;
  std::vector<Target> fading;
  if (strongest.weight > 0) {
    Target& target = fading.emplace_back(*strongest.target);
    target.first = target.last = clock.seconds_at(frame);
    target.strength = before.weight + after.weight;
  }
  targets_ = std::move(fading);
}

void TargetTrack::forget_before(double seconds) {
  targets_.erase(targets_.begin(),
                 std::ranges::lower_bound(targets_, seconds - 2 * kEaseSeconds, {}, &Target::last));
}

const Target* TargetTrack::next(const ConstraintSet& clock, Frame frame) const {
  const auto found = std::ranges::lower_bound(targets_, frame, {},
                                              [&](const Target& each) { return clock.frame_at(each.first); });
  return found == targets_.end() ? nullptr : &*found;
}

std::array<TargetTrack::Pull, 2> TargetTrack::pulls(const ConstraintSet& clock, Frame frame, int fps) const {
  if (targets_.empty()) return {};
  const Target* after = next(clock, frame + 1);
  const Target* before = after == targets_.data() ? nullptr : after != nullptr ? after - 1 : &targets_.back();
  const auto frames_to = [&](double seconds) { return static_cast<float>(clock.frame_at(seconds) - frame); };
  const auto ease = static_cast<float>(kEaseSeconds * fps);
  const float since = before != nullptr ? -frames_to(before->last) : ease;
  if (since <= 0) return {Pull{before, before->strength}, Pull{}};
  std::array<Pull, 2> both{Pull{before, 0}, Pull{after, 0}};
  if (after != nullptr) {
    const float until = frames_to(after->first);
    const float run_up = until + std::max(0.0F, std::min(since, 1 - frames_to(after->given)));
    both[1].weight = smoothstep(1 - until / std::min(ease, run_up));
    // One that follows at once takes over, with no return to the action between them.
    if (since + until <= ease) {
      both[0].weight = before->strength * (1 - both[1].weight);
      return both;
    }
  }
  if (before != nullptr)
    both[0].weight = before->strength * std::min(smoothstep(1 - since / ease), 1 - both[1].weight);
  return both;
}

}  // namespace ardy
