// Plays one-shots, and finds the events in a character's motion. docs/one-shots.md describes the method.
#pragma once

#include <vector>

#include "diffusion/flight.h"
#include "diffusion/takeover.h"

namespace ardy {

// It sees each frame once, as it is played, so a replan can neither lose nor repeat anything that it does.
// Clips and streams use it alike. Frames, and the times of plays, are the generator's.
class Performer {
 public:
  // `info` must outlive this. The character is about to play frame 0 of `timeline`.
  Performer(const ModelInfo& info, const Timeline& timeline, double heading,
            const ConstraintSet& constraints);

  // Says what the character does between one-shots.
  void set_prompt(std::span<const float> text);
  // Replaces the plays that a sentence has left waiting.
  void schedule(const std::vector<Play>& plays);
  // `action` comes next, in place of any that an earlier call has left waiting.
  void play(int action);
  // Drops all that waits, and cuts short what plays.
  void stop(Frame next);

  [[nodiscard]] bool has_waiting() const { return !waiting_.empty(); }
  // Starts the next play if it is due. No token before `earliest` is replaced. A character that
  // `is_steered`, or has goals, needs its legs.
  void begin(Frame next, std::int64_t earliest, const ConstraintSet& constraints, bool is_steered = false);
  // The first token that has no frame before `next`.
  [[nodiscard]] std::int64_t token_from(Frame next) const {
    return (next + info_.frames_per_token - 1) / info_.frames_per_token;
  }

  // Takes the next of the frames before `end`, which is played at `seconds`, and adds to `events`.
  void watch(const FrameRing& frames, Frame frame, Frame end, double seconds, std::vector<Event>& events);
  // Puts the layer, if one plays, on the frame that was last watched.
  void lay_over(Pose& pose);
  void turn(double angle) { shot_.front += angle; }

  [[nodiscard]] const Takeovers& takeovers() const { return takeovers_; }
  // The one-shot that has begun and not ended, or -1.
  [[nodiscard]] int playing() const { return shot_.action; }

  void state(Archive& archive);

 private:
  struct Shot {
    int action = -1;
    bool is_layer = false;
    bool has_started = false;
    bool has_peaked = false;
    Frame first = 0;
    Frame last = 0;    // until the climax, that at which it is given up
    double front = 0;  // the heading without its sway, for a layer
  };

  [[nodiscard]] const Action& action(int index) const { return info_.actions().all()[index]; }
  [[nodiscard]] Frame frames_in(double seconds) const { return std::llround(seconds * info_.fps); }
  bool meets_mark(const Action& its, const FrameRing& frames, Frame frame, Frame end);
  void await_mark(Frame from);
  void end_at(Frame frame, Frame next);

  const ModelInfo& info_;
  std::vector<Play> waiting_;  // last first
  int prompt_ = -1;
  Shot shot_;
  Takeovers takeovers_;
  Flight flight_;
  bool off_mark_ = false;             // the joint has been well away since it last met its mark
  Frame asked_ = 0;                   // when the action began, or will begin again
  Frame watched_ = -1;                // the last frame
  Ground velocity_ = Ground::Zero();  // smoothed, in m/s
  double heading_ = 0;
  double front_ = 0;  // the heading when the action began, from which marks are aimed
  bool upright_ = true;
};

}  // namespace ardy
