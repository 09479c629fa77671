// What one member can be told, constraints included.
#include <map>
#include <string_view>

#include "capi/handles.h"
#include "capi/pose_buffers.h"

namespace ardy::capi {
namespace {

void constrain(ardy_crowd* crowd, ardy_member member, Constraint constraint) {
  const double scale = scale_of(crowd, member);
  for (Ground& place : constraint.ground) place /= scale;
  for (double& height : constraint.heights) height /= scale;
  for (JointGoal& goal : constraint.joints) {
    if (goal.position && !goal.from_root) *goal.position /= scale;
  }
  crowd_of(crowd).add_constraints(member, std::vector<Constraint>(1, constraint));
}

Constraint trajectory(int count, const double* times, const double* positions, bool has_heights,
                      const double* headings) {
  if (count < 1) fail("a trajectory needs at least one point, not ", count);
  Constraint constraint;
  for (std::int64_t point = 0; point < count; ++point) {
    constraint.times.push_back(required(times, "times")[point]);
    const double* place = required(positions, "position") + (has_heights ? 3 : 2) * point;
    constraint.ground.emplace_back(place[0], place[has_heights ? 2 : 1]);
    if (has_heights) constraint.heights.push_back(place[1]);
    if (headings != nullptr) constraint.headings.push_back(headings[point]);
  }
  return constraint;
}

Constraint keyframe(const Figure& figure, double time, Pose pose, const double* position,
                    const double* heading) {
  if (heading != nullptr) {
    if (!std::isfinite(*heading)) fail("a keyframe's heading must be finite, not ", *heading);
    const Quat turn = heading_rotation(static_cast<float>(wrapped(*heading - pose.heading)));
    for (Quat& rotation : pose.world) rotation = turn * rotation;
  }
  std::vector<Vec3> positions(pose.world.size());
  figure.skeleton.positions_from_world({0, static_cast<float>(pose.root.y()), 0}, pose.world, positions);
  Constraint constraint;
  constraint.times = {time};
  constraint.ground = {position != nullptr ? Ground(position) : ground_of(pose.root)};
  constraint.headings = {optional_value(heading).value_or(pose.heading)};
  for (int joint = 0; joint < figure.skeleton.size(); ++joint) {
    constraint.joints.push_back({joint, Place(positions[joint].cast<double>()), pose.world[joint], true});
  }
  return constraint;
}

}  // namespace
}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_set_prompt(ardy_crowd* crowd, ardy_member member, const char* prompt) {
  return guarded([&] { crowd_of(crowd).set_prompt(member, crowd->loaded->embedding_of(prompt)); });
}

ardy_status ardy_set_embedding(ardy_crowd* crowd, ardy_member member, const float* embedding, int32_t count) {
  return guarded([&] { crowd_of(crowd).set_prompt(member, crowd->loaded->embedding_of(embedding, count)); });
}

ardy_status ardy_set_prompts(ardy_crowd* crowd, const ardy_member* members, const char* const* prompts,
                             int32_t count) {
  return guarded([&] {
    Crowd& told = crowd_of(crowd);
    if (count < 0) fail("count must not be negative, but is ", count);
    if (members == nullptr && count != told.size())
      fail("the crowd has ", told.size(), " members, but got ", count, " prompts");
    std::vector<Crowd::Member> names;
    std::vector<int> choices;
    std::vector<Timeline> timelines;
    std::map<std::string_view, int> known;
    for (int index = 0; index < count; ++index) {
      const char* text = required(prompts, "prompts")[index];
      const auto [entry, is_new] =
          known.try_emplace(text != nullptr ? text : "", static_cast<int>(known.size()));
      if (is_new) timelines.emplace_back(1, TimedText{.embedding = crowd->loaded->embedding_of(text)});
      names.push_back(members != nullptr ? members[index] : told.member_at(index));
      choices.push_back(entry->second);
    }
    told.set_prompts(names, choices, timelines);
  });
}

ardy_status ardy_play(ardy_crowd* crowd, ardy_member member, const char* action) {
  return guarded([&] { crowd_of(crowd).play(member, crowd->loaded->embedding_of(action)); });
}

