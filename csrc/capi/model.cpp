#include <algorithm>

#include "base/limits.h"
#include "base/utf8_path.h"
#include "capi/handles.h"
#include "io/inner_file.h"
#include "models/load.h"
#include "models/model_folder.h"

namespace ardy::capi {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMostThreadsByDefault = 4;  // the game needs the other cores

int thread_count(int asked) {
  if (asked < 0 || asked > kMostThreads) fail("threads must be from 0 to ", kMostThreads, ", not ", asked);
  return asked != 0
             ? asked
             : static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreadsByDefault));
}

std::shared_ptr<const LoadedModel> load(const fs::path& folder, const ardy_model_options& options) {
  const int threads = thread_count(options.threads);
  const Precision precision = precision_named(options.precision != nullptr ? options.precision : "fp32");
  if (options.prompt_bank_count < 0) fail("prompt_bank_count must not be negative");
  std::vector<fs::path> banks;
  banks.reserve(options.prompt_bank_count);
  for (std::int64_t bank = 0; bank < options.prompt_bank_count; ++bank) {
    banks.push_back(
        path_of(required(required(options.prompt_banks, "prompt_banks")[bank], "prompt_banks[i]")));
  }
  const std::string_view backend = options.backend != nullptr ? options.backend : "cpu";
  if (backend == "cuda" && precision == Precision::kInt8)
    fail("the cuda backend computes in fp32 or fp16, not 'int8'");
  const NativeTarget target{native_backend(backend, threads), precision};
  try {
    const ModelKind kind = read_model_kind(folder);
    if (backend == "cpu" && !kind.released && precision == Precision::kFp16)
      throw StatusError(ARDY_INVALID_ARGUMENT,
                        "on the cpu backend, this model is computed in fp32 or int8, not 'fp16'");
    std::shared_ptr<const Model> model = load_model(folder, target);
    // A checkpoint comes with no bank, but may have been given one.
    std::error_code ignored;
    if (model->actions().empty()) {
      fs::path own = inner_file(folder, kPromptsFile);
      if (!kind.released || fs::exists(own, ignored)) banks.push_back(std::move(own));
    }
    PromptBanks prompts(kind.text_encoder, model->info().text_size);
    for (const fs::path& bank : banks) prompts.add(bank);
    for (const Action& action : model->actions().all()) prompts.add(action.name, action.code);
    for (const Action& action : model->actions().all()) {
      for (const std::string& wording : action.wordings) prompts.add(wording, action.code);
    }
    return std::make_shared<const LoadedModel>(LoadedModel{std::move(model), std::move(prompts)});
  } catch (const GpuError&) {
    throw;
  } catch (const Error& error) {
    throw StatusError(ARDY_BAD_FILE, error.what());
  }
}

}  // namespace

std::span<const float> LoadedModel::stored(const char* text) const {
  if (text == nullptr) return {};
  const auto found = prompts.find(text);
  if (!found) {
    throw StatusError(
        ARDY_UNKNOWN_PROMPT,
        "'" + std::string(text) + "' is in no prompt bank: store it in one with `ardy-rt embed`");
  }
  return *found;
}

std::vector<float> LoadedModel::embedding_of(const char* text) const {
  const std::span<const float> found = stored(text);
  return found.empty() ? std::vector<float>() : network_text(found, std::string("'") + text + "'");
}

std::vector<float> LoadedModel::embedding_of(const float* values, int count) const {
  check_embedding_size(count);
  return network_text({required(values, "embedding"), static_cast<size_t>(count)}, "that embedding");
}

std::vector<float> LoadedModel::network_text(std::span<const float> embedding,
                                             const std::string& subject) const {
  check_text(info(), embedding);
  const bool is_blank = std::ranges::all_of(embedding, [](float value) { return value == 0; });
  if (model->actions().empty() || is_blank) return {embedding.begin(), embedding.end()};
  const Match match = model->actions().match(embedding);
  if (!match.understood) throw StatusError(ARDY_UNKNOWN_PROMPT, refusal(subject, match));
  return match.nearest.front()->code;
}

void LoadedModel::check_embedding_size(int count) const {
  if (count != info().text_size)
    fail("this model's embeddings have ", info().text_size, " values, not ", count);
}

}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_model_load(const char* folder, const ardy_model_options* options, ardy_model** model) {
  return created(model, "model", [&] {
    auto handle = std::make_unique<ardy_model>();
    handle->loaded = load(path_of(required(folder, "folder")),
                          read_struct(options, "ardy_model_options", offsetof(ardy_model_options, backend)));
    const Skeleton& skeleton = handle->loaded->info().figure.skeleton;
    for (int joint = 0; joint < skeleton.size(); ++joint) {
      handle->joint_names.push_back(skeleton.names()[joint].c_str());
      handle->parents.push_back(skeleton.parent(joint));
    }
    for (const std::string& text : handle->loaded->prompts.texts()) handle->prompts.push_back(text.c_str());
    return handle;
  });
}

void ardy_model_destroy(ardy_model* model) { delete model; }

ardy_status ardy_model_describe(const ardy_model* model, ardy_model_info* info) {
  return guarded([&] {
    const ModelInfo& own = required(model, "model")->loaded->info();
    check_struct_size(required(info, "info")->size, sizeof *info, "ardy_model_info");
    *info = {.size = info->size,
             .fps = own.fps,
             .joints = own.figure.skeleton.size(),
             .embedding_size = own.text_size,
             .joint_names = model->joint_names.data(),
             .parents = model->parents.data(),
             .offsets = own.figure.skeleton.offset(0).data(),
             .contact_joints = own.figure.feet.data(),
             .prompts = model->prompts.data(),
             .prompt_count = std::ssize(model->prompts)};
  });
}

ardy_status ardy_model_find_joint(const ardy_model* model, const char* name, int32_t* joint) {
  return guarded([&] {
    const Skeleton& skeleton = required(model, "model")->loaded->info().figure.skeleton;
    *required(joint, "joint") = skeleton.index(required(name, "name"));
  });
}

ardy_status ardy_model_find_embedding(const ardy_model* model, const char* prompt, float* embedding,
                                      int32_t count) {
  return guarded([&] {
    const LoadedModel& loaded = *required(model, "model")->loaded;
    loaded.check_embedding_size(count);
    const std::span<const float> found = loaded.stored(prompt);
    if (found.empty()) fail("a blank prompt has no embedding");
    std::copy(found.begin(), found.end(), required(embedding, "embedding"));
  });
}
