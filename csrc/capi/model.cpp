#include <algorithm>

#include "base/limits.h"
#include "base/utf8_path.h"
#include "capi/handles.h"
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

std::span<const char> bytes_of(const ardy_file& file) {
  if (file.length < 0) fail("a file's length must not be negative, but is ", file.length);
  return {static_cast<const char*>(required(file.bytes, "a file's bytes")), static_cast<size_t>(file.length)};
}

InputFolder folder_in_memory(const ardy_file* files, std::int64_t count) {
  InputFolder::Files found;
  for (const ardy_file& file : read_structs(files, count, "files", "ardy_file")) {
    if (!found.emplace(required(file.name, "a file's name"), bytes_of(file)).second)
      fail("two files are named ", file.name);
  }
  return InputFolder(std::move(found));
}

std::shared_ptr<const LoadedModel> load(const InputFolder& folder, const ardy_model_options& options) {
  const int threads = thread_count(options.threads);
  const Precision precision = precision_named(options.precision != nullptr ? options.precision : "fp32");
  const Axes axes(options.axes != nullptr ? options.axes : "godot", options.units_per_metre);
  if (options.prompt_bank_count < 0) fail("prompt_bank_count must not be negative");
  std::vector<InputFile> packed_banks;
  for (const ardy_file& file :
       read_structs(options.bank_files, options.bank_file_count, "bank_files", "ardy_file"))
    packed_banks.emplace_back(required(file.name, "a file's name"), bytes_of(file));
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
    PromptBanks prompts(kind.text_encoder, model->info().text_size);
    for (const fs::path& bank : banks) prompts.add(bank);
    for (InputFile& bank : packed_banks) prompts.add(std::move(bank));
    // A checkpoint comes with no bank, but may have been given one.
    if (model->actions().empty() && (!kind.released || folder.has(kPromptsFile)))
      prompts.add(folder.open(kPromptsFile));
    for (const Action& action : model->actions().all()) prompts.add(action.name, action.code);
    for (const Action& action : model->actions().all()) {
      for (const std::string& wording : action.wordings) prompts.add(wording, action.code);
    }
    return std::make_shared<const LoadedModel>(LoadedModel{std::move(model), std::move(prompts), axes});
  } catch (const GpuError&) {
    throw;
  } catch (const Error& error) {
    throw StatusError(ARDY_BAD_FILE, error.what());
  }
}

std::unique_ptr<ardy_model> make_model(const InputFolder& folder, const ardy_model_options* options) {
  auto handle = std::make_unique<ardy_model>();
  handle->loaded =
      load(folder, read_struct(options, "ardy_model_options",
                               {offsetof(ardy_model_options, backend), offsetof(ardy_model_options, axes)}));
  const LoadedModel& loaded = *handle->loaded;
  const Skeleton& skeleton = loaded.info().figure.skeleton;
  for (int joint = 0; joint < skeleton.size(); ++joint) {
    handle->joint_names.push_back(skeleton.names()[joint].c_str());
    handle->parents.push_back(skeleton.parent(joint));
    handle->offsets.push_back(Space(loaded.axes).theirs(skeleton.offset(joint)));
  }
  for (const std::string& text : loaded.prompts.texts()) handle->prompts.push_back(text.c_str());
  for (const Action& action : loaded.model->actions().all()) {
    // As in Python, those that are another action on a walk are not listed.
    if (!action.name.ends_with("+walking"))
      handle->listed_actions.push_back(static_cast<int>(handle->wordings.size()));
    std::vector<const char*>& wordings = handle->wordings.emplace_back();
    for (const std::string& text : action.wordings) wordings.push_back(text.c_str());
  }
  return handle;
}

}  // namespace

std::span<const float> LoadedModel::stored(const char* text) const {
  if (text == nullptr) return {};
  const auto found = prompts.find(text);
  if (!found) {
    throw StatusError(
        ARDY_UNKNOWN_PROMPT,
        std::string("'") + text + "' is in no prompt bank: store it in one with `ardy-rt embed`");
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
  return created(model, "model", [&] { return make_model(path_of(required(folder, "folder")), options); });
}

ardy_status ardy_model_load_memory(const ardy_file* files, int64_t count, const ardy_model_options* options,
                                   ardy_model** model) {
  return created(model, "model", [&] { return make_model(folder_in_memory(files, count), options); });
}

void ardy_model_destroy(ardy_model* model) { delete model; }

ardy_status ardy_model_describe(const ardy_model* model, ardy_model_info* info) {
  return guarded([&] {
    const ModelInfo& own = required(model, "model")->loaded->info();
    write_struct(info, "ardy_model_info",
                 {.size = 0,
                  .fps = own.fps,
                  .joints = own.figure.skeleton.size(),
                  .embedding_size = own.text_size,
                  .joint_names = model->joint_names.data(),
                  .parents = model->parents.data(),
                  .offsets = model->offsets[0].data(),
                  .contact_joints = own.figure.feet.data(),
                  .prompts = model->prompts.data(),
                  .prompt_count = std::ssize(model->prompts)});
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
