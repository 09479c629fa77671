// The input is one file of a model folder. Whatever loads is also played, to show that loading checked
// enough.
#include <cstdio>
#include <memory>
#include <vector>

#include "capi/include/ardy_rt.h"
#include "support.h"

namespace {

bool succeeded(ardy_status status) {
  if (status == ARDY_OK) return true;
  if (status == ARDY_FAILURE) {
    std::fprintf(stderr, "an exception that names no cause: %s\n", ardy_last_error());
    std::abort();
  }
  check_message(ardy_last_error());
  return false;
}

template <class Struct>
Struct sized() {
  Struct zeroed{};
  zeroed.size = sizeof zeroed;
  return zeroed;
}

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

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  auto options = sized<ardy_model_options>();
  options.threads = 1;
  options.precision = size % 2 == 0 ? "fp32" : "int8";
  ardy_model* model = nullptr;
  if (succeeded(ardy_model_load(write_input(data, size).parent_path().c_str(), &options, &model)))
    play(model);
  ardy_model_destroy(model);
  return 0;
}
