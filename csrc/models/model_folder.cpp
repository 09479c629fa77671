#include "models/model_folder.h"

#include "base/limits.h"

namespace ardy {
namespace {

using nlohmann::json;

constexpr float kLongestBone = 100;  // metres

Skeleton read_skeleton(const json& entry) {
  if (const size_t joints = entry.at("names").size(); joints > kMostModelJoints) {
    fail("the model has ", joints, " joints; the limit is ", kMostModelJoints);
  }
  std::vector<std::string> names;
  std::vector<int> parents;
  std::vector<Vec3> offsets;
  for (const json& name : entry.at("names")) names.push_back(plain_name(kManifest, name));
  for (const json& parent : entry.at("parents")) {
    if (!is_integer_within(parent, -1, kMostModelJoints))
      fail("the model's 'parents' must be joints' numbers");
    parents.push_back(parent);
  }
  for (const json& offset : entry.at("offsets")) {
    if (!(offsets.emplace_back(offset.get<std::array<float, 3>>().data()).norm() <= kLongestBone)) {
      fail("the model's 'offsets' must be metres, and at most ", kLongestBone);
    }
  }
  return {std::move(names), std::move(parents), std::move(offsets)};
}

}  // namespace

json read_manifest(const InputFolder& folder, std::string_view wanted) {
  if (!folder.has(kManifest)) {
    fail(utf8(folder.path()), " is not a model folder: it has no readable ", kManifest,
         folder.has("config.yaml") ? "; `ardy-rt export` makes one of a checkpoint" : "");
  }
  InputFile file = folder.open(kManifest);
  const std::string& source = file.name();
  file.check_size(kLargestManifest);
  std::string text(file.size(), ' ');
  if (!file.read(0, text.data(), text.size())) fail("cannot read ", source);
  json manifest = parse_without_repeats(source, text);
  check_format_version(source, manifest, kFormatWithActions);
  const std::string family = plain_name(source, manifest.at("family"));
  if (family != "causal" && family != "released") fail(source, " names the unknown family '", family, "'");
  if (!wanted.empty() && family != wanted)
    fail(source, " describes a ", family, " model, not a ", wanted, " one");
  return manifest;
}

Figure read_figure(const json& entry) {
  Skeleton skeleton = read_skeleton(entry);
  Figure figure{std::move(skeleton), {}, 0, 0};
  const auto joint = [&](const json& name) { return figure.skeleton.index(plain_name(kManifest, name)); };
  for (int foot = 0; foot < kContacts; ++foot)
    figure.feet.at(foot) = joint(entry.at("contact_joints").at(foot));
  figure.left_hip = joint(entry.at("left_hip"));
  figure.right_hip = joint(entry.at("right_hip"));
  figure.humanoid = entry.value("humanoid", true);
  return figure;
}

ModelKind read_model_kind(const InputFolder& folder) {
  return reading_manifest(folder, {}, [](const json& manifest) {
    ModelKind kind{manifest.at("family") == "released", {}};
    kind.text_encoder = plain_name(kManifest, manifest.at("text").at("encoder"));
    return kind;
  });
}

}  // namespace ardy
