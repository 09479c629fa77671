#include "live/player.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/archive.h"
#include "base/error.h"

namespace ardy {
namespace {

// The share of its speed that a character without frames keeps from one to the next.
constexpr float kCoastShare = 0.6F;
// Sums of dt land a hair to either side of a frame, which must not decide whether the next one is taken.
constexpr double kFrameTolerance = 1e-6;
constexpr size_t kUsualEvents = 12;
constexpr int kLetGoFrames = 6;

}  // namespace

Player::Player(const ModelInfo& info, std::shared_ptr<Channel> channel, Timeline timeline,
               ConstraintSet constraints, WorldFit world, Performer performer, int blend_frames)
    : info_(info),
      channel_(std::move(channel)),
      constraints_(std::move(constraints)),
      joined_(channel_->clock),
      raw_before_(info.figure.skeleton.size()),
      raw_(raw_before_),
      before_(raw_),
      after_(raw_),
      shown_(raw_),
      scratch_{raw_, raw_},
      seam_(info.figure.skeleton.size()),
      blend_frames_(blend_frames),
      performer_(std::move(performer)),
      takeovers_sent_(performer_.takeovers().revision),
      cleanup_(info.figure),
      world_(std::move(world)) {
  events_.reserve(kUsualEvents);
  set_timeline(std::move(timeline));
  const RouteStart start = channel_->script.route_start();
  shown_.root.y() = info.figure.skeleton.offset(0).y() + world_.surface().height(start.position);
  Placement{start.position, start.heading}.move(shown_);
}

void Player::set_detail(const Detail& detail, double phase) {
  if (detail.cleanup != detail_.cleanup) letting_go_ = kLetGoFrames;
  detail_ = detail;
  pose_phase_ = phase;
}

void Player::start_at(double seconds) {
  channel_->clock = time_ = joined_ = seconds;
  constraints_.set_clock(seconds);
  if (recording_) recording_->seconds = seconds;
}

void Player::set_timeline(Timeline timeline) {
  timeline_ = std::move(timeline);
  std::ranges::reverse(timeline_);
}

std::optional<TimedText> Player::due_prompt() {
  if (timeline_.empty() ||
      timeline_.back().seconds * info_.fps > static_cast<double>(next_ - 1) + kFrameTolerance)
    return std::nullopt;
  TimedText prompt = std::move(timeline_.back());
  timeline_.pop_back();
  return prompt;
}

double Player::token_at(double seconds) const {
  return std::round(std::max(seconds * info_.fps + kFrameTolerance, 0.0) / info_.frames_per_token);
}

double Player::prompt_shows_at(double seconds) const {
  const double clock = channel_->clock;
  const double first_unseen = std::ceil((seconds - clock) * info_.fps - kFrameTolerance) + 1;
  return clock + std::max(token_at(seconds - clock) * info_.frames_per_token, first_unseen) / info_.fps;
}

void Player::check_noise(double seconds) const {
  const std::vector<float>& noise = channel_->script.noise;
  if (noise.empty()) return;
  const Frame frames = (std::ssize(noise) / info_.token_size - info_.window_tokens) * info_.frames_per_token;
  const double last = channel_->clock + static_cast<double>(frames - 1) / info_.fps;
  if ((seconds - last) * info_.fps > kFrameTolerance) {
    fail("the noise has run out: its ", frames / info_.window_frames(), " windows last until ", last,
         " s, not ", seconds, " s");
  }
}

bool Player::needs_frame(double seconds) const {
  return (seconds - joined_) * info_.fps > static_cast<double>(taken_ - 1) + kFrameTolerance;
}

const Pose& Player::placed(const Plan& plan, Frame frame, Pose& scratch) const {
  scratch = plan.frames[std::max<Frame>(frame, 0)];
  placement_.move(scratch);
  return scratch;
}

void Player::take_frame() {
  const Plan& plan = channel_->plans.latest();
  const Frame frame = next_;
  if (next_ < plan.end) {
    take_generated(plan);
  } else {
    coast();
  }
  std::swap(before_, after_);
  after_ = raw_;
  seam_.relax(blend_left_);
  blend_left_ = std::max(blend_left_ - 1, 1);
  seam_.apply(after_);
  perform(plan, frame);
  hands_.apply(after_.hands, info_.fps);
  if (channel_->script.cleans_up(info_)) clean_up(plan, frame);
  if (!world_.is_idle()) {
    const Outlook outlook = coasting_ ? Outlook(raw_) : plan.frames.outlook(frame, plan.end, placement_);
    world_.apply(constraints_, frame, outlook, after_);
  }
  if (taken_++ == 0) before_ = after_;
  if (recording_) recording_->frames.push_back(after_);
}

void Player::clean_up(const Plan& plan, Frame frame) {
  if (!detail_.cleanup) {
    if (letting_go_ > 0) cleanup_.let_go(letting_go_--, after_);
    return;
  }
  const auto moment = Cleanup::next_moment(constraints_, frame);
  const Pose* at_moment = nullptr;
  if (moment && *moment < plan.end)
    at_moment = *moment == frame ? &after_ : &placed(plan, *moment, scratch_[0]);
  cleanup_.apply(constraints_, frame, at_moment, after_);
}

void Player::perform(const Plan& plan, Frame frame) {
  const auto known = std::ssize(events_);
  if (!coasting_)
    performer_.watch(plan.frames, frame, plan.end, joined_ + static_cast<double>(taken_) / info_.fps,
                     events_);
  if (recording_) recording_->events.insert(recording_->events.end(), events_.begin() + known, events_.end());
  performer_.lay_over(after_);
  cue_from(performer_.token_from(next_));
}

void Player::cue(double seconds) {
  cue_from(std::max(static_cast<std::int64_t>(token_at(seconds - channel_->clock)), playing_token()));
}

void Player::cue_from(std::int64_t token) {
  if (performer_.has_waiting()) {
    // Only commands write the stick, and none comes while this runs.
    const std::optional<Steering>& stick = channel_->orders.steering;
    performer_.begin(next_, token, constraints_, stick && !stick->is_centred());
  }
  if (takeovers_sent_ != performer_.takeovers().revision) send_takeovers();
}

void Player::send_takeovers() {
  takeovers_sent_ = performer_.takeovers().revision;
  channel_->takeovers.draft() = performer_.takeovers();
  channel_->takeovers.publish();
}

void Player::deliver_events(double seconds) {
  events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(delivered_));
  delivered_ = std::ranges::count_if(
      events_, [&](const Event& event) { return (event.seconds - seconds) * info_.fps <= kFrameTolerance; });
}

