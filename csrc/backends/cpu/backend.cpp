#include "backends/cpu/backend.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "backends/cpu/attention_runner.h"
#include "backends/cpu/host_device.h"
#include "backends/cpu/kernels/dispatch.h"
#include "backends/cpu/linear_runner.h"

namespace ardy::cpu {
namespace {

class CpuOperations final : public Operations {
 public:
  CpuOperations(ThreadPool& pool, Extents most) : linear_(pool, most), attention_(pool, most) {}

  void linear(const Linear& op) override { linear_.run(op); }
  void attention(const Attention& op) override { attention_.run(op); }

 private:
  LinearRunner linear_;
  AttentionRunner attention_;
};

class CpuBackend final : public NativeBackend {
 public:
  using NativeBackend::NativeBackend;

  [[nodiscard]] std::unique_ptr<Device> make_device() const override {
    return std::make_unique<HostDevice>(pool());
  }
  [[nodiscard]] bool captures() const override { return false; }
  [[nodiscard]] Batching batching() const override {
    // Enough to fill the kernels, and few enough to stay in a core's cache.
    constexpr int kCharactersPerThread = 12;
    return {std::max(kCharactersPerThread * pool().threads(), Batching{}.characters), pool().threads()};
  }

  [[nodiscard]] LayerPointer pack(const LinearWeights& weights) const override {
    return std::make_unique<const CpuLayer>(weights);
  }

  [[nodiscard]] const float* constant(std::span<const float> values) const override {
    const std::scoped_lock lock(mutex_);
    return constants_.emplace_back(values.begin(), values.end()).data();
  }

  // At a power of two, all rows would compete for the same places in the cache.
  [[nodiscard]] int row_stride(int width) const override { return width + kLineFloats; }

  [[nodiscard]] std::unique_ptr<Operations> make_operations(Device& /*device*/,
                                                            Operations::Extents most) const override {
    return std::make_unique<CpuOperations>(pool(), most);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::list<std::vector<float>> constants_;
};

}  // namespace

std::shared_ptr<const NativeBackend> make_backend(int threads) {
  active_kernels();  // A wrong ARDY_CPU_KERNELS fails here, and not in mid-window.
  return std::make_shared<const CpuBackend>(threads);
}

}  // namespace ardy::cpu
