// Puts a model of either family on a backend. Each function throws if a file is missing or damaged.
#pragma once

#include "backends/graph/runtime.h"
#include "backends/operations.h"
#include "io/input_file.h"
#include "models/released/model.h"

namespace ardy {

// "cpu" or "cuda", on the calling thread's GPU. Throws, with the cause and the remedy, if that cannot be
// used.
std::shared_ptr<const NativeBackend> native_backend(std::string_view name, int threads);

// Our own kernels. The backend serves this one model.
struct NativeTarget {
  std::shared_ptr<const NativeBackend> backend;
  Precision precision = Precision::kFp32;
};

// A model folder of either family.
std::shared_ptr<Model> load_model(const InputFolder& folder, const NativeTarget& target);
// A checkpoint, whose config the caller has read.
std::shared_ptr<ReleasedModel> load_released(ReleasedDescription description, InputFile denoiser,
                                             InputFile tokenizer, const NativeTarget& target);

// `runtime` holds the model's compiled graphs.
std::shared_ptr<Model> load_causal_on_graphs(const std::filesystem::path& folder,
                                             const std::shared_ptr<const graph::Runtime>& runtime);
std::shared_ptr<ReleasedModel> load_released_on_graphs(ReleasedDescription description,
                                                       const std::shared_ptr<const graph::Runtime>& runtime);

}  // namespace ardy
