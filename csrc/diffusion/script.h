#pragma once

#include <vector>

#include "animation/route.h"
#include "animation/world_fit.h"
#include "diffusion/timeline.h"

namespace ardy {

// How a character begins and is first prompted, in a clip or in a stream.
struct Script {
  std::uint64_t seed = 0;
  Ground position = Ground::Zero();
  double heading = 0;
  std::vector<Pose> past;  // a motion to continue; its end overrides the position and heading
  Timeline prompts;
  std::vector<Constraint> constraints;
  std::vector<float> noise;  // [windows, window_tokens, token_size] in place of the seed's, or empty
  bool cleanup = true;
  bool route = true;  // lead the root to sparse goals, if the model family asks for that
  Agility agility = {};
  WorldSetup world = {};

  // Checks it, and takes `past` from that world to the network's floor.
  void set_world(const ModelInfo& info, WorldSetup setup);
  [[nodiscard]] WorldFit world_fit(const ModelInfo& info) const;
  [[nodiscard]] Start start() const { return {seed, position, heading, past}; }
  [[nodiscard]] bool cleans_up(const ModelInfo& info) const {
    return cleanup && info.figure.can_be_cleaned_up();
  }
  [[nodiscard]] RouteStart route_start() const;
  // Empty past the last window that `noise` covers.
  [[nodiscard]] std::span<const float> noise_of(const ModelInfo& info, size_t window) const;
  [[nodiscard]] Router router(const ModelInfo& info) const;
  // False if the prompt goes backward or sideways, or may: then a goal must not turn the character.
  [[nodiscard]] static bool goes_forward(const ModelInfo& info, std::span<const float> text);
  // What the root is to do in a window. Only a model's action table can say, so without one it is free.
  [[nodiscard]] Course course(const ModelInfo& info, std::span<const float> text, const Lead& lead) const;

  // Throws, naming the value, if anything but a constraint is unusable. Those are checked as they join a set.
  void check(const ModelInfo& info) const;

  // What a live character still needs of it, but for the terrain.
  void state(Archive& archive, const ModelInfo& info);
};

}  // namespace ardy
