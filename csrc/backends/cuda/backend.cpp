#include "backends/cuda/backend.h"

#include <mutex>

#include "backends/cuda/host_definitions.h"
#include "backends/cuda/packing.h"
#include "backends/cuda/tilings.h"
#include "backends/graph/replay_device.h"

namespace ardy::cuda {
namespace {

struct CudaLayer final : Layer {
  using Layer::Layer;

  LinearArguments arguments{};  // those that no operation changes
};

// Only a GPU would show these faults, as a wrong result, so they are looked for on every device.
void check_rows(const Linear& op) {
  const auto fits = [&](const Tensor& tensor, int width, bool may_be_picked) {
    return !tensor || (tensor.groups() == op.y.groups() && tensor.rows() == op.y.rows() &&
                       tensor.width() == width && (may_be_picked || tensor.place().pick == nullptr));
  };
  const int inputs = op.layer.inputs();
  const int outputs = op.layer.outputs();
  if (op.y.all_rows() == 0 || !fits(op.x, inputs, true) || !fits(op.y, outputs, false) ||
      !fits(op.add, outputs, true) || !fits(op.add_too, outputs, true) || !fits(op.normed, inputs, false) ||
      !fits(op.gate, 1, false)) {
    throw std::logic_error("a linear operation's tensors do not fit each other");
  }
}

void check_heads_fit(const AttentionArguments& op) {
  if (op.width / op.heads > largest_head(tiling_of(op) != AttentionTiling::kUnaligned))
    throw std::logic_error("an attention operation's heads are too large for its rows' alignment");
}

class CudaOperations final : public Operations {
 public:
  explicit CudaOperations(Device& device) : device_(dynamic_cast<graph::GraphDevice&>(device)) {}

  void linear(const Linear& op) override {
    check_rows(op);
    LinearArguments arguments = static_cast<const CudaLayer&>(op.layer).arguments;
    arguments.rows = op.y.all_rows();
    arguments.activation = op.activation;
    arguments.x = op.x.place();
    arguments.y = op.y.place();
    arguments.add = op.add.place();
    arguments.add_too = op.add_too.place();
    arguments.normed = op.normed.place();
    arguments.gate = op.gate.place();
    enqueue(arguments);
  }

  void attention(const Attention& op) override {
    const auto run = [](const Keys& keys) {
      return KeyRun{.rows = keys.rows.place(),
                    .count = keys.rows.rows(),
                    .mask_stride = keys.mask.place().group_stride,
                    .mask = keys.mask.data()};
    };
    const AttentionArguments arguments{.queries = op.queries.place(),
                                       .out = op.out.place(),
                                       .keys = {run(op.keys[0]), run(op.keys[1]), run(op.keys[2])},
                                       .ring = op.keys[0].in_ring,
                                       .bias = op.bias,
                                       .rows = op.queries.all_rows(),
                                       .width = op.queries.width(),
                                       .heads = op.heads,
                                       .causal = op.causal ? 1 : 0};
    check_heads_fit(arguments);
    enqueue(arguments);
  }

 private:
  template <class Arguments>
  void enqueue(const Arguments& arguments) {
    if (device_.stream() != nullptr) return launch_on_gpu(device_, arguments);
    device_.submit([arguments] { run_on_host(arguments); });
  }

  graph::GraphDevice& device_;
};

class CudaBackend final : public NativeBackend {
 public:
  CudaBackend(std::optional<Gpu> gpu, int threads)
      : NativeBackend(threads), gpu_(std::move(gpu)), memory_(make_device()) {}

  [[nodiscard]] std::unique_ptr<Device> make_device() const override {
    return gpu_ ? cuda::make_device(*gpu_) : graph::make_replay_device();
  }
  [[nodiscard]] bool captures() const override { return true; }
  [[nodiscard]] Batching batching() const override { return {.characters = 4096, .lanes = pool().threads()}; }

  void check_heads(const std::string& name, int head_size) const override {
    if (head_size <= largest_head(head_size % 4 == 0)) return;
    fail<GpuError>("the cuda backend cannot run ", name, ": its heads have ", head_size,
                   " values, and the kernels take up to ", largest_head(false), ", or a multiple of 4 up to ",
                   largest_head(true), "; use another backend");
  }

  [[nodiscard]] LayerPointer pack(const LinearWeights& weights) const override {
    const PackedWeights packed(weights);
    auto layer = std::make_unique<CudaLayer>(weights.weight);
    LinearArguments& arguments = layer->arguments;
    arguments.weights = uploaded<Half>(packed.weights);
    arguments.bias = constant(packed.bias);
    arguments.weight_sums = constant(packed.sums);
    arguments.norm_weight = constant(weights.norm_weight);
    arguments.norm_bias = constant(weights.norm_bias);
    arguments.inputs = layer->inputs();
    arguments.outputs = layer->outputs();
    arguments.exact = packed.layout.planes - 1;
    return layer;
  }

  [[nodiscard]] const float* constant(std::span<const float> values) const override {
    return uploaded(values);
  }

  // The kernels read four floats at once where every row allows it.
  [[nodiscard]] int row_stride(int width) const override { return (width + 3) / 4 * 4; }

  [[nodiscard]] std::unique_ptr<Operations> make_operations(Device& device,
                                                            Operations::Extents /*most*/) const override {
    return std::make_unique<CudaOperations>(device);
  }

 private:
  // Null for no values.
  template <class Value>
  const Value* uploaded(std::span<const Value> values) const {
    if (values.empty()) return nullptr;
    const std::scoped_lock lock(mutex_);
    std::byte* block = memory_->allocate(values.size_bytes());
    memory_->write(block, values.data(), values.size_bytes());
    return reinterpret_cast<const Value*>(block);
  }

  std::optional<Gpu> gpu_;
  mutable std::mutex mutex_;
  std::unique_ptr<Device> memory_;  // holds the weights, which every generator's device reads
};

}  // namespace

std::shared_ptr<const NativeBackend> make_backend(const std::optional<Gpu>& gpu, int threads) {
  return std::make_shared<const CudaBackend>(gpu, threads);
}

}  // namespace ardy::cuda
