#pragma once

#include <deque>
#include <memory>

#include "animation/cleanup.h"
#include "diffusion/performer.h"
#include "live/channel.h"
#include "live/detail.h"

namespace ardy {

// Frames as they were shown, the first at `seconds`.
struct Recording {
  double seconds = 0;
  std::deque<Pose> frames;
  // NOLINTNEXTLINE(readability-redundant-member-init): so that it may be left out
  std::vector<Event> events = {};  // on the player's clock
};

// Plays one character's plans: hides the seams between them, cleans up, and interpolates.
// Unless it is recording, or one step brings many events, playing never blocks or allocates.
class Player {
 public:
  // `info` must outlive this. The jump from one plan to the next is eased out over `blend_frames`.
  Player(const ModelInfo& info, std::shared_ptr<Channel> channel, Timeline timeline,
         ConstraintSet constraints, WorldFit world, Performer performer, int blend_frames);

  [[nodiscard]] Channel& channel() const { return *channel_; }
  [[nodiscard]] ConstraintSet& constraints() { return constraints_; }
  [[nodiscard]] WorldFit& world() { return world_; }
  [[nodiscard]] const WorldFit& world() const { return world_; }
  // Lets go of the targets that `world` meets.
  void clear_targets() { world_.clear(constraints_, next_ - 1); }

  // Call `cue` after telling it anything.
  [[nodiscard]] Performer& performer() { return performer_; }
  // Begins a one-shot that is due, from the token nearest to `seconds` on the clock of `time`.
  void cue(double seconds);
  // Those that fell due at the last `deliver_events`, in order.
  [[nodiscard]] std::span<const Event> events() const { return std::span(events_).first(delivered_); }
  void deliver_events(double seconds);

  // `phase`, from 0 to 1, sets it apart from others that are posed at the same rate.
  void set_detail(const Detail& detail, double phase);
  [[nodiscard]] const Detail& detail() const { return detail_; }

  // Until it has taken its first frame, it stands at its start in the rest pose.
  [[nodiscard]] bool is_ready() const { return taken_ > 0; }
  // Puts off that frame until `seconds`.
  void start_at(double seconds);
  [[nodiscard]] bool plays() const { return is_ready() && !detail_.paused; }

  // True if `show(seconds)` would first need `take_frame`.
  [[nodiscard]] bool needs_frame(double seconds) const;
  void take_frame();
  // False if the joints were not due, and only the root has moved.
  bool show(double seconds);

  // The next of the timeline's prompts, if the frame on show is the last before its time.
  std::optional<TimedText> due_prompt();
  // Replaces the prompts that are still to come. Their times are on the generator's clock.
  void set_timeline(Timeline timeline);
  [[nodiscard]] Frame next_frame() const { return next_; }
  [[nodiscard]] std::int64_t playing_token() const { return (next_ - 1) / info_.frames_per_token; }
  // The token nearest to a time on the generator's clock.
  [[nodiscard]] double token_at(double seconds) const;
  // When a prompt that is given at `seconds` first shows. Both are on the clock of `time`.
  [[nodiscard]] double prompt_shows_at(double seconds) const;
  // Throws if `show(seconds)` would need frames that the script's noise does not cover.
  void check_noise(double seconds) const;

  // Moves the character, and all that it is about to do, without a seam, onto ground at `height` if one is
  // given. Returns how far it rises.
  float move(const Placement& placement, std::optional<double> height);
  [[nodiscard]] const Placement& placement() const { return placement_; }

  // Its own clock, at the last `show`. It is the crowd's, unless the character was resumed from a snapshot.
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] const Pose& pose() const { return shown_; }
  // Where it faces now, which `pose` shows late at a low pose rate.
  [[nodiscard]] double heading() const;
  // Between the last two calls of `show`. Moves do not count.
  [[nodiscard]] const Vec3& root_delta() const { return root_delta_; }
  [[nodiscard]] float heading_delta() const { return heading_delta_; }
  [[nodiscard]] int underruns() const { return underruns_; }

  void start_recording();
  // Empty if there was none. Throws if it has no frame yet.
  std::optional<Recording> stop_recording();

  // All but a recording and the detail.
  void state(Archive& archive);

 private:
  const Pose& placed(const Plan& plan, Frame frame, Pose& scratch) const;
  void take_generated(const Plan& plan);
  void coast();
  // Of the way from `before_` to `after_`.
  [[nodiscard]] float share() const;
  void clean_up(const Plan& plan, Frame frame);
  void perform(const Plan& plan, Frame frame);
  void cue_from(std::int64_t token);
  void send_takeovers();

  const ModelInfo& info_;
  std::shared_ptr<Channel> channel_;
  Timeline timeline_;  // the prompts still to come, last first
  ConstraintSet constraints_;
  Placement placement_;
  double joined_;
  double time_ = joined_;
  Frame taken_ = 0;  // frames shown or about to be
  Frame next_ = 0;   // the next generated frame; behind `taken_` by the frames lost to underruns
  std::uint64_t revision_ = 0;
  bool coasting_ = false;
  int underruns_ = 0;

  Pose raw_before_, raw_;  // the last two generated frames, in the world
  Pose before_, after_;    // the same, finished
  Pose shown_;
  std::array<Pose, 2> scratch_;
  bool has_shown_ = false;
  Vec3 root_delta_ = Vec3::Zero();
  float heading_delta_ = 0;
  Inertialiser seam_;
  int blend_frames_;
  int blend_left_ = 1;  // frames until the seam is gone
  Performer performer_;
  std::uint64_t takeovers_sent_;  // their revision
  std::vector<Event> events_;     // those that were delivered last, and then those to come
  size_t delivered_ = 0;
  Cleanup cleanup_;
  int letting_go_ = 0;  // frames until clean-up has stopped
  Detail detail_;
  double pose_phase_ = 0;
  HandEasing hands_;
  std::optional<Recording> recording_;
  WorldFit world_;
};

}  // namespace ardy
