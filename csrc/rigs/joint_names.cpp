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
    {kPalm, " palm "},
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
constexpr std::string_view kFillers = " left l right r bend bind bone d def jnt joint skel ";
// Controls, correctives and end markers borrow the names of the bones that they serve.
constexpr std::string_view kHelpers = " ctrl end fk ik leaf mch nub org pole roll sec twist vis ";

// Each goes before those that it starts with.
constexpr std::pair<std::string_view, std::string_view> kJapanese[] = {
    {"左", "left"},     {"右", "right"},     {"上半身", "spine"}, {"首", "neck"},      {"頭", "head"},
    {"肩", "shoulder"}, {"前腕", "forearm"}, {"腕", "arm"},       {"ひじ", "elbow"},   {"ヒジ", "elbow"},
    {"肘", "elbow"},    {"手首", "wrist"},   {"足首", "ankle"},   {"足先EX", "toe d"}, {"足", "thigh"},
    {"ひざ", "knee"},   {"ヒザ", "knee"},    {"膝", "knee"},      {"つま先", "toe"},   {"爪先", "toe"},
    {"親指", "thumb"},  {"人指", "index"},   {"人差", "index"},   {"中指", "middle"},  {"薬指", "ring"},
    {"小指", "little"}, {"捩", "twist"},     {"先", "end"}};

// With full-width letters and digits as ASCII, and with English words for the Japanese ones.
std::string in_english(std::string_view name) {
  std::string narrow;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool is_wide =
        at + 2 < name.size() && name[at] == '\xEF' && (name[at + 1] == '\xBC' || name[at + 1] == '\xBD');
    narrow += is_wide ? static_cast<char>((name[at + 1] == '\xBC' ? 0x20 : 0x60) +
                                          static_cast<unsigned char>(name[at + 2]) % 64)
                      : name[at];
    if (is_wide) at += 2;
  }
  std::string english;
  for (std::string_view rest = narrow; !rest.empty();) {
    const auto* known = std::find_if(std::begin(kJapanese), std::end(kJapanese),
                                     [&](const auto& word) { return rest.starts_with(word.first); });
    const bool is_known = known != std::end(kJapanese);
    english += is_known ? ' ' + std::string(known->second) + ' ' : std::string{rest[0]};
    rest.remove_prefix(is_known ? known->first.size() : 1);
  }
  return english;
}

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

std::vector<std::string> words_of(std::string_view full_name) {
  const std::string name = in_english(full_name.substr(full_name.find_last_of(":|") + 1));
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
    meaning.is_d_bone = word == "d" ? !last.empty() : meaning.is_d_bone && is_among(word, kFillers);
    if (is_among(word, kFillers)) continue;
    last_two = last + word;
    last = word;
  }
  // Two words go before one, so that an "up leg" is not taken for a "leg".
  if (!is_helper) meaning.kind = kind_of(last_two) != kUnknown ? kind_of(last_two) : kind_of(last);
  return meaning;
}

std::optional<int> digit_of(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  // A 3ds Max Biped numbers its fingers, and then their joints.
  const size_t number = name.find_last_not_of("0123456789") + 1;
  if (!words.empty() && words.back().ends_with("finger") && number < name.size() &&
      number + 2 >= name.size() && (name[number - 1] == 'r' || name[number - 1] == 'R') &&
      name[number] <= '4')
    return name[number] - '0';
  constexpr std::pair<std::string_view, int> kDigits[] = {{"thumb", 0},  {"index", 1}, {"middle", 2},
                                                          {"mid", 2},    {"ring", 3},  {"pinky", 4},
                                                          {"pinkie", 4}, {"little", 4}};
  for (const std::string& word : words) {
    for (const auto& [spelling, digit] : kDigits) {
      if (word == spelling) return digit;
    }
  }
  return std::nullopt;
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
