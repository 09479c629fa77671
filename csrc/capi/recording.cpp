#include "animation/loop.h"
#include "capi/handles.h"
#include "capi/pose_buffers.h"

using namespace ardy;
using namespace ardy::capi;

namespace {

void retarget(std::deque<Pose>& frames, Retargeter retargeter, const Surface& surface) {
  Footprints prints;
  prints.surface = surface;
  for (Pose& frame : frames) {
    Pose rigged(retargeter.target().size());
    retargeter.apply(frame, prints, rigged);
    frame = std::move(rigged);
  }
}

}  // namespace

ardy_status ardy_start_recording(ardy_crowd* crowd, ardy_member member) {
  return guarded([&] { crowd_of(crowd).player(member).start_recording(); });
}

ardy_status ardy_stop_recording(ardy_crowd* crowd, ardy_member member, ardy_recording** recording) {
  return created(recording, "recording", [&] {
    auto handle = std::make_unique<ardy_recording>();
    std::optional<Recording> stopped = crowd_of(crowd).player(member).stop_recording();
    if (!stopped) fail("nothing is being recorded: call ardy_start_recording first");
    handle->loaded = crowd->loaded;
    const Body& body = crowd->crowd->bodies()[crowd->crowd->index_of(member)];
    handle->scale = body.scale;
    if (body.rig != Body::kModels) {
      handle->rig = crowd->rigs[body.rig];
      retarget(stopped->frames, handle->rig->retargeter(), crowd->crowd->player(member).world().surface());
    }
    handle->recording = std::move(*stopped);
    return handle;
  });
}

int64_t ardy_recording_frames(const ardy_recording* recording) {
  return recording != nullptr ? std::ssize(recording->recording.frames) : 0;
}

double ardy_recording_start(const ardy_recording* recording) {
  return recording != nullptr ? recording->recording.seconds : 0;
}

ardy_status ardy_recording_read(const ardy_recording* recording, const ardy_poses* poses) {
  return guarded([&] {
    const auto& frames = required(recording, "recording")->recording.frames;
    const PoseBuffers buffers(poses, std::ssize(frames));
    const Look look{*recording->loaded, recording->rig.get(), recording->scale};
    buffers.check_room(look);
    if (buffers.has_deltas()) fail("a recording has no root_delta or heading_delta: leave them NULL");
    Rig::Scratch scratch;
    if (look.rig != nullptr) scratch.fit(*look.rig);
    std::int64_t row = 0;
    for (const Pose& pose : frames) buffers.write(row++, look, pose, scratch);
  });
}

ardy_status ardy_recording_loop(const ardy_recording* recording, double seconds, ardy_recording** loop) {
  return created(loop, "loop", [&] {
    auto handle = std::make_unique<ardy_recording>();
    handle->loaded = required(recording, "recording")->loaded;
    handle->scale = recording->scale;
    const Rig* rig = (handle->rig = recording->rig).get();
    const ModelInfo& info = handle->loaded->info();
    const Skeleton& skeleton = rig != nullptr ? rig->retargeter().target() : info.figure.skeleton;
    std::vector<Pose> all(recording->recording.frames.begin(), recording->recording.frames.end());
    const Cycles cycles = seconds == 0 ? Cycles{0, static_cast<int>(all.size()) - 1}
                                       : find_cycles(skeleton, all, info.fps, seconds);
    const std::span frames = std::span(all).subspan(cycles.first, cycles.steps + 1);
    close_loop(skeleton, rig != nullptr ? rig->legs() : legs_of(info.figure), info.fps, frames);
    handle->recording.seconds = recording->recording.seconds + static_cast<double>(cycles.first) / info.fps;
    handle->recording.frames.assign(frames.begin(), frames.end());
    // The last frame is the first again, so it has no events of its own.
    std::ranges::copy_if(
        recording->recording.events, std::back_inserter(handle->recording.events), [&](const Event& event) {
          const std::int64_t frame = std::llround((event.seconds - handle->recording.seconds) * info.fps);
          return frame >= 0 && frame < cycles.steps;
        });
    return handle;
  });
}

void ardy_recording_destroy(ardy_recording* recording) { delete recording; }
