// The input is a rig's joints and a sole, as JSON. A rig that is accepted is played, and given its own pose
// to take. The model is the folder that holds ARDY_FUZZ_FILE.
#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "c_calls.h"

namespace {

struct Joints {
  explicit Joints(const nlohmann::json& listed) {
    for (const nlohmann::json& joint : listed) {
      const nlohmann::json& role = joint.at("role");
      names.push_back(joint.at("name").get_ref<const std::string&>().c_str());
      roles.push_back(role.is_string() ? role.get_ref<const std::string&>().c_str() : nullptr);
      parents.push_back(joint.at("parent").is_number_integer() ? joint.at("parent").get<std::int32_t>() : -1);
      joint.at("translation").get_to(translations.emplace_back());
      joint.at("rotation").get_to(rotations.emplace_back());
      joint.at("scale").get_to(scales.emplace_back());
    }
  }

  std::vector<const char*> names, roles;
  std::vector<std::int32_t> parents;
  std::vector<std::array<float, 3>> translations, scales;
  std::vector<std::array<float, 4>> rotations;
};

const ardy_model* model() {
  auto options = sized<ardy_model_options>();
  options.threads = 1;
  options.axes = "unreal";
  const std::filesystem::path file = std::getenv("ARDY_FUZZ_FILE");
  static ardy_model* loaded = nullptr;
  if (loaded == nullptr && !succeeded(ardy_model_load(file.parent_path().c_str(), &options, &loaded)))
    std::abort();
  return loaded;
}

void play(const ardy_rig* rig, Joints& joints) {
  auto options = sized<ardy_crowd_options>();
  options.blocking = options.steps = 1;
  auto character = sized<ardy_character>();
  character.rig = rig;
  ardy_crowd* stream = nullptr;
  if (!succeeded(ardy_stream_create(model(), &character, &options, &stream))) return;
  double root[3];
  auto poses = sized<ardy_poses>();
  poses.joints = static_cast<std::int32_t>(joints.names.size());
  poses.rows = 1;
  poses.root = root;
  poses.rotations = joints.rotations[0].data();
  poses.translations = joints.translations[0].data();
  succeeded(ardy_read_poses(stream, &poses));
  succeeded(ardy_add_keyframe(stream, 0, 0.2, &poses, nullptr, nullptr));
  succeeded(ardy_advance(stream, 0.2));
  ardy_crowd_destroy(stream);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) try {
  const auto listed = nlohmann::json::parse(data, data + size);
  Joints joints(listed.at("joints"));
  const auto sole = listed.at("sole").get<std::vector<std::array<float, 5>>>();
  auto description = sized<ardy_rig_description>();
  description.joints = static_cast<std::int32_t>(joints.names.size());
  description.names = joints.names.data();
  description.parents = joints.parents.data();
  description.translations = reinterpret_cast<float*>(joints.translations.data());
  description.rotations = reinterpret_cast<float*>(joints.rotations.data());
  description.scales = reinterpret_cast<float*>(joints.scales.data());
  description.roles = joints.roles.data();
  description.left_sole = description.right_sole = reinterpret_cast<const float*>(sole.data());
  description.left_sole_points = description.right_sole_points = static_cast<std::int32_t>(sole.size());
  ardy_rig* rig = nullptr;
  if (succeeded(ardy_rig_create(model(), &description, &rig))) play(rig, joints);
  ardy_rig_destroy(rig);
  return 0;
} catch (const nlohmann::json::exception&) {
  return 0;
}
