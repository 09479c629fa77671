// Making crowds, and playing them.
#include "base/limits.h"
#include "capi/handles.h"
#include "capi/pose_buffers.h"

namespace ardy::capi {
namespace {

std::unique_ptr<ardy_crowd> make_crowd(const ardy_model* model, int capacity,
                                       const ardy_crowd_options* given) {
  auto handle = std::make_unique<ardy_crowd>();
  handle->loaded = required(model, "model")->loaded;
  if (capacity < 1 || capacity > kMostMembers)
    fail("capacity must be from 1 to ", kMostMembers, ", not ", capacity);
  const ardy_crowd_options options =
      read_struct(given, "ardy_crowd_options", {offsetof(ardy_crowd_options, blend_seconds)});
  const ModelInfo& info = handle->loaded->info();
  SamplingOptions sampling = info.defaults;
  if (options.steps != 0) sampling.steps = options.steps;
  if (options.guidance != nullptr) sampling.guidance = {options.guidance[0], options.guidance[1]};
  sampling.history_frames = options.history_frames != 0 ? options.history_frames : info.live_history_frames;
  handle->crowd = std::make_unique<Crowd>(handle->loaded->model, sampling, capacity, options.blocking == 0,
                                          optional_value(options.blend_seconds));
  return handle;
}

std::vector<float> first_prompt(const LoadedModel& loaded, const ardy_character& character) {
  if (character.embedding == nullptr) return loaded.embedding_of(character.prompt);
  if (character.prompt != nullptr) fail("give a character a prompt or an embedding, not both");
  return loaded.embedding_of(character.embedding, character.embedding_size);
}

Script script_of(const Look& look, const ardy_character& character) {
  const LoadedModel& loaded = look.loaded;
  const Space space = look.travel();
  Script script;
  script.seed = character.seed;
  script.position = space.ground(character.position);
  script.heading = space.turn(character.heading);
  script.prompts.emplace_back().embedding = first_prompt(loaded, character);
  script.cleanup = character.no_cleanup == 0;
  script.route = character.no_route == 0;
  if (character.acceleration != 0) script.agility.acceleration = character.acceleration / space.size();
  if (character.braking != 0) script.agility.braking = character.braking / space.size();
  if (character.turn_rate != 0) script.agility.turn_rate = character.turn_rate;
  if (character.start != nullptr) {
    if (script.position != Ground::Zero() || script.heading != 0)
      fail("frames to start from give the position and heading, so pass those or these");
    const PoseBuffers frames(character.start, 1);
    script.past = frames.read(look, frames.rows());
  }
  WorldSetup world;
  if (character.terrain != nullptr) world.terrain = character.terrain->in(space);
  if (character.height != nullptr) world.height = *character.height / space.size();
  script.set_world(loaded.info(), std::move(world));
  return script;
}

// Characters who are about to join.
struct Newcomers {
  Newcomers(ardy_crowd& crowd, const ardy_character* characters, int count) {
    if (count < 1 || count > kMostMembers) fail("count must be from 1 to ", kMostMembers, ", not ", count);
    for (const ardy_character& character :
         read_structs(characters, count, "characters", "ardy_character",
                      {offsetof(ardy_character, terrain), offsetof(ardy_character, rig)})) {
      bodies.push_back(crowd.body_for(character.rig, character.scale != 0 ? character.scale : 1));
      scripts.push_back(script_of(crowd.look_of(bodies.back()), character));
    }
  }

  std::vector<Script> scripts;
  std::vector<Body> bodies;
};

}  // namespace
}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

Body ardy_crowd::body_for(const ardy_rig* rig, double scale) {
  if (rig == nullptr) return Body(Body::kModels, scale);
  if (rig->loaded != loaded) fail("the rig was made for another model");
  const auto number = static_cast<int>(std::ranges::find(rigs, rig->rig) - rigs.begin());
  if (number == std::ssize(rigs)) {
    scratch.fit(*rig->rig);
    rigs.reserve(number + 1);
    crowd->add_rig(rig->rig->retargeter());
    rigs.push_back(rig->rig);
  }
  return Body(number, scale);
}

ardy_status ardy_crowd_create(const ardy_model* model, int32_t capacity, const ardy_crowd_options* options,
                              ardy_crowd** crowd) {
  return created(crowd, "crowd", [&] { return make_crowd(model, capacity, options); });
}

