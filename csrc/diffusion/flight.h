#pragma once

#include "animation/event.h"
#include "diffusion/frame_ring.h"

namespace ardy {

// Finds the jumps in generated motion, on any skeleton. A runner's strides leave the ground too, but do not
// lift the pelvis enough to count.
class Flight {
 public:
  // Takes each frame in turn, and looks ahead as far as `end`. Take-offs and landings alternate.
  std::optional<Event::Kind> watch(const Figure& figure, const FrameRing& frames, Frame frame, Frame end);

  [[nodiscard]] bool is_airborne() const { return airborne_; }
  void state(auto& archive) { archive(airborne_); }

 private:
  bool airborne_ = false;
};

}  // namespace ardy
