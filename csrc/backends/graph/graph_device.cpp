#include "backends/graph/graph_device.h"

#include "base/error.h"

namespace ardy::graph {

void GraphDevice::prepare(Program program, const std::function<void()>& enqueue) {
  if (programs_.contains(program)) return;
  // Libraries allocate, compile and load kernels on their first run, none of which can be captured.
  enqueue();
  finish();
  programs_[program] = capture(enqueue);
}

void GraphDevice::run(Program program, const std::function<void()>& /*enqueue*/) {
  const auto found = programs_.find(program);
  if (found == programs_.end()) {
    fail("no program was captured for ", program.shape.characters, " characters in ", program.shape.branches,
         " guidance branches");
  }
  found->second();
}

std::byte* GraphDevice::scratch(size_t bytes) {
  // An outgrown block stays allocated, because captured programs point into it.
  if (scratch_ == nullptr || bytes > scratch_bytes_) {
    scratch_ = allocate(bytes);
    scratch_bytes_ = bytes;
  }
  return scratch_;
}

}  // namespace ardy::graph
