#include <doctest/doctest.h>

#include <random>

#include "animation/cleanup.h"
#include "animation/route.h"
#include "animation/two_bone_ik.h"
#include "default_model.h"

namespace ardy {
namespace {

const Figure& figure() { return default_model()->info().figure; }

std::vector<Vec3> positions_of(const Pose& pose) {
  std::vector<Vec3> positions(pose.world.size());
  figure().skeleton.positions_from_world(pose.root.cast<float>(), pose.world, positions);
  return positions;
}

// On bent knees, so that the legs have room to reach.
Pose standing() {
  Pose pose(figure().skeleton.size());
  for (const int hip : {figure().left_hip, figure().right_hip}) {
    pose.world[hip] = rotation_from_vector({-0.5F, 0, 0});
    pose.world[hip + 1] = rotation_from_vector({0.5F, 0, 0});
  }
  pose.root.y() =
      figure().skeleton.rest_position(figure().feet[0]).y() - positions_of(pose)[figure().feet[0]].y();
  pose.contacts.fill(true);
  return pose;
}

TEST_CASE("two bones reach any target within their length") {
  std::mt19937 random(0);
  std::normal_distribution<float> normal;
  const int hand = figure().skeleton.index("LeftHand");
  for (int trial = 0; trial < 200; ++trial) {
    Pose pose(figure().skeleton.size());
    for (Quat& joint : pose.world)
      joint = rotation_from_vector({normal(random), normal(random), normal(random)});
    const std::vector<Vec3> before = positions_of(pose);
    const Vec3 direction = Vec3(normal(random), normal(random), normal(random)).normalized();
    const float distance = 0.1F + 0.003F * static_cast<float>(trial);
    reach_with_two_bones(figure().skeleton, hand, before[hand - 2] + distance * direction, Vec3::UnitZ(),
                         before, pose.world);
    CHECK((positions_of(pose)[hand] - before[hand - 2] - std::min(distance, 0.54F) * direction).norm() <
          1e-3);
  }
}

TEST_CASE("a rotation vector gives its rotation at every size") {
  const Vec3 axis = Vec3(1, -2, 3).normalized();
  for (int step = 0; step < 300; ++step) {
    const float angle = 0.01F * static_cast<float>(step);
    const Quat expected(Eigen::AngleAxisf(angle, axis));
    CHECK((rotation_from_vector(angle * axis).coeffs() - expected.coeffs()).norm() < 3e-7);
  }
}

TEST_CASE("a counted-down easing arrives exactly and at rest") {
  Easing easing{{1, 0, 0}, {0, 0.3F, 0}};
  for (int frames = 7; frames > 0; --frames) easing.step({0, 0, 2}, frames);
  CHECK(easing.value == Vec3(0, 0, 2));
  CHECK(easing.velocity == Vec3::Zero());
}

TEST_CASE("planted feet stay put and above the floor while the figure drifts") {
  FootLock lock(figure());
  const std::vector<Vec3> planted = positions_of(standing());
  for (int frame = 0; frame < 10; ++frame) {
    Pose pose = standing();
    pose.root += Place(0.005, -0.004, 0.01) * frame;
    lock.apply(pose, std::nullopt);
    for (const int foot : figure().feet) CHECK((positions_of(pose)[foot] - planted[foot]).norm() < 0.0051);
  }
}

// With the left thigh and shin swung back by these angles, and that foot flat on the floor.
Pose stepping(float thigh, float shin) {
  Pose pose = standing();
  pose.world[figure().left_hip] = rotation_from_vector({thigh, 0, 0});
  pose.world[figure().left_hip + 1] = rotation_from_vector({shin, 0, 0});
  pose.root.y() +=
      figure().skeleton.rest_position(figure().feet[0]).y() - positions_of(pose)[figure().feet[0]].y();
  return pose;
}

TEST_CASE("a foot that is held behind the figure goes up on its toe, and the knee keeps its bend") {
  const int hip = figure().left_hip;
  FootLock lock(figure());
  Pose pose = stepping(0.2F, 0.6F);
  const std::vector<Vec3> planted = positions_of(pose);
  lock.apply(pose, std::nullopt);
  pose = stepping(0.2F, 0.6F);
  pose.root.z() += 0.04;
  lock.apply(pose, std::nullopt);

  const std::vector<Vec3> held = positions_of(pose);
  CHECK((held[figure().feet[1]] - planted[figure().feet[1]]).norm() < 1e-3);
  CHECK(held[figure().feet[0]].y() > planted[figure().feet[0]].y() + 0.005);
  CHECK((held[hip + 1] - held[hip]).normalized().dot((held[hip + 2] - held[hip + 1]).normalized()) <
        std::cos(0.35));
}

TEST_CASE("a knee that is bent a little backwards folds forwards when its foot is lifted out of the floor") {
  Pose pose = stepping(0.1F, -0.1F);
  pose.root.y() -= 0.03;
  FootLock(figure()).apply(pose, std::nullopt);
  const std::vector<Vec3> at = positions_of(pose);
  CHECK(at[figure().left_hip + 1].z() > at[figure().left_hip].z() + 0.05);
}

TEST_CASE("clean-up eases a hand onto its target and lets go again") {
  const int hand = figure().skeleton.index("RightHand");
  const Place target(-0.55, 1.25, 0.2);
  ConstraintSet constraints(figure().skeleton.size(), 20);
  constraints.add({{0.5}, {}, {}, {{hand, target, std::nullopt, false}}});
  Cleanup cleanup(figure());
  const Pose generated = standing();
  Vec3 last = positions_of(generated)[hand];
  for (Frame frame = 0; frame < 60; ++frame) {
    Pose pose = generated;
    cleanup.apply(constraints, frame, &generated, pose);
    const Vec3 place = positions_of(pose)[hand];
    CHECK((place - last).norm() < 0.08);
    if (frame == 10) CHECK((place - target.cast<float>()).norm() < 1e-3);
    last = place;
  }
  CHECK((last - positions_of(generated)[hand]).norm() < 1e-3);
}

TEST_CASE("a set of constraints answers as a plain list would, and its copies stay as they were") {
  std::minstd_rand random;
  std::vector<Constraint> list;
  ConstraintSet set(1, 1);
  for (int index = 0; index < 300; ++index) {
    const auto first = static_cast<double>(random() % 2000);
    list.push_back({{first}, {}, {1.0 * index}, {}});
    if (index % 3 == 0) list.back() = {{first, first + 1 + index % 40}, {}, {1.0 * index, 1.0 * index}, {}};
    set.add(list.back());
  }
  const ConstraintSet copy = set;
  set.forget_before(1000);
  FrameGoal goal(1);
  for (const auto& [asked, kept_from] : {std::pair(copy, 0), std::pair(set, 1000)}) {
    for (int frame = 0; frame < 2100; ++frame) {
      std::optional<double> heading;
      std::optional<Frame> next;
      for (const Constraint& each : list) {
        if (each.times.back() < std::max(frame, kept_from)) continue;
        if (each.times[0] <= frame) heading = each.headings[0];
        next = std::min(next.value_or(9999), std::max<Frame>(frame, std::llround(each.times[0])));
      }
      asked.goal_at(frame, goal);
      CHECK(goal.heading == heading);
      CHECK(asked.next_frame(frame, 9999) == next);
    }
  }
}

TEST_CASE("a route keeps its present step at first and arrives on time") {
  ConstraintSet constraints(figure().skeleton.size(), 20);
  constraints.add({{1.5}, {{2, 0}}, {}, {}});
  Router(figure(), 20, 8, true).plan(10, {{0, 0}, 0, Ground(0, 0.06)}, {}, false, constraints);
  FrameGoal goal(figure().skeleton.size());
  REQUIRE(constraints.goal_at(10, goal));
  CHECK((*goal.ground - Ground(0, 0.06)).norm() < 0.02);
  REQUIRE(constraints.goal_at(29, goal));
  CHECK((*goal.ground - Ground(2, 0)).norm() < 0.15);
  CHECK_FALSE(constraints.goal_at(31, goal));
}

}  // namespace
}  // namespace ardy
