#pragma once

#include <vector>

#include "backends/cpu/buffer.h"
#include "diffusion/device.h"

namespace ardy {

// Runs every operation at once.
class HostDevice : public Device {
 public:
  explicit HostDevice(ThreadPool& pool) : pool_(pool) {}

  std::byte* allocate(size_t bytes) override;
  Staging allocate_staging(size_t bytes) override;
  void write(void* device, const void* host, size_t bytes) override;
  void upload(Staging /*staging*/, size_t /*bytes*/) override {}
  void download(Staging /*staging*/, size_t /*bytes*/) override {}
  void launch(const Kernel& kernel) override { run_on_cpu(kernel, pool_); }
  void run(Program /*program*/, const std::function<void()>& enqueue) override { enqueue(); }
  void begin_range(const char* name) override;
  void end_range() override;

 private:
  ThreadPool& pool_;
  std::vector<cpu::Buffer> blocks_;
};

}  // namespace ardy
