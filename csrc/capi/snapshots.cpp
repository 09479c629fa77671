#include "capi/handles.h"

using namespace ardy;
using namespace ardy::capi;

struct ardy_snapshot {
  Bytes bytes;
};

namespace {

Snapshot opened(const LoadedModel& loaded, const void* bytes, int64_t size) {
  if (size < 0) fail("size must not be negative, but is ", size);
  return {loaded.info(),
          {static_cast<const std::uint8_t*>(required(bytes, "bytes")), static_cast<size_t>(size)}};
}

Crowd::Member resume_in(ardy_crowd& crowd, Snapshot snapshot, const ardy_terrain* terrain,
                        const ardy_rig* rig) {
  const Body body = crowd.body_for(rig, snapshot.header.scale);
  std::optional<Terrain> ground;
  if (terrain != nullptr) ground = terrain->in(crowd.look_of(body).travel());
  return crowd.crowd->resume(std::move(snapshot), ground, body.rig);
}

}  // namespace

ardy_status ardy_snapshot_create(ardy_crowd* crowd, ardy_member member, ardy_snapshot** snapshot) {
  return created(snapshot, "snapshot", [&] {
    return std::make_unique<ardy_snapshot>(ardy_snapshot{crowd_of(crowd).snapshot(member)});
  });
}

const void* ardy_snapshot_bytes(const ardy_snapshot* snapshot) {
  return snapshot != nullptr ? snapshot->bytes.data() : nullptr;
}

int64_t ardy_snapshot_size(const ardy_snapshot* snapshot) {
  return snapshot != nullptr ? std::ssize(snapshot->bytes) : 0;
}

void ardy_snapshot_destroy(ardy_snapshot* snapshot) { delete snapshot; }

ardy_status ardy_stream_resume(const ardy_model* model, const void* bytes, int64_t size,
                               const ardy_terrain* terrain, int32_t blocking, ardy_crowd** stream) {
  return ardy_stream_resume_rigged(model, bytes, size, terrain, nullptr, blocking, stream);
}

ardy_status ardy_stream_resume_rigged(const ardy_model* model, const void* bytes, int64_t size,
                                      const ardy_terrain* terrain, const ardy_rig* rig, int32_t blocking,
                                      ardy_crowd** stream) {
  return created(stream, "stream", [&] {
    auto handle = std::make_unique<ardy_crowd>();
    handle->loaded = required(model, "model")->loaded;
    Snapshot snapshot = opened(*handle->loaded, bytes, size);
    handle->crowd =
        std::make_unique<Crowd>(handle->loaded->model, snapshot.header.sampling, 1, blocking == 0);
    resume_in(*handle, std::move(snapshot), terrain, rig);
    return handle;
  });
}

ardy_status ardy_crowd_resume(ardy_crowd* crowd, const void* bytes, int64_t size, const ardy_terrain* terrain,
                              ardy_member* member) {
  return ardy_crowd_resume_rigged(crowd, bytes, size, terrain, nullptr, member);
}

ardy_status ardy_crowd_resume_rigged(ardy_crowd* crowd, const void* bytes, int64_t size,
                                     const ardy_terrain* terrain, const ardy_rig* rig, ardy_member* member) {
  return guarded([&] {
    ardy_crowd& joined = *required(crowd, "crowd");
    const Crowd::Member name = resume_in(joined, opened(*crowd->loaded, bytes, size), terrain, rig);
    if (member != nullptr) *member = name;
  });
}

ardy_status ardy_member_time(const ardy_crowd* crowd, ardy_member member, double* seconds) {
  return guarded([&] { *required(seconds, "seconds") = crowd_of(crowd).player(member).time(); });
}
