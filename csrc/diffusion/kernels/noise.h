#pragma once

#include "diffusion/kernels/records.h"

namespace ardy {

// SplitMix64's finaliser.
ARDY_HOST_DEVICE inline std::uint64_t scrambled(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

// A standard normal value that depends on nothing but its three keys.
ARDY_HOST_DEVICE inline float keyed_normal(std::uint64_t seed, std::int64_t token, int channel) {
  const std::uint64_t bits = scrambled(scrambled(scrambled(seed) + static_cast<std::uint64_t>(token)) +
                                       static_cast<std::uint64_t>(channel));
  constexpr float kPerStep = 1.0F / 16777216;
  const float radius = static_cast<float>((bits >> 40U) + 1) * kPerStep;
  const float angle = static_cast<float>(bits & 0xFFFFFFU) * kPerStep;
  return sqrtf(-2 * logf(radius)) * cosf(6.2831853F * angle);
}

// A window's noisy tokens: once for each character, and a copy for each of its branches.
struct NoisyTokens {
  float* state;         // [characters, tokens, token_size]
  float* for_branches;  // [branches, tokens, token_size]
  int characters;
  int tokens;
  int token_size;

  [[nodiscard]] ARDY_HOST_DEVICE int per_character() const { return tokens * token_size; }

  ARDY_HOST_DEVICE void store(const RecordHeader& header, int item, float value) const {
    state[item] = value;
    for (int branch = header.first_branch; branch < header.first_branch + header.branch_count; ++branch) {
      for_branches[branch * per_character() + item % per_character()] = value;
    }
  }
};

struct DrawNoise {
  Records records;
  Records given;  // each starts with the caller's own noise
  NoisyTokens noisy;

  [[nodiscard]] ARDY_HOST_DEVICE int size() const { return noisy.characters * noisy.per_character(); }

  ARDY_HOST_DEVICE void operator()(int item) const {
    const int character = item / noisy.per_character();
    const int within = item % noisy.per_character();
    const RecordHeader& header = *records.at<RecordHeader>(character);
    noisy.store(
        header, item,
        header.noise_is_given != 0
            ? given.at<float>(character)[within]
            : keyed_normal(header.seed, header.token + within / noisy.token_size, within % noisy.token_size));
  }
};

}  // namespace ardy
