// One window of the `released` family for a batch of characters. It keeps nothing from one window to the
// next: attention is bidirectional, so no cache of keys and values would be right.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "diffusion/schedule.h"
#include "diffusion/window_batch.h"
#include "models/released/kernels/tokens.h"
#include "models/released/networks.h"

namespace ardy {

// raw = normalised * scale + mean.
struct Normalisation {
  std::vector<float> mean;
  std::vector<float> scale;
};

struct ReleasedStatistics {
  Normalisation motion;  // of a frame's root, then its local root, then its body
  Normalisation latent;
};

// A single step runs at the lowest timestep, as it does in the reference implementation.
inline Schedule released_steps(const ReleasedSizes& sizes, int steps) {
  return denoising_steps(sizes.timesteps, even_timesteps(sizes.timesteps, steps, 0));
}

class ReleasedWindow {
 public:
  // One character's request. The spans are used only during `add`.
  struct Entry {
    ReleasedRecord record;
    double heading;  // of the first history frame, or else of the window's
    std::span<const float> text;
    std::span<const float> noise;
    std::span<const GuidanceBranch> branches;
  };

  // Zeroed memory for the caller to fill, with the history's last frame at the origin.
  struct Inputs {
    float* history;        // [history, token_size]; only the roots if the entry encodes
    float* frames;         // [history, body_size], if it does
    float* goals;          // [window_tokens + future, goal_size]
    float* future_places;  // [future]: in tokens from the window's first
  };

  // `largest` has at least one slot of each kind. Entries may ask for the encoder only if `encodes` is set.
  ReleasedWindow(const ReleasedSizes& sizes, const ReleasedStatistics& statistics,
                 const ReleasedBackend& networks, Schedule schedule, ReleasedShape largest, bool encodes);

  [[nodiscard]] int most_future() const { return capacity_.future; }
  [[nodiscard]] bool encodes() const { return encodes_; }

  // Starts a batch in which no entry has more than `future` future tokens.
  void begin(int future);
  Inputs add(const Entry& entry);
  // With another number of `steps` than it was made for, if that is not 0.
  void run(int steps = 0);

  // The results of the entry that was added `row`-th.
  [[nodiscard]] const float* history(int row) const;  // [history, token_size]
  [[nodiscard]] const float* tokens(int row) const;   // [window_tokens, token_size], not yet snapped
  [[nodiscard]] const float* body(int row) const;     // [window_tokens, body_size]

 private:
  void allocate(const ReleasedStatistics& statistics);
  void enqueue(Shape batch, int steps);
  [[nodiscard]] Program program(Shape batch, int steps) const { return {future_, batch, steps}; }
  [[nodiscard]] float* host_input(const float* device, std::ptrdiff_t offset) const;
  [[nodiscard]] const float* host_result(const float* device, std::ptrdiff_t offset) const;

  ReleasedSizes sizes_;
  int steps_;
  std::map<int, Schedule> schedules_;  // by their number of steps
  bool encodes_;
  std::unique_ptr<Device> device_;
  WindowBatch batch_;
  ReleasedShape capacity_;
  int future_ = 0;  // slots, in this batch
  int branches_ = 0;
  Staging inputs_;
  Staging results_;
  ReleasedBuffers buffers_{};
  float* given_history_ = nullptr;
  const float* motion_mean_ = nullptr;
  const float* motion_scale_ = nullptr;
  Codebook codebook_{};
  std::unique_ptr<ReleasedNetworks> networks_;
};

}  // namespace ardy
