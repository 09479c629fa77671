// The input is one file of a model folder, which is loaded from disk or from memory. Whatever loads is also
// played, to show that loading checked enough.
#include <fstream>
#include <map>
#include <vector>

#include "c_calls.h"

namespace {

void play(const ardy_model* model) {
  auto info = sized<ardy_model_info>();
  succeeded(ardy_model_describe(model, &info));
  auto options = sized<ardy_crowd_options>();
  options.blocking = options.steps = 1;
  auto character = sized<ardy_character>();
  character.prompt = info.prompt_count > 0 ? info.prompts[0] : nullptr;
  ardy_crowd* stream = nullptr;
  if (!succeeded(ardy_stream_create(model, &character, &options, &stream))) return;

  const double place[] = {0.5, 1, 0.5};
  const double frame = 1.0 / info.fps;
  succeeded(ardy_steer(stream, 0, place, nullptr));
  succeeded(ardy_add_joint_target(stream, 0, 3 * frame, info.joints / 2, place, nullptr));
  succeeded(ardy_add_joint_target(stream, 0, 4 * frame, info.contact_joints[1], place, nullptr));
  succeeded(ardy_advance(stream, 6 * frame));

  std::vector<float> positions(3 * info.joints);
  std::vector<float> rotations(4 * info.joints);
  auto poses = sized<ardy_poses>();
  poses.joints = info.joints;
  poses.rows = 1;
  poses.positions = positions.data();
  poses.rotations = rotations.data();
  succeeded(ardy_read_poses(stream, &poses));
  ardy_crowd_destroy(stream);
}

ardy_status load_packed(const std::filesystem::path& folder, const ardy_model_options& options,
                        ardy_model** model) {
  std::map<std::string, std::vector<char>> contents;
  std::vector<ardy_file> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    auto& [name, bytes] =
        *contents.emplace(entry.path().filename(), std::vector<char>(entry.file_size())).first;
    std::ifstream(entry.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    files.push_back({sizeof(ardy_file), name.c_str(), bytes.data(), std::ssize(bytes)});
  }
  return ardy_model_load_memory(files.data(), std::ssize(files), &options, model);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  auto options = sized<ardy_model_options>();
  options.threads = 1;
  options.precision = size % 2 == 0 ? "fp32" : "int8";
  ardy_model* model = nullptr;
  const std::filesystem::path folder = write_input(data, size).parent_path();
  const bool is_packed = size / 2 % 2 == 0;
  if (succeeded(is_packed ? load_packed(folder, options, &model)
                          : ardy_model_load(folder.c_str(), &options, &model)))
    play(model);
  ardy_model_destroy(model);
  return 0;
}
