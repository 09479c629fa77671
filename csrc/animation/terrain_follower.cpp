#include "animation/terrain_follower.h"

#include <algorithm>
#include <cmath>

#include "animation/reach.h"
#include "animation/two_bone_ik.h"

namespace ardy {
namespace {

// Metres.
constexpr float kHeel = 0.05F;  // behind the ankle
constexpr float kTip = 0.06F;   // beyond the toe joint
constexpr float kFlesh = 0.1F;  // between a joint and the ground that it lies on, at most
constexpr float kDown = 0.14F;  // a knee, trunk or hand that is this low bears weight
constexpr float kUp = 0.32F;    // and one that is this high bears none
// The lower foot is the one that is hard to reach, so steps move uphill by this many metres for a slope of 1.
constexpr float kLead = 0.22F;
constexpr float kWalkingSpeed = 1;  // m/s
// Radians.
constexpr float kHeelOff = 0.35F;
constexpr float kMostHeelRaise = 0.45F;
// Of its length. A straighter leg would snap at the knee.
constexpr float kLongestLeg = 0.985F;
// The share of clean-up's hold on a lifted foot that is expected to be left a frame later.
constexpr float kHoldKept = 0.6F;
// How much the pelvis minds being off its height, against changing its speed by as much in a frame.
constexpr float kStiffness = 0.06F;
constexpr int kSweeps = 40;
constexpr float kOverRelaxation = 1.6F;
constexpr float kMostLean = 0.25F;  // radians
constexpr int kLeanFrames = 12;
constexpr int kTiltFrames = 5;
constexpr int kHandFrames = 3;

float foot_length(const Figure& figure) {
  const Vec3 foot =
      figure.skeleton.rest_position(figure.feet[1]) - figure.skeleton.rest_position(figure.feet[0]);
  return std::max(std::hypot(foot.x(), foot.z()), 2 * kHeel);
}

float bearing(float height) { return smoothstep((kUp - height) / (kUp - kDown)); }

Vec3 on_foothold(const Vec3& point, const FlatFoot& foot, const Foothold& hold) {
  return foot.print + tilt_of(hold.slope) * (point - foot.print) +
         Vec3(hold.shift.x(), hold.height, hold.shift.y());
}

// The slope along the way that the body is about to take. It fades as the body slows from a walk.
Slope climb_along(const Surface& surface, const Outlook& outlook, const Ground& origin, float fps) {
  const Ground way =
      turned(ground_of(outlook.frames.back()->root - outlook.frames[0]->root), outlook.placement.turn);
  const Slope travel = way.cast<float>() * fps / (kHorizon - 1) / kWalkingSpeed;
  return travel.dot(surface.mean_slope(origin + way)) / std::max(travel.squaredNorm(), 1.0F) * travel;
}

// The first value of the path after `past` that accelerates least, stays near `wanted` and is never above
// `ceiling`, by projected Gauss-Seidel.
float next_on_smooth_path(const std::array<float, 2>& past, const Horizon<float>& wanted,
                          const Horizon<float>& ceiling) {
  std::array<float, kHorizon + 2> path{past[0] - past[1], 0};
  for (int frame = 0; frame < kHorizon; ++frame)
    path[frame + 2] = std::min(wanted[frame], ceiling[frame]) - past[1];
  const auto bend = [&](int at) { return path[at - 1] - 2 * path[at] + path[at + 1]; };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (int frame = 0, at = 2; frame < kHorizon; ++frame, ++at) {
      float gradient = kStiffness * (path[at] - (wanted[frame] - past[1])) + bend(at - 1);
      float curvature = kStiffness + 1;
      if (frame + 1 < kHorizon) gradient -= 2 * bend(at), curvature += 4;
      if (frame + 2 < kHorizon) gradient += bend(at + 1), curvature += 1;
      path[at] = std::min(path[at] - kOverRelaxation * gradient / curvature, ceiling[frame] - past[1]);
    }
  }
  return past[1] + path[2];
}

}  // namespace