void Player::take_generated(const Plan& plan) {
  if (next_ > 0 && (coasting_ || plan.revision != revision_)) {
    const Pose& fresh = placed(plan, next_ - 1, scratch_[0]);
    const Pose& fresh_before = placed(plan, next_ - 2, scratch_[1]);
    seam_.absorb(raw_, raw_before_, fresh, fresh_before);
    blend_left_ = blend_frames_;
    raw_ = fresh;
  }
  revision_ = plan.revision;
  coasting_ = false;
  std::swap(raw_before_, raw_);
  placed(plan, next_, raw_);
  if (next_ == 0) raw_before_ = raw_;
  channel_->playhead = ++next_;
}

// The motion waits while time goes on, so goals come that much sooner in its frames.
void Player::coast() {
  if (!std::exchange(coasting_, true)) ++underruns_;
  blend_poses(raw_before_, raw_, 1 + kCoastShare, raw_before_);
  std::swap(raw_before_, raw_);
  const double clock = joined_ + static_cast<double>(taken_ + 1 - next_) / info_.fps;
  constraints_.set_clock(clock);
  channel_->clock = clock;
}

float Player::share() const {
  const double frames = (time_ - joined_) * info_.fps - static_cast<double>(taken_ - 2);
  return static_cast<float>(std::clamp(frames, 0.0, 1.0));
}

double Player::heading() const {
  if (detail_.pose_rate == 0 || !is_ready()) return shown_.heading;
  return before_.heading + share() * wrapped(after_.heading - before_.heading);
}

bool Player::show(double seconds) {
  const auto turn_at = [this](double time) { return std::floor(time * detail_.pose_rate + pose_phase_); };
  const bool turns =
      !has_shown_ || (!detail_.paused && (detail_.pose_rate == 0 || turn_at(seconds) != turn_at(time_)));
  time_ = seconds;
  const Place root = shown_.root;
  const float heading = shown_.heading;
  if (turns) {
    blend_poses(before_, after_, share(), shown_);
  } else {
    // A root that waited too would judder against the camera.
    shown_.root = before_.root + static_cast<double>(share()) * (after_.root - before_.root);
  }
  if (!std::exchange(has_shown_, true)) return true;
  root_delta_ = (shown_.root - root).cast<float>();
  heading_delta_ = static_cast<float>(wrapped(shown_.heading - heading));
  return turns;
}

float Player::move(const Placement& placement, std::optional<double> height) {
  const float rise = world_.move(placement, ground_of(shown_.root), height);
  for (Pose* pose : {&before_, &after_, &shown_}) pose->root.y() += rise;
  placement_ = placement.after(placement_);
  for (Pose* pose : {&raw_before_, &raw_, &before_, &after_, &shown_}) placement.move(*pose);
  seam_.turn(placement.rotation());
  cleanup_.move(placement);
  performer_.turn(placement.turn);
  return rise;
}

void Player::state(Archive& archive) {
  double clock = channel_->clock;
  archive(clock, joined_, time_, placement_, revision_, coasting_, underruns_);
  archive.within(next_, 1, Archive::kLargestLong);
  archive.within(taken_, next_, Archive::kLargestLong);
  archive.require(time_ >= 0 && !needs_frame(time_ - 1), "the time");
  timeline_state(archive, info_, timeline_);
  constraints_.state(archive, earliest_replan(info_, next_) * info_.frames_per_token);
  archive(raw_before_, raw_, before_, after_, shown_, has_shown_, root_delta_, heading_delta_);
  archive.within(blend_frames_, 1, Archive::kLargestInt);
  archive.within(blend_left_, 1, blend_frames_);
  archive(seam_, cleanup_, hands_, world_, performer_);
  // Those that were delivered must not come twice.
  std::vector<Event> coming(events_.begin() + static_cast<std::ptrdiff_t>(delivered_), events_.end());
  archive(coming);
  if (!archive.loads()) return;
  events_.assign(coming.begin(), coming.end());
  send_takeovers();
  channel_->clock = clock;
  channel_->playhead = next_;
}

void Player::start_recording() {
  recording_ = is_ready() ? Recording{joined_ + static_cast<double>(taken_ - 1) / info_.fps, {after_}}
                          : Recording{joined_, {}};
  std::ranges::copy_if(events_, std::back_inserter(recording_->events),
                       [&](const Event& event) { return event.seconds >= recording_->seconds; });
}

std::optional<Recording> Player::stop_recording() {
  if (recording_ && !is_ready())
    fail("nothing has been recorded yet: this member's first frames have not come");
  return std::exchange(recording_, std::nullopt);
}

}  // namespace ardy
