// What the C API's opaque handles hold.
#pragma once

#include "capi/rig.h"
#include "io/prompt_banks.h"
#include "live/crowd.h"

namespace ardy::capi {

// Immutable, and shared by a model's handle, its crowds and their recordings.
struct LoadedModel {
  std::shared_ptr<const Model> model;
  PromptBanks prompts;
  Axes axes;

  [[nodiscard]] const ModelInfo& info() const { return model->info(); }
  // Empty for NULL or blank text. Throws if the text is in no bank, and is no action's name or wording.
  [[nodiscard]] std::span<const float> stored(const char* text) const;
  // What the network takes: an action's code, if the model has actions. Each throws if it cannot do what is
  // asked.
  [[nodiscard]] std::vector<float> embedding_of(const char* text) const;
  [[nodiscard]] std::vector<float> embedding_of(const float* values, int count) const;
  [[nodiscard]] std::vector<float> network_text(std::span<const float> embedding,
                                                const std::string& subject) const;
  // Throws unless `count` is the size of an embedding.
  void check_embedding_size(int count) const;
};

// How a member is shown to the caller.
struct Look {
  [[nodiscard]] int joints() const {
    return rig != nullptr ? rig->size() : loaded.info().figure.skeleton.size();
  }
  // From its poses to the caller's world.
  [[nodiscard]] Space space() const { return Space(loaded.axes, scale); }
  // From the world in which the model moves it. A rig with longer legs covers more ground.
  [[nodiscard]] Space travel() const {
    return Space(loaded.axes, rig != nullptr ? rig->retargeter().scale() * scale : scale);
  }

  const LoadedModel& loaded;
  const Rig* rig;  // or null, for the model's skeleton
  double scale;
};

}  // namespace ardy::capi

struct ardy_model {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  // The arrays of ardy_model_info and ardy_action.
  std::vector<const char*> joint_names;
  std::vector<std::int32_t> parents;
  std::vector<ardy::Vec3> offsets;
  std::vector<const char*> prompts;
  std::vector<std::vector<const char*>> wordings;
  std::vector<int> listed_actions;
};

struct ardy_terrain {
  // As a character of that space has it. Throws if the terrain was made in other axes.
  [[nodiscard]] ardy::Terrain in(const ardy::capi::Space& space) const;

  ardy::Terrain terrain;  // in our axes, and in metres
  ardy::capi::Axes axes;
};

struct ardy_rig {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  std::shared_ptr<const ardy::capi::Rig> rig;
};

struct ardy_crowd {
  // Takes the rig in, if it is new. Null is the model's skeleton. Throws if it was made for another model.
  ardy::Body body_for(const ardy_rig* rig, double scale);
  [[nodiscard]] ardy::capi::Look look_of(const ardy::Body& body) const {
    return {*loaded, body.rig == ardy::Body::kModels ? nullptr : rigs[body.rig].get(), body.scale};
  }

  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  std::unique_ptr<ardy::Crowd> crowd;
  std::vector<std::shared_ptr<const ardy::capi::Rig>> rigs;  // by the crowd's numbers
  mutable ardy::capi::Rig::Scratch scratch;
};

struct ardy_recording {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  std::shared_ptr<const ardy::capi::Rig> rig;  // that the frames are on, if any
  double scale = 1;
  ardy::Recording recording;
};

namespace ardy::capi {

inline Crowd& crowd_of(const ardy_crowd* handle) { return *required(handle, "crowd")->crowd; }

inline Look look_of(const ardy_crowd* handle, ardy_member member) {
  Crowd& crowd = crowd_of(handle);
  return handle->look_of(crowd.bodies()[crowd.index_of(member)]);
}

// For a member's commands.
inline Space space_of(const ardy_crowd* handle, ardy_member member) {
  return look_of(handle, member).travel();
}

}  // namespace ardy::capi
