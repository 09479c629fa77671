// A live character as bytes. docs/snapshots.md says what is stored, and what is made again.
#pragma once

#include "base/archive.h"
#include "diffusion/generator.h"

namespace ardy {

// What must be known of a character before it can be resumed.
struct SnapshotHeader {
  std::uint64_t model = 0;  // its fingerprint
  SamplingOptions sampling;
  double scale = 1;
  std::uint64_t rig = 0;  // a fingerprint of its joints' names, or 0 without one
  double stride = 1;      // the rig's scale
  bool on_terrain = false;
  // The caller's own.
  Bytes notes = {};  // NOLINT(readability-redundant-member-init): so that it may be left out

  void state(Archive& archive) {
    archive(model, sampling.steps, sampling.guidance.text, sampling.guidance.constraints,
            sampling.history_frames, scale, rig, stride, on_terrain, notes);
  }
};

// A snapshot that has been read as far as its header.
struct Snapshot {
  // Throws if it is damaged, or is of another format or model.
  Snapshot(const ModelInfo& info, std::span<const std::uint8_t> bytes);

  Archive archive;
  SnapshotHeader header;
};

}  // namespace ardy
