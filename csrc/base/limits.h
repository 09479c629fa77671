// The limits on input that the core needs. python/ardy_rt/limits.py takes these and adds its own, and
// docs/limits.md states them all.
#pragma once

#include <cstdint>

namespace ardy {

constexpr std::uint64_t kLargestFile = 4ULL << 30U;     // bytes of a motion, a rig or a prompt bank
constexpr std::uint64_t kLargestManifest = 16U << 20U;  // bytes, and likewise of a safetensors file's header
constexpr int kMostModelJoints = 256;
constexpr int kLongestPrompt = 2000;   // characters
constexpr int kMostMembers = 100'000;  // of a crowd
constexpr int kMostThreads = 256;
constexpr double kFurthestPlace = 1e9;  // metres along an axis, and likewise radians of a heading
constexpr double kHighestGround = 1e5;  // metres; a float still resolves a centimetre there
constexpr float kLargestInput = 1e4;    // of a value of noise or of an embedding; fp16 ends at 65504

}  // namespace ardy
