// Reads what a joint's name says: `mixamorig:LeftForeArm`, `lowerarm_l` and `DEF-forearm.L` are one thing.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ardy {

constexpr int kNoSide = -1;  // beside 0 for left and 1 for right

enum class JointKind : std::uint8_t {
  kUnknown,
  kCollar,
  kShoulder,  // a collar bone or an upper arm
  kUpperArm,
  kForearm,
  kHand,
  kFingerBase,
  kPalm,
  kHip,
  kThigh,
  kLeg,  // a thigh or a shin
  kShin,
  kFoot,
  kToe,
  kSpine,
  kNeck,
  kHead,
  kFace,
};

struct Meaning {
  int side = kNoSide;
  JointKind kind = JointKind::kUnknown;
  bool is_d_bone = false;  // in MMD, the copy of a leg's bone that moves the skin
};

// In lower case, without digits or a namespace. MMD's Japanese words become English ones.
std::vector<std::string> words_of(std::string_view name);
bool has_word(std::string_view name, std::initializer_list<std::string_view> any_of);
Meaning meaning_of(std::string_view name);
// From 0 for the thumb to 4 for the little finger.
std::optional<int> digit_of(std::string_view name);

// For a message: in quotes, on one line, and cut to `longest` characters.
std::string in_quotes(std::string_view name, int longest = 80);

}  // namespace ardy
