// Where one foot goes on uneven ground, given where it goes on the flat.
#pragma once

#include <array>

#include "animation/placement.h"
#include "animation/terrain.h"

namespace ardy {

constexpr int kHorizon = 7;  // this frame, and those that are known after it
template <class Value>
using Horizon = std::array<Value, kHorizon>;

// Takes a foot from the flat floor to the ground: it is tilted about its print, shifted and lifted.
struct Foothold {
  Slope shift = Slope::Zero();
  Slope slope = Slope::Zero();
  float height = 0;
};

// One foot in one frame on the flat. Places count from an origin on the floor.
struct FlatFoot {
  Vec3 print;                // where the ankle would be over, with the foot lowered flat
  Vec3 forward;              // a level unit vector
  std::array<Vec3, 3> sole;  // the heel, the ball and the tip
  Vec3 body;                 // the floor under the pelvis
  Slope lead;                // the shift that a step here would take on even ground
  bool planted = false;
};

// Plans a foot over the horizon, anew in every frame. A planted foot keeps its foothold. The next one is the
// nearest place that is even. Between them the foot's height is a string pulled taut over the ground.
class Footsteps {
 public:
  // `length` is from the ankle to the toe joint, along the floor.
  explicit Footsteps(float length) : length_(length) {}

  Horizon<Foothold> plan(const Surface& surface, const Ground& origin, const Horizon<FlatFoot>& feet);
  // Goes along with a character that is moved and lifted.
  void move(const Placement& placement, float rise);
  // The next plan starts from nothing.
  void forget() { has_last_ = false; }

  void state(auto& archive) {
    archive(has_last_, was_planted_, last_.shift, last_.slope, last_.height, last_sole_, last_origin_, aim_);
  }

 private:
  struct Scene;

  [[nodiscard]] Foothold stay(const Scene& scene, const FlatFoot& foot) const;
  void swing(const Scene& scene, const Horizon<FlatFoot>& feet, int first, int last,
             Horizon<Foothold>& holds) const;

  float length_;
  bool has_last_ = false;
  bool was_planted_ = false;
  Foothold last_;
  std::array<Vec3, 3> last_sole_{Vec3::Zero(), Vec3::Zero(), Vec3::Zero()};  // from the last origin
  Ground last_origin_ = Ground::Zero();
  Slope aim_ = Slope::Zero();  // the shift of the coming step, which it keeps to while that will do
};

}  // namespace ardy
