// A model folder: manifest.json beside safetensors files. docs/models.md describes the format.
// Each function throws if the folder is missing or damaged, or is of a newer format or another family.
#pragma once

#include "animation/pose.h"
#include "base/utf8_path.h"
#include "io/input_file.h"
#include "io/json_file.h"

namespace ardy {

constexpr const char* kManifest = "manifest.json";
constexpr const char* kWeightsFile = "weights.safetensors";
constexpr const char* kDenoiserFile = "denoiser.safetensors";
constexpr const char* kTokenizerFile = "tokenizer.safetensors";
constexpr const char* kPromptsFile = "prompts.safetensors";
constexpr const char* kActionsFile = "actions.safetensors";

// From this version on, a `causal` folder has an action table in place of a prompt bank.
constexpr int kFormatWithActions = 2;

struct ModelKind {
  bool released;  // or else causal
  std::string text_encoder;
};

ModelKind read_model_kind(const InputFolder& folder);

// These two are for use inside `reading_manifest`.
nlohmann::json read_manifest(const InputFolder& folder, std::string_view wanted);
Figure read_figure(const nlohmann::json& entry);

// Calls `read` with the manifest, whose family must be `wanted` unless that is empty.
template <class Read>
auto reading_manifest(const InputFolder& folder, std::string_view wanted, const Read& read) {
  return reading_json(utf8(folder.path() / kManifest), [&] { return read(read_manifest(folder, wanted)); });
}

}  // namespace ardy
