#pragma once

#include <cstddef>

// Floats that end where a protected page begins.
class GuardedFloats {
 public:
  explicit GuardedFloats(std::size_t count);
  GuardedFloats(const GuardedFloats&) = delete;
  ~GuardedFloats();

  float* data;

 private:
  std::size_t bytes_;
  char* memory_;
};
