#pragma once

#include "animation/easing.h"
#include "animation/footsteps.h"

namespace ardy {

// Generated frames from the present one on, before any clean-up, and what takes them to the world. Where no
// more are known, the last is repeated.
struct Outlook {
  explicit Outlook(const Pose& only) { frames.fill(&only); }

  Horizon<const Pose*> frames{};
  Placement placement;
};

// Carries motion from the flat floor onto a surface, one frame at a time. Each foot takes its own footsteps,
// and the pelvis takes a smooth path between them that keeps both in reach. A body that is down on the floor
// is tilted as a whole. Does not allocate.
class TerrainFollower {
 public:
  // `figure` must outlive this.
  TerrainFollower(const Figure& figure, int fps);

  void apply(const Surface& surface, const Outlook& outlook, Pose& pose);
  void move(const Placement& placement, float rise);
  // The next frame starts from nothing, as after a teleport.
  void forget();

  void state(auto& archive) { archive(steps_, has_last_, lifts_, slope_, lean_, hand_lifts_); }

 private:
  // One leg over the horizon, on the flat. Places count from the floor under the present root.
  struct Leg {
    Horizon<FlatFoot> feet;
    Horizon<Vec3> hips;
    Horizon<Vec3> ankles;
    Quat turn;  // of the foot, in the present frame
  };

  [[nodiscard]] Leg foresee(int side, const Outlook& outlook, const Pose& pose, const Slope& climb) const;
  [[nodiscard]] float lying_share() const;
  [[nodiscard]] float lying_lift(const Surface& surface, const Ground& origin, const Quat& tilt) const;
  void lean(float climb, const Quat& tilt, Pose& pose);
  void rest_hand(int side, const Surface& surface, float flat_height, Pose& pose);

  const Figure& figure_;
  float fps_;
  std::array<int, 2> hands_{-1, -1};
  std::vector<int> bearers_;     // the joints that a body lies or kneels on
  std::vector<int> upper_body_;  // from the lowest joint of the spine on
  std::vector<Vec3> positions_;

  std::array<Footsteps, 2> steps_;
  bool has_last_ = false;
  std::array<float, 2> lifts_{};  // of the pelvis, two frames ago and one
  Easing slope_;                  // that the body is tilted to, in x and z
  Easing lean_;                   // a rotation vector
  std::array<Easing, 2> hand_lifts_;
};

}  // namespace ardy
