#include "text/rehearsal.h"

#include <array>

#include "io/json_file.h"

namespace ardy {
namespace {

constexpr std::array<const char*, 4> kClimaxNames = {"none", "takeoff", "mark", "strike"};
constexpr float kLongest = 3600;  // seconds, metres, radians or m/s
constexpr int kMost = 65536;      // frames or joints

float bounded(const std::string& source, const nlohmann::json& value, const char* name, float most) {
  const float number = value;
  if (!(number >= 0 && number <= most))
    fail(source, " is damaged: a rehearsal's '", name, "' must be from 0 to ", most);
  return number;
}

Overlay read_layer(const std::string& source, const nlohmann::json& entry,
                   std::span<const float>& rotations) {
  Overlay layer;
  for (const nlohmann::json& joint : entry.at("joints")) {
    const int least = layer.joints.empty() ? 1 : layer.joints.back().index + 1;
    layer.joints.push_back(
        {bounded_int(joint, "joint", least, kMost), bounded(source, joint.at("share"), "share", 1)});
  }
  const int frames = bounded_int(entry, "frames", 1, kMost);
  layer.strike = bounded_int(entry, "strike", -1, frames - 1);
  const size_t count = frames * layer.joints.size();
  if (4 * count > rotations.size()) fail(source, " is damaged: its layers have too few rotations");
  layer.rotations.reserve(count);
  for (; layer.rotations.size() < count; rotations = rotations.subspan(4)) {
    const Quat rotation(rotations.data());
    if (!(std::abs(rotation.norm() - 1) < 0.01F)) fail(source, " is damaged: a layer holds no rotation");
    layer.rotations.push_back(rotation.normalized());
  }
  return layer;
}

}  // namespace

double Rehearsal::run_up(double speed) const {
  double nearest = speeds.empty() ? speed : HUGE_VAL;
  for (const auto& [least, most] : speeds) {
    const double within = std::min<double>(std::max<double>(speed, least), most);
    if (std::abs(within - speed) < std::abs(nearest - speed)) nearest = within;
  }
  return nearest;
}

void Rehearsal::check(const std::string& source, int joints) const {
  if (joint >= joints || (!layer.joints.empty() && layer.joints.back().index >= joints))
    fail(source, " is damaged: a rehearsal has a joint that the skeleton lacks");
}

Rehearsal read_rehearsal(const std::string& source, const nlohmann::json& entry,
                         std::span<const float>& rotations) {
  const std::string climax = plain_name(source, entry.at("climax"));
  const auto named = std::find(kClimaxNames.begin(), kClimaxNames.end(), climax);
  if (named == kClimaxNames.end()) fail(source, " is damaged: it names the unknown climax '", climax, "'");
  const auto number = [&](const char* name) { return bounded(source, entry.at(name), name, kLongest); };
  std::vector<std::array<float, 2>> speeds;
  for (const nlohmann::json& range : entry.at("speeds"))
    speeds.push_back(
        {bounded(source, range.at(0), "speeds", kLongest), bounded(source, range.at(1), "speeds", kLongest)});
  return {.climax = static_cast<Rehearsal::Climax>(named - kClimaxNames.begin()),
          .lead = number("lead"),
          .follow = number("follow"),
          .joint = bounded_int(entry, "joint", 0, kMost),
          .reach = number("reach"),
          .bearing = number("bearing"),
          .spread = number("spread"),
          .lowest = number("lowest"),
          .highest = number("highest"),
          .speeds = std::move(speeds),
          .layer = entry.contains("layer") ? read_layer(source, entry.at("layer"), rotations) : Overlay{}};
}

}  // namespace ardy