TerrainFollower::TerrainFollower(const Figure& figure, int fps)
    : figure_(figure),
      fps_(static_cast<float>(fps)),
      positions_(figure.skeleton.size()),
      steps_{Footsteps(foot_length(figure)), Footsteps(foot_length(figure))} {
  for (int joint = 0; joint < figure.skeleton.size(); ++joint) {
    const auto end = figure.limb_end(joint);
    if (!end) bearers_.push_back(joint);
    if (joint > 0 && !figure.is_in_leg(joint)) upper_body_.push_back(joint);
    if (end == joint && !figure.is_in_leg(joint)) hands_[hands_[0] < 0 ? 0 : 1] = joint;
  }
}

TerrainFollower::Leg TerrainFollower::foresee(int side, const Outlook& outlook, const Pose& pose,
                                              const Slope& climb) const {
  const Skeleton& skeleton = figure_.skeleton;
  const int ankle = figure_.feet[2 * side];
  const int toe = figure_.feet[2 * side + 1];
  const int hip = skeleton.parent(skeleton.parent(ankle));
  const Vec3 to_toe = skeleton.rest_position(toe) - skeleton.rest_position(ankle);
  const float ankle_height = skeleton.rest_position(ankle).y();
  const float length = foot_length(figure_);
  const Place origin(pose.root.x(), 0, pose.root.z());
  const auto place = [&](const Pose& frame, int joint) {
    Vec3 position = Vec3::Zero();
    for (; joint > 0; joint = skeleton.parent(joint))
      position += frame.world[skeleton.parent(joint)] * skeleton.offset(joint);
    return Vec3((outlook.placement(Place(frame.root + position.cast<double>())) - origin).cast<float>());
  };
  // Clean-up and blending have moved this frame from the generated one, and will move the next ones too.
  const Vec3 body_moved = positions_[0] - place(*outlook.frames[0], 0);
  Vec3 foot_moved = positions_[ankle] - place(*outlook.frames[0], ankle) - body_moved;
  const Quat to_world = outlook.placement.rotation();

  Leg leg;
  for (int frame = 0; frame < kHorizon; ++frame) {
    const Pose& then = frame == 0 ? pose : *outlook.frames[frame];
    FlatFoot& foot = leg.feet[frame];
    foot.planted = then.contacts[2 * side] || then.contacts[2 * side + 1];
    if (frame > 0 && !(foot.planted && leg.feet[frame - 1].planted)) foot_moved *= kHoldKept;
    leg.hips[frame] = frame == 0 ? positions_[hip] : Vec3(place(then, hip) + body_moved);
    leg.ankles[frame] = frame == 0 ? positions_[ankle] : Vec3(place(then, ankle) + body_moved + foot_moved);
    foot.body = (frame == 0 ? positions_[0] : Vec3(place(then, 0) + body_moved)).cwiseProduct(Vec3(1, 0, 1));

    Quat turn = frame == 0 ? pose.world[ankle] : Quat(to_world * then.world[ankle]);
    // Uphill, a heel that has left the ground rises further, so that the body can go on up.
    const Vec3 along = turn * Vec3::UnitZ();
    // The foot's own sideways axis stays level however far it points down.
    const Vec3 forward = (turn * Vec3::UnitX()).cross(Vec3::UnitY()) + 0.1F * Vec3(along.x(), 0, along.z());
    foot.forward = forward.squaredNorm() > 1e-8F ? forward.normalized() : Vec3::UnitZ();
    const float uphill =
        std::clamp(climb.dot(Slope(foot.forward.x(), foot.forward.z())), 0.0F, kMostHeelRaise);
    const Vec3 at_toe = leg.ankles[frame] + turn * to_toe;
    if (const float raise = uphill * smoothstep((-along.y() - kHeelOff) / kHeelOff); raise > 0) {
      turn = turn * rotation_from_vector(raise * Vec3::UnitX());
      leg.ankles[frame] = at_toe - turn * to_toe;
    }
    if (frame == 0) leg.turn = turn;
    foot.lead = kLead * climb;
    const auto on_sole = [&](float ahead) {
      return Vec3(leg.ankles[frame] + turn * Vec3(0, -ankle_height, ahead));
    };
    foot.sole = {on_sole(-kHeel), on_sole(length), on_sole(length + kTip)};
    // With its heel up, a foot stands on its toe.
    const Vec3 from_toe = at_toe - length * foot.forward;
    foot.print = leg.ankles[frame] + smoothstep(-along.y() / 0.1F) * (from_toe - leg.ankles[frame]);
    foot.print.y() = 0;
  }
  return leg;
}

