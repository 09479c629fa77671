#include "capi/axes.h"

#include <algorithm>

#include "base/error.h"

namespace ardy::capi {
namespace {

struct Preset {
  std::string_view name;
  std::string_view directions;
  double units;
};

constexpr std::array<Preset, 3> kPresets{
    {{"godot", "-x+y+z", 1}, {"unity", "+x+y+z", 1}, {"unreal", "+y+z+x", 100}}};
constexpr double kFewestUnits = 1e-3;
constexpr double kMostUnits = 1e4;

// Three different axes, each after its sign, of which the second is positive.
bool are_directions(std::string_view text) {
  const auto is_sign = [](char letter) { return letter == '+' || letter == '-'; };
  return text.size() == 6 && is_sign(text[0]) && text[2] == '+' && is_sign(text[4]) &&
         std::ranges::is_permutation(std::array{text[1], text[3], text[5]}, std::string_view("xyz"));
}

}  // namespace

Axes::Axes(std::string_view name, double units_per_metre) {
  const auto preset = std::ranges::find(kPresets, name, &Preset::name);  // NOLINT(readability-qualified-auto)
  const Preset chosen = preset != kPresets.end() ? *preset : Preset{name, name, 1};
  if (!are_directions(chosen.directions)) {
    fail(
        "axes must be 'godot', 'unity', 'unreal', or a character's right, up and forward as in '+x+z-y', "
        "with a positive up, not '",
        name, "'");
  }
  units_ = units_per_metre != 0 ? units_per_metre : chosen.units;
  if (!(units_ >= kFewestUnits && units_ <= kMostUnits))
    fail("units_per_metre must be from ", kFewestUnits, " to ", kMostUnits, ", not ", units_);
  for (size_t axis = 0; axis < 3; ++axis) {
    sign_[axis] = chosen.directions[2 * axis] == '+' ? 1 : -1;
    index_[axis] = chosen.directions[2 * axis + 1] - 'x';
  }
  sign_[0] = -sign_[0];  // our x is the character's left
  handedness_ =
      theirs<float>(Vec3::UnitX()).cross(theirs<float>(Vec3::UnitY())).dot(theirs<float>(Vec3::UnitZ()));
}

}  // namespace ardy::capi
