// A kernel is a plain struct with `size()` and `operator()(int item)`, which a device runs for every item in
// any order. The same code compiles for the host and for CUDA. All of its pointers are device or staging
// memory.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define ARDY_HOST_DEVICE __host__ __device__
#else
#define ARDY_HOST_DEVICE
#endif

namespace ardy {

constexpr float kHidden = -3e4F;  // added to an attention score to hide its key

// One run of the denoiser for one character. A prediction is the weighted sum of its branches.
struct GuidanceBranch {
  int character;
  int uses_text;
  int uses_targets;
  float weight;
};

constexpr int kMaxBranchesPerCharacter = 3;

// The start of every character's record in a window's upload.
struct RecordHeader {
  std::uint64_t seed;
  std::int64_t token;  // how many tokens precede the window
  int first_branch;
  int branch_count;
  int noise_is_given;
  int state;  // which of the generator's characters this is; padding names a spare one
};

// Equally long records, one for each character in the window.
struct Records {
  std::byte* base;
  int stride;

  template <class Field>
  [[nodiscard]] ARDY_HOST_DEVICE Field* at(int character, int offset = 0) const {
    return reinterpret_cast<Field*>(base + static_cast<std::ptrdiff_t>(character) * stride + offset);
  }
  [[nodiscard]] Records from(int character) const { return {at<std::byte>(character), stride}; }
};

// History for every character: `entries` tokens each, the oldest overwritten by the newest.
struct Ring {
  float* data;  // [states, entries, entry_size]
  int entries;
  int entry_size;

  [[nodiscard]] ARDY_HOST_DEVICE float* at(int state, std::int64_t token) const {
    return data + (static_cast<std::int64_t>(state) * entries + token % entries) * entry_size;
  }
};

// The entries of a ring that precede each group's window, where they lie.
struct RingKeys {
  Records records;
  const GuidanceBranch* branches;  // one for each group; if null, a group is a character
  Ring ring;                       // with no data, there are none

  [[nodiscard]] ARDY_HOST_DEVICE const RecordHeader& header(int group) const {
    return *records.at<RecordHeader>(branches != nullptr ? branches[group].character : group);
  }
};

}  // namespace ardy
