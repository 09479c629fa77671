// Paths as UTF-8 text. On Windows, `path.string()` and `path(text)` go through the ANSI code page instead,
// and throw or garble where a name lies outside it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "base/error.h"

namespace ardy {

inline std::string utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::filesystem::path path_of(std::string_view text) {
  try {
    return std::u8string(text.begin(), text.end());
  } catch (const std::system_error&) {
    fail("a path is not UTF-8 text");  // Only Windows looks. Elsewhere a path is any bytes.
  }
}

}  // namespace ardy