float TerrainFollower::lying_share() const {
  float lowest = HUGE_VALF;
  for (const int joint : bearers_) lowest = std::min(lowest, positions_[joint].y());
  return bearing(lowest);
}

// What puts the tilted body on the ground, with none of it inside.
float TerrainFollower::lying_lift(const Surface& surface, const Ground& origin, const Quat& tilt) const {
  const float middle = surface.mean_height(origin);
  float lift = middle;
  for (const int joint : bearers_) {
    const Vec3& flat = positions_[joint];
    const Vec3 under = tilt * Vec3(flat.x(), std::max(0.0F, flat.y() - kFlesh), flat.z());
    const float needed = surface.height(origin + Ground(under.x(), under.z())) - under.y();
    if (needed < middle + surface.style().max_step) lift = std::max(lift, needed);
  }
  return lift;
}

void TerrainFollower::apply(const Surface& surface, const Outlook& outlook, Pose& pose) {
  const Skeleton& skeleton = figure_.skeleton;
  const TerrainStyle style = surface.style();
  const Ground origin = ground_of(pose.root);
  skeleton.positions_from_world({0, static_cast<float>(pose.root.y()), 0}, pose.world, positions_);
  const Slope climb_ahead = climb_along(surface, outlook, origin, fps_);
  const std::array legs{foresee(0, outlook, pose, climb_ahead), foresee(1, outlook, pose, climb_ahead)};
  const std::array holds{steps_[0].plan(surface, origin, legs[0].feet),
                         steps_[1].plan(surface, origin, legs[1].feet)};

  const float lying = lying_share();
  Slope slope = lying > 0 ? surface.mean_slope(origin) : Slope::Zero();
  slope *= std::min(1.0F, std::tan(style.max_tilt) / std::max(slope.norm(), 1e-6F));
  slope_.step(lying * Vec3(slope.x(), 0, slope.y()), has_last_ ? kTiltFrames : 1);
  const Quat tilt = tilt_of({slope_.value.x(), slope_.value.z()});
  const float floor = lying > 0 ? lying_lift(surface, origin, tilt) : 0;

  Horizon<float> wanted{};
  Horizon<float> ceiling{};
  for (int frame = 0; frame < kHorizon; ++frame) {
    const Vec3& body = legs[0].feet[frame].body;
    wanted[frame] = std::lerp((holds[0][frame].height + holds[1][frame].height) / 2,
                              floor + slope.dot(Slope(body.x(), body.z())), lying);
    ceiling[frame] = HUGE_VALF;
    for (const int side : {0, 1}) {
      const Leg& leg = legs[side];
      const int ankle = figure_.feet[2 * side];
      const float length = skeleton.offset(ankle).norm() + skeleton.offset(skeleton.parent(ankle)).norm();
      const Vec3 flat = leg.ankles[frame] - leg.hips[frame];
      const float reach = std::max(kLongestLeg * length, flat.norm());
      const Vec3 span = on_foothold(leg.ankles[frame], leg.feet[frame], holds[side][frame]) -
                        (body + tilt * (leg.hips[frame] - body));
      // Lowering the body does little for a leg that is held out level, as in a kick.
      const float drop = std::sqrt(std::max(reach * reach - span.x() * span.x() - span.z() * span.z(), 0.0F));
      const float slack = length * (lying + smoothstep(1 + 2 * flat.y() / length));
      ceiling[frame] = std::min(ceiling[frame], span.y() + std::max(drop, -flat.y() / 2) + slack);
    }
  }
  if (!has_last_) {
    const float climb = (wanted.back() - wanted[0]) / (kHorizon - 1);
    const float first = std::min(wanted[0], ceiling[0]);
    lifts_ = {first - 2 * climb, first - climb};
  }
  lifts_ = {lifts_[1], next_on_smooth_path(lifts_, wanted, ceiling)};

  std::array<float, 2> hand_heights{};
  for (const int side : {0, 1}) hand_heights[side] = positions_[std::max(hands_[side], 0)].y();
  const Vec3 root = tilt * positions_[0] + lifts_[1] * Vec3::UnitY();
  pose.root = Place(origin.x(), 0, origin.y()) + root.cast<double>();
  if (!slope_.value.isZero(0)) {
    for (Quat& joint : pose.world) joint = tilt * joint;
  }
  lean((1 - lying) * style.lean * (lifts_[1] - lifts_[0]) * fps_, tilt, pose);

  skeleton.positions_from_world(root, pose.world, positions_);
  for (const int side : {0, 1}) {
    const int ankle = figure_.feet[2 * side];
    const int hip = skeleton.parent(skeleton.parent(ankle));
    const Vec3 target = on_foothold(legs[side].ankles[0], legs[side].feet[0], holds[side][0]);
    reach_with_two_bones(skeleton, ankle, target, pose.world[hip] * Vec3::UnitZ(), positions_, pose.world);
    turn_branch(skeleton, ankle,
                tilt_of(holds[side][0].slope) * legs[side].turn * pose.world[ankle].conjugate(), pose.world);
    if (hands_[side] >= 0) rest_hand(side, surface, hand_heights[side], pose);
  }
  has_last_ = true;
}

