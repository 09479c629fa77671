#pragma once

#include <cstdint>
#include <span>

namespace ardy {

// FNV-1a. It tells damage and mix-ups apart from the real thing, and is no defence against forgery.
struct Fingerprint {
  template <class Range>
  Fingerprint& add(const Range& values) {
    for (const std::byte byte : std::as_bytes(std::span(values)))
      value = (value ^ static_cast<std::uint64_t>(byte)) * 0x100000001B3;
    return *this;
  }

  std::uint64_t value = 0xCBF29CE484222325;
};

}  // namespace ardy
