#include "backends/graph/replay_device.h"

#include <cstring>
#include <utility>
#include <vector>

#include "backends/cpu/host_device.h"
#include "base/error.h"
#include "base/thread_pool.h"

namespace ardy::graph {
namespace {

class ReplayDevice final : public GraphDevice {
 public:
  std::byte* allocate(size_t bytes) override {
    refuse_in_capture("allocate");
    size_t space = bytes + kTensorAlignment;
    void* block = host_.allocate(space);
    return static_cast<std::byte*>(std::align(kTensorAlignment, bytes, block, space));
  }

  Staging allocate_staging(size_t bytes) override { return {allocate(bytes), allocate(bytes)}; }

  void write(void* device, const void* host, size_t bytes) override {
    refuse_in_capture("write");
    host_.write(device, host, bytes);
  }

  void upload(Staging staging, size_t bytes) override {
    submit([=] { std::memcpy(staging.device, staging.host, bytes); });
  }

  void download(Staging staging, size_t bytes) override {
    submit([=] { std::memcpy(staging.host, staging.device, bytes); });
  }

  void launch(const Kernel& kernel) override { submit(item_by_item(kernel)); }

  void begin_range(const char* name) override {
    submit([this, name] { host_.begin_range(name); });
  }

  void end_range() override {
    submit([this] { host_.end_range(); });
  }

  [[nodiscard]] void* stream() const override { return nullptr; }

  void submit(const std::function<void()>& work) override {
    if (capturing_) {
      captured_.push_back(work);
    } else {
      work();
    }
  }

 private:
  void refuse_in_capture(const char* operation) const {
    if (capturing_) fail("cannot ", operation, " while a program is being captured");
  }

  void finish() override {}

  Replay capture(const std::function<void()>& enqueue) override {
    capturing_ = true;
    enqueue();
    capturing_ = false;
    return [operations = std::exchange(captured_, {})] {
      for (const auto& operation : operations) operation();
    };
  }

  ThreadPool this_thread_{1};
  HostDevice host_{this_thread_};
  bool capturing_ = false;
  std::vector<std::function<void()>> captured_;
};

}  // namespace

std::unique_ptr<GraphDevice> make_replay_device() { return std::make_unique<ReplayDevice>(); }

}  // namespace ardy::graph
