#include "rigs/joint_names.h"

#include <algorithm>

namespace ardy {
namespace {

using enum JointKind;

struct Spellings {
  JointKind kind;
  std::string_view words;  // each between spaces
};

constexpr Spellings kKinds[] = {
    {kCollar, " collar clavicle collarbone "},
    {kShoulder, " shoulder shldr "},
    {kUpperArm, " upperarm uparm armupper arm humerus "},
    {kForearm, " forearm lowerarm lowarm loarm armlower elbow "},
    {kHand, " hand wrist "},
    {kFingerBase, " fingerbase "},
    {kHip, " hip "},
    {kThigh, " upperleg upleg legupper thigh femur "},
    {kLeg, " leg "},
    {kShin, " lowerleg lowleg loleg leglower calf shin knee tibia "},
    {kFoot, " foot ankle "},
    {kToe, " toebase toe toes ball "},
    {kSpine, " spine "},
    {kNeck, " neck "},
    {kHead, " head "},
    {kFace, " face "},
};
constexpr std::string_view kFillers = " left l right r bend bind bone def jnt joint skel ";
// Controls, correctives and end markers borrow the names of the bones that they serve.
constexpr std::string_view kHelpers = " ctrl end fk ik leaf mch nub org pole roll sec twist vis ";

bool is_among(const std::string& word, std::string_view words) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

JointKind kind_of(const std::string& word) {
  for (const Spellings& each : kKinds) {
    if (is_among(word, each.words)) return each.kind;
  }
  return kUnknown;
}

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  name.remove_prefix(name.find_last_of(":|") + 1);
  std::vector<std::string> words;
  for (size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (!is_upper(letter) && !is_lower(letter)) continue;
    const char before = at > 0 ? name[at - 1] : ' ';
    const char after = at + 1 < name.size() ? name[at + 1] : ' ';
    const bool goes_on =
        is_lower(letter) ? is_lower(before) || is_upper(before) : is_upper(before) && !is_lower(after);
    if (!goes_on) words.emplace_back();
    words.back() += is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> any_of) {
  const std::vector<std::string> words = words_of(name);
  return std::find_first_of(words.begin(), words.end(), any_of.begin(), any_of.end()) != words.end();
}

Meaning meaning_of(std::string_view name) {
  Meaning meaning;
  // Blender's BVH exporter bridges gaps with joints named __Child.
  bool is_helper = name.starts_with("__");
  std::string last;
  std::string last_two;
  for (const std::string& word : words_of(name)) {
    if (is_among(word, " left l ")) meaning.side = 0;
    if (is_among(word, " right r ")) meaning.side = 1;
    is_helper = is_helper || is_among(word, kHelpers);
    if (is_among(word, kFillers)) continue;
    last_two = last + word;
    last = word;
  }
  // Two words go before one, so that an "up leg" is not taken for a "leg".
  if (!is_helper) meaning.kind = kind_of(last_two) != kUnknown ? kind_of(last_two) : kind_of(last);
  return meaning;
}

std::string in_quotes(std::string_view name, int longest) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "'";
  int characters = 1;
  for (const char each : name) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte >> 6U != 2 && characters++ == longest) return text;  // UTF-8 is cut between characters
    text += byte < ' ' ? std::string{'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]} : std::string{each};
  }
  return text + "'";
}

}  // namespace ardy
