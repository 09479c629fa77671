#pragma once

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"

namespace ardy {

// Runs `read`, and reports any complaint of the JSON library as damage to `source`.
template <class Read>
auto reading_json(const std::string& source, Read&& read) {
  constexpr size_t kLongestComplaint = 200;  // it quotes the last token, however long
  try {
    return read();
  } catch (const nlohmann::json::exception& error) {
    const std::string what = error.what();
    fail(source, " is damaged: ", what.substr(what.find("] ") + 2, kLongestComplaint));
  }
}

// The library alone would keep the last value of a repeated key, and drop the others.
inline nlohmann::json parse_without_repeats(const std::string& source, const std::string& text) {
  using Step = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int, Step event, const nlohmann::json& parsed) {
    if (event == Step::object_start) open_objects.emplace_back();
    if (event == Step::object_end) open_objects.pop_back();
    if (event == Step::key && !open_objects.back().insert(parsed).second)
      fail(source, " is damaged: it gives ", parsed.dump(-1, ' ', true).substr(0, 60), " twice");
    // This pass keeps no values, since with a callback the library searches them after each object.
    return event == Step::object_start || event == Step::array_start || event == Step::key;
  };
  std::ignore = nlohmann::json::parse(text, check);
  return nlohmann::json::parse(text);
}

// The library's own conversions would truncate a fraction, and wrap what is too large.
inline bool is_integer_within(const nlohmann::json& value, std::int64_t least, std::int64_t most) {
  if (!value.is_number_integer()) return false;
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > static_cast<std::uint64_t>(most))
    return false;
  return value.get<std::int64_t>() >= least && value.get<std::int64_t>() <= most;
}

// The integer `key` of `object`, which must be from `least` to `most`.
inline int bounded_int(const nlohmann::json& object, const std::string& key, int least, int most) {
  const nlohmann::json& value = object.at(key);
  if (!is_integer_within(value, least, most)) {
    fail("the model's '", key, "' must be an integer from ", least, " to ", most);
  }
  return value.get<int>();
}

// A string that is fit to stand in a one-line message.
inline std::string plain_name(const std::string& source, std::string name) {
  if (std::any_of(name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; })) {
    fail(source, " is damaged: a name in it holds a control character");
  }
  return name;
}

inline void check_format_version(const std::string& source, const nlohmann::json& object, int newest) {
  const nlohmann::json& version = object.at("format_version");
  if (!is_integer_within(version, 1, std::numeric_limits<int>::max())) {
    fail(source, " is damaged: its format_version must be a positive integer");
  }
  if (version > newest) {
    fail(source, " has format version ", version.get<int>(), ", and this ardy-rt reads up to ", newest,
         ": upgrade ardy-rt");
  }
}

}  // namespace ardy
