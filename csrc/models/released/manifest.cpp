#include "models/released/manifest.h"

#include "io/tensor_file.h"
#include "models/model_folder.h"

namespace ardy {
namespace {

using nlohmann::json;

TransformerSizes read_transformer(const json& sizes, const std::string& name) {
  const json& entry = sizes.at(name);
  const TransformerSizes read{bounded_int(entry, "width", 1, 16384), bounded_int(entry, "hidden", 1, 65536),
                              bounded_int(entry, "layers", 1, 256), bounded_int(entry, "heads", 1, 256)};
  if (read.width % read.heads != 0 || read.width % 2 != 0)
    fail("the width of the model's ", name, " must be even, and a multiple of its heads");
  return read;
}

// These bounds are those of a checkpoint's config, so whatever loads can be exported.
ReleasedSizes read_released_sizes(const json& sizes, int joints) {
  const int frames_per_token = bounded_int(sizes, "frames_per_token", 1, 64);
  const ReleasedSizes read{.joints = joints,
                           .fps = bounded_int(sizes, "fps", 1, 240),
                           .frames_per_token = frames_per_token,
                           .window_tokens = bounded_int(sizes, "window_tokens", 1, 2000 / frames_per_token),
                           .latent = bounded_int(sizes, "latent", 1, 16384),
                           .code_levels = bounded_int(sizes, "code_levels", 2, 65536),
                           .text = bounded_int(sizes, "text", 1, 65536),
                           .timesteps = bounded_int(sizes, "noise_levels", 1, 1000),
                           .denoiser = read_transformer(sizes, "denoiser"),
                           .tokenizer = read_transformer(sizes, "tokenizer")};
  if (read.code_levels % 2 != 0) fail("the model's 'code_levels' must be even");
  return read;
}

Normalisation read_normalisation(TensorFile& file, const std::string& name, int size) {
  Normalisation read;
  read.mean = file.read_floats(name + ".mean", {size});
  read.scale = file.read_floats(name + ".scale", {size});
  if (*std::min_element(read.scale.begin(), read.scale.end()) <= 0)
    fail("the model's '", name, ".scale' must be positive");
  return read;
}

}  // namespace

// Nothing among the last braces may throw: GCC 12 would destroy the members before it twice.
ReleasedDescription read_released_description(const InputFolder& folder) {
  return reading_manifest(folder, "released", [&](const json& manifest) -> ReleasedDescription {
    Figure figure = read_figure(manifest.at("skeleton"));
    const ReleasedSizes sizes = read_released_sizes(manifest.at("sizes"), figure.skeleton.size());
    TensorFile file(folder.open("statistics.safetensors"));
    ReleasedStatistics statistics;
    statistics.motion = read_normalisation(file, "motion", sizes.features() + kLocalRoot);
    statistics.latent = read_normalisation(file, "latent", sizes.latent);
    std::function<InputFile()> denoiser = [folder] { return folder.open(kDenoiserFile); };
    return {std::move(figure), sizes, std::move(statistics), std::move(denoiser)};
  });
}

}  // namespace ardy
