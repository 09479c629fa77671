// Keeps the feet of a retargeted figure planted. Everything is in the target's metres.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "animation/placement.h"
#include "animation/terrain.h"

namespace ardy {

// A point on the skin of a foot, such as its heel, its ball or the tip of its toes.
struct SolePoint {
  Vec3 place = Vec3::Zero();  // from the ankle
  float toe_share = 0;        // 1 if it turns with the toe joint, as a tip does, and 0 if with the ankle
  float shin_share = 0;       // likewise with the shin, as a cuff does
};

// One foot when standing flat and facing +Z.
struct Sole {
  Vec3 toe = Vec3::Zero();      // from the ankle to the toe joint
  float height = 0;             // the ankle's
  int toe_joint = 0;            // or the ankle, if there is none
  std::vector<SolePoint> skin;  // its outermost points, if it has been measured
};

// One leg in one frame. Places count from an origin on the ground.
struct Stride {
  Vec3 source_ankle;
  Quat foot_turn;  // from standing, in world axes. The source's on entry, and the target's afterwards.
  Quat shin_turn;
  Quat source_toe_turn;
  Quat toe_turn;  // the target's
  Vec3 hip, knee,
      ankle;  // the target's, with its bones along the source's. `ankle` becomes where it should go.
};

// The ground under a foot.
struct Tread {
  float height = 0;  // under the ankle
  Slope slope = Slope::Zero();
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
  struct Footfall {
    float planted = 0;  // 1 on the floor, and 0 high above it
    float height = 0;   // the ankle's goal, which the body shares in
    // If measured: how far above that a long foot needs its ankle, and how far under it the sole touches.
    float raise = 0;
    float spare = HUGE_VALF;
  };

  // Gives the stride's foot and toes their turns on the target.
  Footfall fall(int side, const Tread& tread, Stride& stride) const;

  std::array<Sole, 2> source_;
  std::array<Sole, 2> target_;
  std::array<float, 2> levers_{};  // from each of the target's ankles to where its foot ends or bends
  std::array<float, 2> toes_{};    // the length of the target's, if measured
  bool is_measured_ = false;       // either figure's skin. The target's soles then never go under the floor
  float leg_length_;
  float scale_;  // the target's size over the source's
};

}  // namespace ardy
