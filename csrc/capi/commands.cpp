// What one member can be told, constraints included.
#include <map>
#include <string_view>

#include "capi/handles.h"
#include "capi/pose_buffers.h"

namespace ardy::capi {
namespace {

void constrain(ardy_crowd* crowd, ardy_member member, Constraint constraint) {
  crowd_of(crowd).add_constraints(member, {std::move(constraint)});
}

Constraint trajectory(const Space& space, int count, const double* times, const double* positions,
                      bool has_heights, const double* headings) {
  if (count < 1) fail("a trajectory needs at least one point, not ", count);
  required(positions, "position");
  Constraint constraint;
  for (std::int64_t point = 0; point < count; ++point) {
    constraint.times.push_back(required(times, "times")[point]);
    if (has_heights) {
      const Place place = space.place(positions + 3 * point);
      constraint.ground.push_back(ground_of(place));
      constraint.heights.push_back(place.y());
    } else {
      constraint.ground.push_back(space.ground(positions + 2 * point));
    }
    if (headings != nullptr) constraint.headings.push_back(space.turn(headings[point]));
  }
  return constraint;
}

Constraint keyframe(const Figure& figure, double time, Pose pose, std::optional<double> heading) {
  if (heading) {
    if (!std::isfinite(*heading)) fail("a keyframe's heading must be finite, not ", *heading);
    const Quat turn = heading_rotation(static_cast<float>(wrapped(*heading - pose.heading)));
    for (Quat& rotation : pose.world) rotation = turn * rotation;
  }
  std::vector<Vec3> positions(pose.world.size());
  figure.skeleton.positions_from_world({0, static_cast<float>(pose.root.y()), 0}, pose.world, positions);
  Constraint constraint;
  constraint.times = {time};
  constraint.ground = {ground_of(pose.root)};
  constraint.headings = {heading.value_or(pose.heading)};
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

ardy_status ardy_set_timeline(ardy_crowd* crowd, ardy_member member, int32_t count, const double* times,
                              const char* const* prompts) {
  return guarded([&] {
    Crowd& told = crowd_of(crowd);
    if (count < 1) fail("a timeline needs at least one prompt, not ", count);
    if (required(times, "times")[0] != 0) fail("a timeline's first time must be 0, not ", times[0]);
    Timeline timeline;
    for (int index = 0; index < count; ++index)
      timeline.push_back({times[index], crowd->loaded->embedding_of(required(prompts, "prompts")[index])});
    told.set_prompts(member, std::move(timeline));
  });
}

ardy_status ardy_play(ardy_crowd* crowd, ardy_member member, const char* action) {
  return guarded([&] { crowd_of(crowd).play(member, crowd->loaded->embedding_of(action)); });
}

ardy_status ardy_steer(ardy_crowd* crowd, ardy_member member, const double* velocity, const double* facing) {
  return guarded([&] {
    if (velocity == nullptr && facing != nullptr) fail("a facing needs a velocity; (0, 0) turns on the spot");
    std::optional<Steering> steering;
    const Space space = space_of(crowd, member);
    if (velocity != nullptr) steering = Steering{space.ground(velocity), space.heading(facing)};
    crowd_of(crowd).steer(member, steering);
  });
}

ardy_status ardy_steer_all(ardy_crowd* crowd, const double* velocities, const double* facings,
                           int32_t count) {
  return guarded([&] {
    Crowd& steered = crowd_of(crowd);
    // The crowd refuses any other count, and facings alone.
    if (velocities == nullptr || count != steered.size())
      return steered.steer_all(count, velocities, facings);
    std::vector<Ground> our_velocities(count);
    std::vector<double> our_facings(facings != nullptr ? count : 0);
    for (std::ptrdiff_t row = 0; row < count; ++row) {
      const Space space = crowd->look_of(steered.bodies()[static_cast<int>(row)]).travel();
      our_velocities[row] = space.ground(velocities + 2 * row);
      if (facings != nullptr) our_facings[row] = space.turn(facings[row]);
    }
    steered.steer_all(count, reinterpret_cast<const double*>(our_velocities.data()),
                      facings != nullptr ? our_facings.data() : nullptr);
  });
}

static_assert(ARDY_TOP_SPEED == kTopSpeed);

ardy_status ardy_excess_speed(const ardy_crowd* crowd, ardy_member member, double* excess) {
  return guarded([&] {
    const Steering asked = crowd_of(crowd).player(member).channel().orders.steering.value_or(Steering{});
    *required(excess, "excess") =
        space_of(crowd, member).size() * std::max(asked.velocity.norm() - kTopSpeed, 0.0);
  });
}

ardy_status ardy_teleport(ardy_crowd* crowd, ardy_member member, const double* position,
                          const double* heading) {
  return guarded([&] {
    const Space space = space_of(crowd, member);
    crowd_of(crowd).teleport(member, space.ground(required(position, "position")), space.heading(heading));
  });
}

ardy_status ardy_correct_root(ardy_crowd* crowd, ardy_member member, const double* offset) {
  return guarded([&] {
    const Ground shift = space_of(crowd, member).ground(required(offset, "offset"));
    crowd_of(crowd).correct_root(member, {shift.x(), 0, shift.y()});
  });
}

ardy_status ardy_add_waypoint(ardy_crowd* crowd, ardy_member member, double time, const double* position,
                              const double* heading) {
  return ardy_add_trajectory(crowd, member, 1, &time, position, heading);
}

ardy_status ardy_add_trajectory(ardy_crowd* crowd, ardy_member member, int32_t count, const double* times,
                                const double* positions, const double* headings) {
  return guarded([&] {
    constrain(crowd, member, trajectory(space_of(crowd, member), count, times, positions, false, headings));
  });
}

ardy_status ardy_add_trajectory_3d(ardy_crowd* crowd, ardy_member member, int32_t count, const double* times,
                                   const double* positions, const double* headings) {
  return guarded([&] {
    constrain(crowd, member, trajectory(space_of(crowd, member), count, times, positions, true, headings));
  });
}

ardy_status ardy_add_keyframe(ardy_crowd* crowd, ardy_member member, double time, const ardy_poses* pose,
                              const double* position, const double* heading) {
  return guarded([&] {
    const Space space = space_of(crowd, member);
    Pose given = std::move(PoseBuffers(pose, 1).read(look_of(crowd, member), 1)[0]);
    if (position != nullptr) {
      const Ground ground = space.ground(position);
      given.root = {ground.x(), given.root.y(), ground.y()};
    }
    constrain(crowd, member,
              keyframe(crowd->loaded->info().figure, time, std::move(given), space.heading(heading)));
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
    const Space space = space_of(crowd, member);
    if (position != nullptr) goal.position = space.place(position);
    if (rotation != nullptr) goal.rotation = space.axes().ours(Quat(rotation));
    constrain(crowd, member, constraint);
  });
}

ardy_status ardy_clear_constraints(ardy_crowd* crowd, ardy_member member) {
  return guarded([&] { crowd_of(crowd).clear_constraints(member); });
}
