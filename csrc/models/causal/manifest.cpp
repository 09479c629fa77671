#include "models/causal/manifest.h"

#include <algorithm>
#include <functional>

#include "base/fingerprint.h"
#include "base/utf8_path.h"
#include "io/tensor_file.h"
#include "models/model_folder.h"

namespace ardy {
namespace {

using nlohmann::json;

constexpr int kWidest = 8192;

StackSizes read_stack(const json& sizes, const std::string& stage) {
  const StackSizes stack{bounded_int(sizes, stage + "_width", 1, 2048),
                         bounded_int(sizes, stage + "_layers", 1, 32),
                         bounded_int(sizes, stage + "_heads", 1, 64)};
  if (stack.width % stack.heads != 0)
    fail("the model's ", stage, "_width is not a multiple of its ", stage, "_heads");
  return stack;
}

CausalSizes read_causal_sizes(const json& sizes, int joints) {
  return {.joints = bounded_int(sizes, "joints", joints, joints),
          .fps = bounded_int(sizes, "fps", 1, 240),
          .frames_per_token = bounded_int(sizes, "frames_per_token", 1, 16),
          .window_tokens = bounded_int(sizes, "window_tokens", 1, 16),
          .sliding_window = bounded_int(sizes, "band", 1, 128),
          .timesteps = bounded_int(sizes, "noise_levels", 2, 1000),
          .latent = bounded_int(sizes, "latent", 1, 1024),
          .text = bounded_int(sizes, "text", 1, kWidest),
          .constraint_code = bounded_int(sizes, "constraint_code", 1, 1024),
          .body = read_stack(sizes, "body"),
          .root = read_stack(sizes, "root"),
          .encoder_width = bounded_int(sizes, "encoder_width", 1, kWidest),
          .decoder_width = bounded_int(sizes, "decoder_width", 1, kWidest),
          .vae_blocks = bounded_int(sizes, "vae_blocks", 0, 32)};
}

// Denoising starts from pure noise, so a schedule starts at the last timestep.
std::vector<std::vector<int>> read_schedules(const json& defaults, int timesteps) {
  const json listed = defaults.value("schedules", json::array());
  const auto is_schedule = [timesteps](const json& entry) {
    const auto is_timestep = [](const json& value) { return value.is_number_unsigned(); };
    return entry.is_array() && !entry.empty() && std::all_of(entry.begin(), entry.end(), is_timestep) &&
           entry.front() == timesteps - 1 &&
           std::adjacent_find(entry.begin(), entry.end(), std::less_equal()) == entry.end();
  };
  if (!listed.is_array() || !std::all_of(listed.begin(), listed.end(), is_schedule))
    fail("the model's schedules must be lists of timesteps that fall from ", timesteps - 1);
  return listed.get<std::vector<std::vector<int>>>();
}

}  // namespace

// Nothing among the last braces may throw: GCC 12 would destroy the members before it twice.
CausalDescription read_causal_description(const InputFolder& folder) {
  return reading_manifest(folder, "causal", [&](const json& manifest) -> CausalDescription {
    Figure figure = read_figure(manifest.at("skeleton"));
    const CausalSizes sizes = read_causal_sizes(manifest.at("sizes"), figure.skeleton.size());
    const json& defaults = manifest.at("defaults");
    const SamplingOptions sampling{bounded_int(defaults, "steps", 1, sizes.timesteps),
                                   {defaults.at("guidance").at(0), defaults.at("guidance").at(1)},
                                   sizes.sliding_window * sizes.frames_per_token};
    std::vector<std::vector<int>> schedules = read_schedules(defaults, sizes.timesteps);
    TensorFile weights(folder.open(kWeightsFile));
    std::vector<float> joint_heights = weights.read_floats("denoiser.joint_heights", {sizes.joints});
    std::shared_ptr<const ActionTable> actions;
    if (manifest.at("format_version") >= kFormatWithActions) {
      const std::string source = utf8(folder.path() / kActionsFile);
      actions = std::make_shared<const ActionTable>(folder.open(kActionsFile), sizes.text);
      for (const Action& action : actions->all()) action.rehearsal.check(source, sizes.joints);
    }
    Fingerprint print{weights.fingerprint()};
    for (const Action& action : actions ? std::span(actions->all()) : std::span<const Action>())
      print.add(action.name).add(std::span(action.code).first(1));
    return {{std::move(figure), sizes.fps, sizes.frames_per_token, sizes.window_tokens, sizes.token_size(),
             sizes.text, sampling, sampling.history_frames, true, std::move(actions), print.value},
            sizes,
            std::move(joint_heights),
            std::move(schedules)};
  });
}

}  // namespace ardy
