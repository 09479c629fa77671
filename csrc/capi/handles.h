// What the C API's opaque handles hold.
#pragma once

#include "capi/boundary.h"
#include "io/prompt_banks.h"
#include "live/crowd.h"

namespace ardy::capi {

// Immutable, and shared by a model's handle, its crowds and their recordings.
struct LoadedModel {
  std::shared_ptr<const Model> model;
  PromptBanks prompts;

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

}  // namespace ardy::capi

struct ardy_model {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  // The arrays of ardy_model_info.
  std::vector<const char*> joint_names;
  std::vector<std::int32_t> parents;
  std::vector<const char*> prompts;
};

struct ardy_terrain {
  ardy::Terrain terrain;
};

struct ardy_crowd {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  std::unique_ptr<ardy::Crowd> crowd;
};

struct ardy_recording {
  std::shared_ptr<const ardy::capi::LoadedModel> loaded;
  ardy::Recording recording;
  double scale = 1;  // of its member
};

namespace ardy::capi {

inline Crowd& crowd_of(const ardy_crowd* handle) { return *required(handle, "crowd")->crowd; }

// A member's places are divided by this for the model, and its poses are multiplied by it.
inline double scale_of(const ardy_crowd* handle, ardy_member member) {
  Crowd& crowd = crowd_of(handle);
  return crowd.bodies()[crowd.index_of(member)].scale;
}

}  // namespace ardy::capi
