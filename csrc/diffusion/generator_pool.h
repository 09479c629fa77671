#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "diffusion/backend.h"
#include "diffusion/generator.h"

namespace ardy {

// Where a model's generators come from. Capturing is slow, so if the backend captures, the last few finished
// ones are handed out again to callers with the same options. Shared by threads.
class GeneratorPool {
 public:
  using Make = std::function<std::unique_ptr<Generator>()>;

  explicit GeneratorPool(const Backend& backend)
      : most_idle_(backend.captures() ? 3 + backend.batching().lanes : 0) {}

  // Every character must be started before it is used.
  std::unique_ptr<Generator> lend(const GeneratorOptions& options, const Make& make);

 private:
  class Loan;

  struct Entry {
    GeneratorOptions options;
    std::unique_ptr<Generator> generator;
  };

  // Entries move between lists, so that returning one cannot fail and none is destroyed under the lock:
  // destroying a generator may wait for Python.
  std::list<Entry> take(const GeneratorOptions& options);
  // Leaves in `entries` those that no longer fit.
  void exchange(std::list<Entry>& entries);

  size_t most_idle_;
  std::mutex mutex_;
  std::list<Entry> idle_;  // most recently used first
};

}  // namespace ardy
