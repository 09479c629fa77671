// How a crowd saves a member, and takes one back.
#include "live/snapshot.h"

#include "base/fingerprint.h"
#include "live/crowd.h"

namespace ardy {
namespace {

Archive::Sizes sizes_of(const ModelInfo& info) {
  return {.joints = info.figure.skeleton.size(), .actions = static_cast<int>(info.actions().all().size())};
}

void check_model(const ModelInfo& info, const SnapshotHeader& header) {
  if (header.model != info.fingerprint)
    fail("the snapshot is of another model, whose weights or actions differ");
}

void check_fit(const SnapshotHeader& saved, const SnapshotHeader& here) {
  if (const SamplingOptions& its = saved.sampling; its != here.sampling) {
    fail("the snapshot needs a crowd with steps=", its.steps, ", guidance=(", its.guidance.text, ", ",
         its.guidance.constraints, ") and history_frames=", its.history_frames);
  }
  if (saved.rig != 0 && here.rig == 0) fail("the snapshot was taken on a rig: pass the same one again");
  if (saved.rig == 0 && here.rig != 0)
    fail("the snapshot was taken without a rig, so it cannot resume on one");
  if (saved.rig != here.rig || std::abs(saved.stride - here.stride) > 1e-4 * here.stride)
    fail("the snapshot was taken on another rig");
  if (saved.on_terrain && !here.on_terrain)
    fail("the snapshot was taken on a terrain: pass the same one again");
  if (!saved.on_terrain && here.on_terrain)
    fail("the snapshot was taken without a terrain, so it cannot resume on one");
}

}  // namespace

Snapshot::Snapshot(const ModelInfo& info, std::span<const std::uint8_t> bytes)
    : archive(sizes_of(info), bytes) {
  archive(header);
  check_model(info, header);
}

SnapshotHeader Crowd::header_for(const Body& body, bool on_terrain) const {
  SnapshotHeader header{
      .model = info().fingerprint, .sampling = sampling_, .scale = body.scale, .on_terrain = on_terrain};
  if (body.rig == Body::kModels) return header;
  Fingerprint names;
  for (const std::string& name : bodies_.skeleton(body.rig).names()) names.add(name);
  header.rig = names.value;
  header.stride = bodies_.stride(body.rig);
  return header;
}

Bytes Crowd::snapshot(Member member, Bytes notes) {
  Player& source = player(member);
  rethrow_failure();
  if (!source.is_ready()) fail("this member cannot be saved yet: its first frames have not come");
  const int row = index_of(member);
  // Saving writes to nothing.
  auto& script = const_cast<Script&>(source.channel().script);
  SnapshotHeader header = header_for(bodies_[row], script.world.terrain.has_value());
  header.notes = std::move(notes);
  Archive archive(sizes_of(info()));
  archive(header);
  script.state(archive, info());
  archive(source);
  planner_.save(source.channel(), archive);
  if (RiggedPose* rigged = bodies_.rigged(row)) archive(*rigged);
  return archive.bytes();
}

Crowd::Member Crowd::resume(Snapshot snapshot, const std::optional<Terrain>& terrain, int rig) {
  Arrival arrival;
  invite(std::move(snapshot), terrain, rig, arrival);
  return welcome(arrival);
}

void Crowd::invite(Snapshot snapshot, const std::optional<Terrain>& terrain, int rig, Arrival& arrival) {
  check_room(1);
  check_model(info(), snapshot.header);
  const Body body(rig, snapshot.header.scale);
  bodies_.check(body);
  check_fit(snapshot.header, header_for(body, terrain.has_value()));

  Archive& archive = snapshot.archive;
  Script script;
  script.state(archive, info());
  script.world.terrain = terrain;
  script.world.check(info().figure, script.cleans_up(info()));
  const auto channel = std::make_shared<Channel>(std::move(script), planner_.empty_plan());
  const ConstraintSet none(info().figure.skeleton.size(), info().fps);
  auto player = std::make_unique<Player>(info(), channel, Timeline(), none, channel->script.world_fit(info()),
                                         Performer(info(), {}, 0, none), blend_frames_);
  archive(*player);
  auto saved = planner_.load(channel, archive);
  Bodies::Row row = bodies_.row_for(body, player->pose(), player->world().surface());
  if (row.rigged) archive(*row.rigged);
  archive.finish();

  has_given_noise_ |= !channel->script.noise.empty();
  arrival.returner = {std::move(player), std::move(row)};
  enlist({{channel, std::move(saved)}});
}

}  // namespace ardy
