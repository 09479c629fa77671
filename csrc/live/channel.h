// What passes between a live character's player, on the caller's thread, and the planner, on the worker.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "animation/placement.h"
#include "diffusion/frame_ring.h"
#include "diffusion/script.h"
#include "diffusion/takeover.h"
#include "live/stick.h"

namespace ardy {

// The latest of a series of values, from one writer to one reader. Neither ever waits.
template <class Value>
class TripleBuffer {
 public:
  explicit TripleBuffer(const Value& initial) : values_{initial, initial, initial} {}

  Value& draft() { return values_[writing_]; }
  void publish() { writing_ = middle_.exchange(writing_ | kFresh) & ~kFresh; }

  // Valid until the next call.
  const Value& latest() {
    if ((middle_.load() & kFresh) != 0) reading_ = middle_.exchange(reading_) & ~kFresh;
    return values_[reading_];
  }

 private:
  static constexpr unsigned kFresh = 4;
  std::array<Value, 3> values_;
  unsigned writing_ = 0;
  std::atomic<unsigned> middle_ = 1;
  unsigned reading_ = 2;
};

// Generated frames, in the generator's own space, from just before the playhead up to `end`.
struct Plan {
  FrameRing frames;
  Frame end = 0;
  std::uint64_t revision = 0;  // changes when frames were replaced and not only added
};

// All that a character has been told.
struct Orders {
  std::uint64_t revision = 0;  // changes when the motion must be replanned
  // Where that starts, until the planner has seen it. The caller says, so that a busy worker makes the same
  // motion.
  std::optional<std::int64_t> first_token;
  std::shared_ptr<const Timeline> prompts;  // the latest few, on the generator's clock
  std::shared_ptr<const ConstraintSet> constraints;
  std::optional<Steering> steering;  // in the world
  StickLog stick;       // it has a revision of its own, since the planner decides what is worth a replan
  Placement placement;  // from the generator's space to the world
};

// No replan reaches back beyond this token: the one before that which is playing.
inline std::int64_t earliest_replan(const ModelInfo& info, Frame playhead) {
  return std::max<std::int64_t>((playhead - 1) / info.frames_per_token - 1, 0);
}

struct Channel {
  Channel(Script initial, const Plan& empty) : script(std::move(initial)), plans(empty) {}

  const Script script;  // its noise has a spare window at the end, which a replan's last window reaches into
  TripleBuffer<Plan> plans;
  TripleBuffer<Takeovers> takeovers{Takeovers{}};  // from the player, which must not wait to give them
  std::atomic<Frame> playhead = 0;                 // the next frame that the player will take
  std::atomic<double> clock = 0;                   // the time of frame 0, which underruns put back
  double invited = 0;                              // what that was at first
  std::atomic<bool> gone = false;
  // Of its `Detail`.
  std::atomic<int> steps = 0;             // or 0 for the crowd's
  std::atomic<double> replan_frames = 0;  // the least from one replan to the next
  std::atomic<bool> paused = false;
  int slot = -1;  // the planner's own

  // Commands hold this briefly. Playing never takes it.
  std::mutex mutex;
  Orders orders;
};

}  // namespace ardy
