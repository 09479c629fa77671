// Keeps the feet of a retargeted figure planted. Everything is in the target's metres.
#pragma once

#include <array>

#include "animation/placement.h"
#include "animation/terrain.h"

namespace ardy {

// One foot when standing flat and facing +Z: the way from the ankle to the toe joint, and the ankle's height.
struct Sole {
  Vec3 toe = Vec3::Zero();
  float height = 0;
};

// One leg in one frame. Places count from an origin on the ground.
struct Stride {
  Vec3 source_ankle;
  Quat foot_turn;  // from standing, in world axes. The source's on entry, and the target's afterwards.
  Vec3 hip, knee,
      ankle;  // the target's, with its bones along the source's. `ankle` becomes where it should go.
};

// Where one character's feet were in the last frame.
struct Footprints {
  struct Print {
    Ground source_ankle = Ground::Zero();
    Ground source_toe = Ground::Zero();
    Ground ankle = Ground::Zero();
    Ground toe = Ground::Zero();

    void state(auto& archive) { archive(source_ankle, source_toe, ankle, toe); }
  };

  void move(const Placement& placement);
  void state(auto& archive) { archive(exist, feet); }

  Surface surface;  // that the source stands on, in its own metres
  bool exist = false;
  std::array<Print, 2> feet;
};

// Bones that copy the source's directions put the feet in other places if the proportions differ. So each
// foot copies the steps of whichever of the source's ankle and toe moves less, and drifts to its natural
// place only as fast as it moves. The body takes up what both feet miss by, and the legs the rest.
class Footing {
 public:
  Footing(const std::array<Sole, 2>& source, const std::array<Sole, 2>& target, float leg_length,
          float scale);

  // Returns how far the body moves. The ankles' goals are for the body before that move.
  Vec3 plant(const Ground& origin, std::array<Stride, 2>& strides, Footprints& prints) const;

 private:
  std::array<Sole, 2> source_;
  std::array<Sole, 2> target_;
  float leg_length_;
  float scale_;  // the target's size over the source's
};

}  // namespace ardy