ardy_status ardy_stream_create(const ardy_model* model, const ardy_character* character,
                               const ardy_crowd_options* options, ardy_crowd** stream) {
  return created(stream, "stream", [&] {
    auto handle = make_crowd(model, 1, options);
    ardy_character defaults{};
    defaults.size = sizeof defaults;
    Newcomers one(*handle, character != nullptr ? character : &defaults, 1);
    handle->crowd->add(std::move(one.scripts), one.bodies);
    return handle;
  });
}

void ardy_crowd_destroy(ardy_crowd* crowd) {
  if (crowd != nullptr && !crowd->crowd->lost_in_fork()) delete crowd;
}

ardy_status ardy_crowd_add(ardy_crowd* crowd, const ardy_character* characters, int32_t count,
                           ardy_member* first) {
  return guarded([&] {
    Newcomers newcomers(*required(crowd, "crowd"), characters, count);
    const Crowd::Member lowest = crowd->crowd->add(std::move(newcomers.scripts), newcomers.bodies);
    if (first != nullptr) *first = lowest;
  });
}

ardy_status ardy_crowd_join(ardy_crowd* crowd, const ardy_character* characters, int32_t count,
                            ardy_member* first) {
  return guarded([&] {
    Newcomers newcomers(*required(crowd, "crowd"), characters, count);
    const Crowd::Member lowest = crowd->crowd->join(std::move(newcomers.scripts), newcomers.bodies);
    if (first != nullptr) *first = lowest;
  });
}

ardy_status ardy_crowd_remove(ardy_crowd* crowd, ardy_member member) {
  return guarded([&] { crowd_of(crowd).remove(member); });
}

int32_t ardy_crowd_size(const ardy_crowd* crowd) { return crowd != nullptr ? crowd->crowd->size() : 0; }

double ardy_crowd_time(const ardy_crowd* crowd) { return crowd != nullptr ? crowd->crowd->time() : 0; }

int64_t ardy_crowd_windows(const ardy_crowd* crowd) { return crowd != nullptr ? crowd->crowd->windows() : 0; }

ardy_status ardy_advance(ardy_crowd* crowd, double seconds) {
  return guarded([&] { crowd_of(crowd).advance(seconds); });
}

ardy_status ardy_read_pose(const ardy_crowd* crowd, ardy_member member, const ardy_poses* poses) {
  return guarded([&] {
    const int index = crowd_of(crowd).index_of(member);
    const PoseBuffers buffers(poses, 1);
    buffers.check_room(look_of(crowd, member));
    buffers.write(0, *crowd, index);
  });
}

ardy_status ardy_read_poses(const ardy_crowd* crowd, const ardy_poses* poses) {
  return guarded([&] {
    const Crowd& source = crowd_of(crowd);
    const PoseBuffers buffers(poses, source.size());
    for (int row = 0; row < source.size(); ++row) buffers.check_room(crowd->look_of(source.bodies()[row]));
    for (int row = 0; row < source.size(); ++row) buffers.write(row, *crowd, row);
  });
}

ardy_status ardy_member_describe(const ardy_crowd* crowd, ardy_member member, ardy_member_info* info) {
  return guarded([&] {
    Crowd& source = crowd_of(crowd);
    Player& player = source.player(member);
    const Look look = look_of(crowd, member);
    const int row = source.index_of(member);
    const int action = player.performer().playing();
    // A rig's hips sway about this, so a teleport to them would move it.
    const Ground under = ground_of(player.pose().root);
    const Place ground =
        look.travel().theirs(Place(under.x(), player.world().surface().height(under), under.y()));
    write_struct(info, "ardy_member_info",
                 {.size = 0,
                  .row = row,
                  .joints = look.joints(),
                  .ready = player.is_ready() ? 1 : 0,
                  .playing = action >= 0 ? source.info().actions().all()[action].name.c_str() : nullptr,
                  .ground = {ground.x(), ground.y(), ground.z()}});
  });
}

ardy_status ardy_underruns(const ardy_crowd* crowd, ardy_member member, int32_t* count) {
  return guarded([&] { *required(count, "count") = crowd_of(crowd).player(member).underruns(); });
}
