// Takes a network's drift out of its root. docs/api.md describes the method.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "animation/placement.h"

namespace ardy {

// What a stretch of motion is meant to do with its root.
struct Course {
  enum class Kind : std::uint8_t {
    kFree,   // goes and turns as it is generated
    kStay,   // keeps its place and its heading
    kPivot,  // keeps its place, and may turn
    kLine    // travels straight, forward or backward
  };

  Kind kind = Kind::kFree;
  int action = -1;    // a stay finds a new home when this changes
  float seconds = 0;  // of a one-shot
  bool is_posture = false;
  std::optional<double> facing = std::nullopt;  // the stick's, which a line takes over when it is let go

  void state(auto& archive) {
    archive.within(kind, Kind::kFree, Kind::kLine);
    archive(action, seconds, is_posture, facing);
  }
};

// One character's memory of where it belongs. It is plain data, so a copy can be rewound to or saved.
class Anchor {
 public:
  Anchor() = default;
  // A first gait follows exactly this heading, unless the character has a past, which may be turning.
  Anchor(double heading, bool has_past);

  // Takes the next frame as it was generated. `drift` is the sum of the corrections to the frames that were
  // generated with it. Adds this frame's, and moves `pose` by the result.
  void apply(const Figure& figure, int fps, const Course& course, Placement& drift, Pose& pose);

  void state(auto& archive) {
    archive(course_, age_, arrival_, has_line_, has_feet_, feet_.places, feet_.contacts, heading_, front_);
    for (Spot* spot : {&home_, &mean_, &slip_}) archive(spot->position, spot->heading);
    archive(pace_, travel_);
  }

 private:
  // A place on the ground, and a heading that is not wrapped.
  struct Spot {
    Ground position = Ground::Zero();
    double heading = 0;
  };

  struct Feet {
    std::array<Ground, kContacts> places{Ground(0, 0), Ground(0, 0), Ground(0, 0), Ground(0, 0)};
    std::array<bool, kContacts> contacts{};

    // It sways far less than the pelvis, and stays put in a bow or a dodge.
    [[nodiscard]] Ground middle() const {
      return (places[0] + places[1] + places[2] + places[3]) / kContacts;
    }
  };

  void begin(const Course& course);
  Placement take_back_slip(const Feet& feet, double dt);
  Placement head_home(const Feet& feet, double dt);
  Placement follow_line(const Feet& feet, double dt);

  Course course_;
  double age_ = 0;      // seconds on this course
  double arrival_ = 0;  // the age until which its home goes where the character does
  bool has_line_ = false;
  bool has_feet_ = false;  // a free course does not look at them
  Feet feet_;              // in the last frame
  double heading_ = 0;
  std::optional<double> front_;     // the last line or facing, which outlasts actions in place
  Spot home_;                       // of a stay; or a point on the line, and its heading
  Spot mean_;                       // the feet's middle and the heading, without their sway
  Spot slip_;                       // of planted feet, and not yet taken back
  double pace_ = 0;                 // how far the fastest foot has lately moved in a frame
  Ground travel_ = Ground::Zero();  // the feet's recent step along a line
};

}  // namespace ardy
