#include "models/load.h"

#include "backends/cpu/backend.h"
#include "backends/cuda/backend.h"
#include "models/causal/graph_networks.h"
#include "models/causal/manifest.h"
#include "models/causal/native_networks.h"
#include "models/model_folder.h"
#include "models/released/graph_networks.h"
#include "models/released/manifest.h"
#include "models/released/native_networks.h"

namespace ardy {

namespace fs = std::filesystem;

std::shared_ptr<const NativeBackend> native_backend(std::string_view name, int threads) {
  if (name == "cpu") return cpu::make_backend(threads);
  if (name == "cuda") return cuda::make_backend(cuda::current_gpu(), threads);
  fail("unknown backend '", name, "'; the backends are cpu and cuda");
}

std::shared_ptr<Model> load_model(const InputFolder& folder, const NativeTarget& target) {
  if (read_model_kind(folder).released) {
    ReleasedDescription description = read_released_description(folder);
    return load_released(std::move(description), folder.open(kDenoiserFile), folder.open(kTokenizerFile),
                         target);
  }
  CausalDescription description = read_causal_description(folder);
  TensorFile weights(folder.open(kWeightsFile));
  CausalBackend networks = causal_on_operations(description.sizes, weights, target.backend, target.precision);
  return make_causal_model(std::move(description), std::move(networks));
}

std::shared_ptr<ReleasedModel> load_released(ReleasedDescription description, InputFile denoiser,
                                             InputFile tokenizer, const NativeTarget& target) {
  TensorFile denoiser_file(std::move(denoiser));
  TensorFile tokenizer_file(std::move(tokenizer));
  ReleasedBackend networks = released_on_operations(description.sizes, denoiser_file, tokenizer_file,
                                                    target.backend, target.precision);
  return std::make_shared<ReleasedModel>(std::move(description), std::move(networks));
}

std::shared_ptr<Model> load_causal_on_graphs(const fs::path& folder,
                                             const std::shared_ptr<const graph::Runtime>& runtime) {
  CausalDescription description = read_causal_description(folder);
  CausalBackend networks = causal_on_graphs(description.sizes, runtime);
  return make_causal_model(std::move(description), std::move(networks));
}

std::shared_ptr<ReleasedModel> load_released_on_graphs(ReleasedDescription description,
                                                       const std::shared_ptr<const graph::Runtime>& runtime) {
  ReleasedBackend networks = released_on_graphs(description.sizes, runtime);
  return std::make_shared<ReleasedModel>(std::move(description), std::move(networks));
}

}  // namespace ardy