// The trunk leans into a climb, and stays upright over legs that kneel or sit on a slope.
void TerrainFollower::lean(float climb, const Quat& tilt, Pose& pose) {
  if (upper_body_.empty()) return;
  const float uprightness =
      smoothstep(((tilt.conjugate() * pose.world[upper_body_[0]] * Vec3::UnitY()).y() - 0.5F) / 0.4F);
  const Vec3 left = heading_rotation(pose.heading) * Vec3::UnitX();
  lean_.step(std::clamp(climb, 0.0F, kMostLean) * left, kLeanFrames);
  const Vec3 turn = lean_.value - uprightness * rotation_vector(tilt);
  if (turn.isZero(0)) return;
  const Quat rotation = rotation_from_vector(turn);
  for (const int joint : upper_body_) pose.world[joint] = rotation * pose.world[joint];
}

// A hand that is near the floor keeps its height over its own ground, and any other stays out of the ground.
void TerrainFollower::rest_hand(int side, const Surface& surface, float flat_height, Pose& pose) {
  const int hand = hands_[side];
  const Vec3& place = positions_[hand];
  const float height =
      place.y() - surface.height(ground_of(pose.root) +
                                 Ground(place.x() - positions_[0].x(), place.z() - positions_[0].z()));
  float lift =
      std::max(bearing(flat_height) * (flat_height - height), std::min(flat_height, kFlesh) - height);
  if (std::abs(lift) > surface.style().max_step) lift = 0;
  Easing& easing = hand_lifts_[side];
  easing.step(lift * Vec3::UnitY(), has_last_ ? kHandFrames : 1);
  if (easing.value.isZero(1e-5F)) return;
  const int shoulder = figure_.skeleton.parent(figure_.skeleton.parent(hand));
  reach_with_two_bones(figure_.skeleton, hand, place + easing.value, pose.world[shoulder] * -Vec3::UnitZ(),
                       positions_, pose.world);
}

void TerrainFollower::move(const Placement& placement, float rise) {
  for (Footsteps& steps : steps_) steps.move(placement, rise);
  for (float& lift : lifts_) lift += rise;
  slope_.turn(placement.rotation());
  lean_.turn(placement.rotation());
}

void TerrainFollower::forget() {
  has_last_ = false;
  for (Footsteps& steps : steps_) steps.forget();
}

}  // namespace ardy
