#pragma once

#include <compare>
#include <cstddef>
#include <functional>

namespace ardy {

// Any of the kernels that models/kernels.h lists.
struct Kernel;

class ThreadPool;

// Runs it now, in the quickest way.
void run_on_cpu(const Kernel& kernel, ThreadPool& pool);
// A copy of it, which runs on the host item by item, as it would on a GPU.
std::function<void()> item_by_item(const Kernel& kernel);

// How many characters, and how many guidance branches of the denoiser, a window runs.
struct Shape {
  int characters = 0;
  int branches = 0;

  auto operator<=>(const Shape&) const = default;
};

// Names a fixed sequence of operations: one that does not depend on what any buffer holds.
struct Program {
  int kind = 0;
  Shape shape;
  int steps = 0;  // of denoising

  auto operator<=>(const Program&) const = default;
};

// TensorRT needs every tensor to start at a multiple of this, counted from the start of its allocation.
constexpr size_t kTensorAlignment = 256;

constexpr size_t tensor_aligned(size_t offset) {
  return (offset + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
}

// Memory that both sides reach. Kernels may also read the host's side, slowly. On the host's own device they
// are the same bytes.
struct Staging {
  std::byte* host = nullptr;
  std::byte* device = nullptr;
};

// Where a generator's buffers live and its kernels run. It serves one generator, from one thread at a time.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // Zeroed, and freed with the device.
  virtual std::byte* allocate(size_t bytes) = 0;
  virtual Staging allocate_staging(size_t bytes) = 0;
  // Copies at once; for constants, outside any program.
  virtual void write(void* device, const void* host, size_t bytes) = 0;

  // These three only enqueue.
  virtual void upload(Staging staging, size_t bytes) = 0;
  virtual void download(Staging staging, size_t bytes) = 0;
  virtual void launch(const Kernel& kernel) = 0;

  // A device may record what `enqueue` does here, and later replay it instead of calling it again. It may run
  // the program once, and does nothing for one that it has already.
  virtual void prepare(Program /*program*/, const std::function<void()>& /*enqueue*/) {}
  // Returns when the program has finished.
  virtual void run(Program program, const std::function<void()>& enqueue) = 0;

  // Names the operations in between, for profilers. `name` is a literal.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}

  template <class... Sizes>
  float* floats(Sizes... sizes) {
    return reinterpret_cast<float*>(allocate((sizeof(float) * ... * static_cast<size_t>(sizes))));
  }
};

class ProfileRange {
 public:
  ProfileRange(Device& device, const char* name) : device_(device) { device_.begin_range(name); }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange() { device_.end_range(); }

 private:
  Device& device_;
};

}  // namespace ardy
