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
      read_struct(given, "ardy_crowd_options", offsetof(ardy_crowd_options, blend_seconds));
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

Script script_of(const LoadedModel& loaded, const ardy_character& character, double scale) {
  Script script;
  script.seed = character.seed;
  script.position = Ground(character.position) / scale;
  script.heading = character.heading;
  script.prompts.emplace_back().embedding = first_prompt(loaded, character);
  script.cleanup = character.no_cleanup == 0;
  script.route = character.no_route == 0;
  if (character.acceleration != 0) script.agility.acceleration = character.acceleration / scale;
  if (character.braking != 0) script.agility.braking = character.braking / scale;
  if (character.turn_rate != 0) script.agility.turn_rate = character.turn_rate;
  if (character.start != nullptr) {
    if (script.position != Ground::Zero() || script.heading != 0)
      fail("frames to start from give the position and heading, so pass those or these");
    const PoseBuffers frames(loaded.info().figure, character.start, 1);
    for (std::int64_t frame = 0; frame < frames.rows(); ++frame)
      script.past.emplace_back(frames.read(frame)).root /= scale;
  }
  WorldSetup world;
  if (character.terrain != nullptr) world.terrain = character.terrain->terrain.scaled(1 / scale);
  if (character.height != nullptr) world.height = *character.height / scale;
  script.set_world(loaded.info(), std::move(world));
  return script;
}

// Characters who are about to join.
struct Newcomers {
  void add(const LoadedModel& loaded, const ardy_character* given) {
    const ardy_character character = read_struct(given, "ardy_character", offsetof(ardy_character, terrain));
    bodies.emplace_back(Body::kModels, character.scale != 0 ? character.scale : 1);
    scripts.push_back(script_of(loaded, character, bodies.back().scale));
  }

  std::vector<Script> scripts;
  std::vector<Body> bodies;
};

}  // namespace
}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_crowd_create(const ardy_model* model, int32_t capacity, const ardy_crowd_options* options,
                              ardy_crowd** crowd) {
  return created(crowd, "crowd", [&] { return make_crowd(model, capacity, options); });
}

ardy_status ardy_stream_create(const ardy_model* model, const ardy_character* character,
                               const ardy_crowd_options* options, ardy_crowd** stream) {
  return created(stream, "stream", [&] {
    auto handle = make_crowd(model, 1, options);
    Newcomers one;
    one.add(*handle->loaded, character);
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
    Crowd& joined = crowd_of(crowd);
    if (count < 1 || count > kMostMembers) fail("count must be from 1 to ", kMostMembers, ", not ", count);
    // The caller's structs may be longer than ours.
    const size_t stride = required(characters, "characters")->size;
    Newcomers newcomers;
    for (int index = 0; index < count; ++index) {
      const char* entry = reinterpret_cast<const char*>(characters) + index * stride;
      newcomers.add(*crowd->loaded, reinterpret_cast<const ardy_character*>(entry));
    }
    const Crowd::Member lowest = joined.add(std::move(newcomers.scripts), newcomers.bodies);
    if (first != nullptr) *first = lowest;
  });
}

ardy_status ardy_crowd_remove(ardy_crowd* crowd, ardy_member member) {
  return guarded([&] { crowd_of(crowd).remove(member); });
}

int32_t ardy_crowd_size(const ardy_crowd* crowd) { return crowd != nullptr ? crowd->crowd->size() : 0; }

double ardy_crowd_time(const ardy_crowd* crowd) { return crowd != nullptr ? crowd->crowd->time() : 0; }

ardy_status ardy_advance(ardy_crowd* crowd, double seconds) {
  return guarded([&] { crowd_of(crowd).advance(seconds); });
}

ardy_status ardy_read_pose(const ardy_crowd* crowd, ardy_member member, const ardy_poses* poses) {
  return guarded([&] {
    Crowd& source = crowd_of(crowd);
    PoseBuffers(source.info().figure, poses, 1).write(0, source.player(member), scale_of(crowd, member));
  });
}

ardy_status ardy_read_poses(const ardy_crowd* crowd, const ardy_poses* poses) {
  return guarded([&] {
    const Crowd& source = crowd_of(crowd);
    const PoseBuffers buffers(source.info().figure, poses, source.size());
    for (int row = 0; row < source.size(); ++row)
      buffers.write(row, source.at(row), source.bodies()[row].scale);
  });
}

ardy_status ardy_underruns(const ardy_crowd* crowd, ardy_member member, int32_t* count) {
  return guarded([&] { *required(count, "count") = crowd_of(crowd).player(member).underruns(); });
}
