#include "diffusion/performer.h"

#include <algorithm>
#include <utility>

#include "animation/local_pose.h"
#include "base/archive.h"

namespace ardy {
namespace {

using Climax = Rehearsal::Climax;
using Kind = Event::Kind;

// In seconds.
constexpr double kPatience = 4;  // past the usual climax: time to stop, or to get up from the floor
constexpr double kFadeIn = 0.15;
constexpr double kFadeOut = 0.3;
constexpr double kRecovery = 0.5;  // a leap on the move needs its landing step too, or it may bounce
constexpr double kSway = 0.2;
constexpr double kGoalsAhead = 10;

// In m/s.
constexpr double kMoving = 0.35;
constexpr double kCarried = 0.5;
constexpr double kStriding = 1.2;     // above this, an action in place has not begun
constexpr double kEndOfReach = 0.75;  // a blow lands when its limb goes outwards no faster

constexpr double kEarliest = 0.6;     // as a share of the usual time; anything sooner is a wind-up
constexpr double kMarkMargin = 0.08;  // metres
constexpr double kAhead = 0.7;        // a cosine
constexpr float kUpright = 0.7F;      // a cosine

}  // namespace

Performer::Performer(const ModelInfo& info, const Timeline& timeline, double heading,
                     const ConstraintSet& constraints)
    : info_(info), heading_(heading), front_(heading) {
  set_prompt(window_prompt(info, timeline, 0).text);
  schedule(plays_of(timeline));
  begin(0, 0, constraints);
}

void Performer::set_prompt(std::span<const float> text) {
  const int prompt = info_.actions().index_of(text);
  if (std::exchange(prompt_, prompt) == prompt || shot_.action >= 0) return;
  await_mark(watched_ + 1);
  front_ = heading_;
}

void Performer::schedule(const std::vector<Play>& plays) {
  std::erase_if(waiting_, [](const Play& play) { return play.speed.has_value(); });
  waiting_.insert(waiting_.begin(), plays.rbegin(), plays.rend());
}

void Performer::play(int action) {
  if (!waiting_.empty() && !waiting_.back().speed) waiting_.pop_back();
  waiting_.push_back({0, action, std::nullopt});
}

void Performer::stop(Frame next) {
  waiting_.clear();
  if (shot_.action < 0) return;
  shot_.has_peaked = true;
  if (shot_.is_layer) {
    shot_.last = std::min(shot_.last, std::max(next, shot_.first) + frames_in(kFadeOut));
  } else {
    end_at(std::min(shot_.last, next), next);
  }
}

void Performer::begin(Frame next, std::int64_t earliest, const ConstraintSet& constraints, bool is_steered) {
  if (shot_.action >= 0 || waiting_.empty()) return;
  const Play play = waiting_.back();
  const double due = std::round(play.seconds * info_.fps / info_.frames_per_token);
  if (due > static_cast<double>(token_from(next))) return;
  waiting_.pop_back();

  const Action& its = action(play.action);
  const Rehearsal& rehearsal = its.rehearsal;
  const Ground velocity = play.speed ? turned({0, *play.speed}, heading_) : velocity_;
  const bool moves = velocity.norm() > kMoving;
  const ActionKind under = prompt_ >= 0 && !play.speed ? action(prompt_).kind : ActionKind::kHold;
  const bool is_led = is_steered || constraints.next_frame(next, next + frames_in(kGoalsAhead));
  const bool legs_are_busy = moves || is_led || under == ActionKind::kGait || under == ActionKind::kPosture;
  const auto token = static_cast<std::int64_t>(due);
  if (legs_are_busy && upright_ && rehearsal.layer.frames() > 0) {
    const Frame first = std::max(next, token * info_.frames_per_token);
    shot_ = {.action = play.action, .is_layer = true, .first = first};
    shot_.last = first + rehearsal.layer.frames() - 1;
    return;
  }
  Takeover takeover{play.action, std::max({token, earliest, takeovers_.latest[1].end})};
  // A gait that goes backward or sideways goes on facing as it did.
  const bool goes_ahead = turned(velocity.normalized(), -heading_).y() >= kAhead;
  if (moves) takeover.momentum = Steering{velocity, goes_ahead ? std::nullopt : std::optional(heading_)};
  // The hips are still turned from a one-shot that has only just ended.
  if (takeovers_.latest[1].action < 0 || takeover.first > takeovers_.latest[1].end + 1) front_ = heading_;
  takeovers_.latest = {takeovers_.latest[1], takeover};
  shot_ = {.action = play.action, .first = takeover.first * info_.frames_per_token};
  await_mark(shot_.first);
  const double seconds = rehearsal.climax == Climax::kNone ? its.seconds : rehearsal.lead + kPatience;
  end_at(shot_.first + std::max<Frame>(frames_in(seconds), info_.frames_per_token), next);
}

// The prompt comes back at the last token boundary up to `frame` that is still to be played.
void Performer::end_at(Frame frame, Frame next) {
  Takeover& takeover = takeovers_.latest[1];
  takeover.end = std::max(frame / info_.frames_per_token, token_from(next));
  shot_.last = takeover.end * info_.frames_per_token - 1;
  ++takeovers_.revision;
}

void Performer::await_mark(Frame from) {
  off_mark_ = false;
  asked_ = from;
}

bool Performer::meets_mark(const Action& its, const FrameRing& frames, Frame frame, Frame end) {
  const Rehearsal& mark = its.rehearsal;
  if (mark.climax != Climax::kMark && mark.climax != Climax::kStrike) return false;
  const auto place = [&](Frame each) { return joint_place(info_.figure.skeleton, frames[each], mark.joint); };
  const Place now = place(frame);
  const Ground out = ground_of(now - frames[frame].root);
  const bool is_aimed = turned(out, -front_ - mark.bearing).y() >= std::cos(mark.spread) * out.norm();
  const double shortfall = mark.reach - (is_aimed ? out.norm() : 0);
  const double miss = std::max({shortfall, mark.lowest - now.y(), now.y() - mark.highest});
  off_mark_ = off_mark_ || miss > kMarkMargin;
  if (its.in_place && velocity_.norm() > kStriding) asked_ = std::max(asked_, frame + 1);
  const bool is_early = frame - asked_ < frames_in(kEarliest * mark.lead);
  if (!off_mark_ || miss > 0 || is_early) return false;
  if (mark.climax == Climax::kStrike && frame + 1 < end) {
    const Place then = place(frame + 1);
    const bool goes_on =
        (ground_of(then - frames[frame + 1].root).norm() - out.norm()) * info_.fps > kEndOfReach;
    if (goes_on && then.y() >= mark.lowest) return false;
  }
  await_mark(frame + frames_in(mark.follow));
  return true;
}

void Performer::watch(const FrameRing& frames, Frame frame, Frame end, double seconds,
                      std::vector<Event>& events) {
  const Pose& pose = frames[frame];
  const Ground step = ground_of(pose.root - frames[std::max<Frame>(frame - 1, 0)].root);
  velocity_ += (step * info_.fps - velocity_) * std::min(1 / (kSway * info_.fps), 1.0);
  // Left to decay for ever, it would become denormal, which is slow.
  if (velocity_.isZero(1e-9)) velocity_.setZero();
  heading_ = pose.heading;
  watched_ = frame;
  if (!waiting_.empty() || (prompt_ >= 0 && action(prompt_).kind == ActionKind::kPosture)) {
    upright_ = (pose.world[0] * Vec3::UnitY()).y() > kUpright;
  } else {
    upright_ = true;
  }

  const bool plays = shot_.action >= 0 && frame >= shot_.first;
  const bool takes_over = plays && !shot_.is_layer;
  const int moved_by = takes_over ? shot_.action : prompt_;
  if (plays && !std::exchange(shot_.has_started, true))
    events.push_back({seconds, Kind::kStart, shot_.action});
  const std::optional<Kind> leap = flight_.watch(info_.figure, frames, frame, end);
  if (leap) events.push_back({seconds, *leap, moved_by});

  if (plays && shot_.is_layer) {
    if (!shot_.has_peaked && frame - shot_.first == action(shot_.action).rehearsal.layer.strike)
      events.push_back({seconds, Kind::kStrike, shot_.action});
  } else if (moved_by >= 0 && !(takes_over && shot_.has_peaked)) {
    const Action& its = action(moved_by);
    const Climax climax = its.rehearsal.climax;
    const bool peaks =
        climax == Climax::kTakeoff ? leap == Kind::kTakeoff : meets_mark(its, frames, frame, end);
    if (peaks && climax == Climax::kStrike) events.push_back({seconds, Kind::kStrike, moved_by});
    if (peaks && takes_over) {
      shot_.has_peaked = true;
      const bool runs_on = climax == Climax::kTakeoff && its.while_moving && velocity_.norm() > kCarried;
      end_at(frame + frames_in(its.rehearsal.follow + (runs_on ? kRecovery : 0)) + info_.frames_per_token / 2,
             frame + 1);
    } else if (takes_over && climax == Climax::kNone && its.in_place && velocity_.norm() > kStriding &&
               frame - shot_.first < frames_in(kPatience)) {
      end_at(frame + frames_in(its.seconds), frame + 1);
    }
  }
  if (plays && frame >= shot_.last && !(takes_over && flight_.is_airborne())) {
    events.push_back({seconds, Kind::kEnd, shot_.action});
    shot_ = {};
    await_mark(frame);
  }
}

void Performer::state(Archive& archive) {
  archive.action(prompt_);
  archive.action(shot_.action);
  archive(shot_.is_layer, shot_.has_started, shot_.has_peaked, shot_.first, shot_.last, shot_.front);
  archive(waiting_, takeovers_, flight_, off_mark_, asked_, watched_, velocity_, heading_, front_, upright_);
  if (shot_.is_layer) {
    const int frames = shot_.action >= 0 ? action(shot_.action).rehearsal.layer.frames() : 0;
    archive.require(frames > 0 && std::max(shot_.last, watched_) - shot_.first < frames, "a one-shot");
  } else {
    archive.require(shot_.action < 0 || shot_.action == takeovers_.latest[1].action, "a one-shot");
  }
}

void Performer::lay_over(Pose& pose) {
  if (!shot_.is_layer || watched_ < shot_.first) return;
  const Frame played = watched_ - shot_.first;
  const double follow = played == 0 ? 1 : std::min(1 / (kSway * info_.fps), 1.0);
  shot_.front += wrapped(pose.heading - shot_.front) * follow;
  const double share = std::min({static_cast<double>(played + 1) / (kFadeIn * info_.fps + 1),
                                 static_cast<double>(shot_.last - watched_) / (kFadeOut * info_.fps), 1.0});
  const Action& its = action(shot_.action);
  its.rehearsal.layer.apply(info_.figure.skeleton, static_cast<int>(played),
                            static_cast<float>(share * share * (3 - 2 * share)),
                            static_cast<float>(shot_.front), pose);
  pose.hands = curls_of(its.hands);
}

}  // namespace ardy