ardy_status ardy_steer(ardy_crowd* crowd, ardy_member member, const double* velocity, const double* facing) {
  return guarded([&] {
    if (velocity == nullptr && facing != nullptr) fail("a facing needs a velocity; (0, 0) turns on the spot");
    std::optional<Steering> steering;
    if (velocity != nullptr)
      steering = Steering{Ground(velocity) / scale_of(crowd, member), optional_value(facing)};
    crowd_of(crowd).steer(member, steering);
  });
}

ardy_status ardy_steer_all(ardy_crowd* crowd, const double* velocities, const double* facings,
                           int32_t count) {
  return guarded([&] {
    Crowd& steered = crowd_of(crowd);
    // The crowd refuses any other count.
    std::vector<double> own(velocities != nullptr && count == steered.size() ? 2 * count : 0);
    for (int value = 0; value < std::ssize(own); ++value)
      own[value] = velocities[value] / steered.bodies()[value / 2].scale;
    steered.steer_all(count, own.empty() ? velocities : own.data(), facings);
  });
}

static_assert(ARDY_TOP_SPEED == kTopSpeed);

ardy_status ardy_excess_speed(const ardy_crowd* crowd, ardy_member member, double* excess) {
  return guarded([&] {
    const Steering asked = crowd_of(crowd).player(member).channel().orders.steering.value_or(Steering{});
    *required(excess, "excess") = scale_of(crowd, member) * std::max(asked.velocity.norm() - kTopSpeed, 0.0);
  });
}

ardy_status ardy_teleport(ardy_crowd* crowd, ardy_member member, const double* position,
                          const double* heading) {
  return guarded([&] {
    crowd_of(crowd).teleport(member, Ground(required(position, "position")) / scale_of(crowd, member),
                             optional_value(heading));
  });
}

ardy_status ardy_correct_root(ardy_crowd* crowd, ardy_member member, const double* offset) {
  return guarded([&] {
    const Ground shift = Ground(required(offset, "offset")) / scale_of(crowd, member);
    crowd_of(crowd).correct_root(member, {shift.x(), 0, shift.y()});
  });
}

ardy_status ardy_add_waypoint(ardy_crowd* crowd, ardy_member member, double time, const double* position,
                              const double* heading) {
  return ardy_add_trajectory(crowd, member, 1, &time, position, heading);
}

ardy_status ardy_add_trajectory(ardy_crowd* crowd, ardy_member member, int32_t count, const double* times,
                                const double* positions, const double* headings) {
  return guarded([&] { constrain(crowd, member, trajectory(count, times, positions, false, headings)); });
}

ardy_status ardy_add_trajectory_3d(ardy_crowd* crowd, ardy_member member, int32_t count, const double* times,
                                   const double* positions, const double* headings) {
  return guarded([&] { constrain(crowd, member, trajectory(count, times, positions, true, headings)); });
}

ardy_status ardy_add_keyframe(ardy_crowd* crowd, ardy_member member, double time, const ardy_poses* pose,
                              const double* position, const double* heading) {
  return guarded([&] {
    const Figure& figure = crowd_of(crowd).info().figure;
    Pose given = PoseBuffers(figure, pose, 1).read(0);
    // Its place on the ground is scaled with the constraint.
    given.root.y() /= scale_of(crowd, member);
    constrain(crowd, member, keyframe(figure, time, std::move(given), position, heading));
  });
}

ardy_status ardy_add_joint_target(ardy_crowd* crowd, ardy_member member, double time, int32_t joint,
                                  const double* position, const float* rotation) {
  return ardy_hold_joint_target(crowd, member, time, 0, joint, position, rotation);
}

ardy_status ardy_hold_joint_target(ardy_crowd* crowd, ardy_member member, double time, double hold,
                                   int32_t joint, const double* position, const float* rotation) {
  return guarded([&] {
    if (!(hold >= 0)) fail("a joint target's hold must not be negative, but is ", hold);
    if (position == nullptr && rotation == nullptr) fail("a joint target needs a position or a rotation");
    Constraint constraint;
    constraint.times = {time};
    if (time + hold > time) constraint.times.push_back(time + hold);
    JointGoal& goal = constraint.joints.emplace_back();
    goal.joint = joint;
    if (position != nullptr) goal.position = Place(position);
    if (rotation != nullptr) goal.rotation = Quat(rotation);
    constrain(crowd, member, constraint);
  });
}

ardy_status ardy_clear_constraints(ardy_crowd* crowd, ardy_member member) {
  return guarded([&] { crowd_of(crowd).clear_constraints(member); });
}
