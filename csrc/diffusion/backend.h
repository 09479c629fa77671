#pragma once

#include <functional>
#include <memory>

#include "base/thread_pool.h"
#include "diffusion/device.h"

namespace ardy {

// How many characters to generate at once. A command waits for the batch in progress, so it is the fewest
// that keep the machine busy.
struct Batching {
  int characters = 24;
  // Clips divide them among this many generators, each on a thread of its own. One's host work then overlaps
  // another's networks.
  int lanes = 1;
};

// Immutable, and shared by threads.
class Backend {
 public:
  explicit Backend(int threads = 1) : pool_(threads) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::unique_ptr<Device> make_device() const = 0;

  // Whether its devices record each program once and replay it. Windows are then padded to a few shapes.
  [[nodiscard]] virtual bool captures() const = 0;
  // For networks that take a few rows for each character.
  [[nodiscard]] virtual Batching batching() const { return {}; }

  // The host's threads, for loading and for whatever computes there.
  [[nodiscard]] ThreadPool& pool() const { return pool_; }

 private:
  mutable ThreadPool pool_;
};

// A backend, and one model's networks on it.
template <class Networks, class Buffers, class WindowShape>
struct LoadedNetworks {
  std::shared_ptr<const Backend> backend;
  // The device and the buffers, which fit the shape `largest`, outlive the result.
  std::function<std::unique_ptr<Networks>(Device& device, const Buffers& buffers, WindowShape largest)> make;
};

}  // namespace ardy
