#include "models/causal/native_networks.h"

#include <algorithm>

#include "models/causal/layers.h"
#include "models/kernels.h"

namespace ardy {
namespace {

constexpr float kTextScale = 10;  // sentence embeddings have unit length

// Windows that one thread takes through a whole network: enough to fill the kernels, few enough to stay in
// cache.
constexpr int kWindowsPerShare = 12;
constexpr int kFewestWindowsPerShare = 3;

struct Weights {
  Weights(const NativeBackend& backend, TensorFile& file, const CausalSizes& s, Precision precision)
      : body(backend, file, "denoiser.body", s, &KvCaches::body, s.body, kFutureTokens, precision),
        root(backend, file, "denoiser.root", s, &KvCaches::root, s.root, 0, Precision::kFp32),
        encoder(backend, file, "vae.encoder",
                {.inputs = s.encoder_size(),
                 .width = s.encoder_width,
                 .blocks = s.vae_blocks,
                 .outputs = 2 * s.latent}),
        decoder(backend, file, "vae.decoder",
                {.inputs = 2 * s.token_size(),
                 .width = s.decoder_width,
                 .blocks = s.vae_blocks,
                 .outputs = s.body_size()}),
        text_scale(backend.constant({&kTextScale, 1})),
        timesteps(backend.constant(file.read_floats("denoiser.level_input", {s.timesteps, s.body.width}))) {
    const auto load = [&](const std::string& name, int inputs, int outputs, bool has_bias = true) {
      return load_linear(backend, file, "denoiser." + name, inputs, outputs, has_bias);
    };
    const auto output_of = [&](const std::string& stack, int width, int outputs) {
      return backend.pack(
          StoredLinear(file, stack + "_output.", width, outputs).after_norm(file, stack + ".norm").whole());
    };
    text_hidden = load("text_hidden", s.text, s.body.width);
    text_input = load("text_input", s.body.width, s.body.width);
    slot_code = load("slot_code", s.slot_size(), s.constraint_code, false);
    slot_input = load("slot_input", s.frames_per_token * s.constraint_code, s.body.width, false);
    future_input = load("future_input", s.constraint_code, 2 * s.body.width);
    previous_input = load("previous_input", s.token_size(), s.window_tokens * s.body.width);
    noisy_input = load("noisy_input", s.token_size(), s.body.width);
    body_history = load("body_history", s.token_size(), s.body.width);
    body_output = output_of("denoiser.body", s.body.width, s.token_size());
    draft_input = load("draft_input", s.token_size(), s.root.width);
    miss_input = load("miss_input", s.miss_size(), s.window_tokens * s.root.width);
    root_history = load("root_history", s.token_size(), s.root.width);
    root_output = output_of("denoiser.root", s.root.width, s.root_size());
  }

  CausalStack body, root;
  ResidualMlp encoder, decoder;
  const float* text_scale;
  const float* timesteps;  // [timesteps, width]
  LayerPointer text_hidden, text_input, slot_code, slot_input, future_input, previous_input;
  LayerPointer noisy_input, body_history, body_output;
  LayerPointer draft_input, miss_input, root_history, root_output;
};

// The windows that one thread works on.
struct Share {
  int first;
  int count;
  const Workspace& space;

  // Their part of an array that holds every window.
  [[nodiscard]] Tensor of(const float* array, int rows, int width) const {
    return Tensor(array, first + count, rows, width).groups_from(first);
  }
  [[nodiscard]] Tensor scratch(const float* array, int rows, int width) const {
    return {array, count, rows, width};
  }
};

class Networks final : public CausalNetworks {
 public:
  Networks(const CausalSizes& sizes, const Weights& weights, const NativeBackend& backend, Device& device,
           const CausalBuffers& buffers, Shape largest)
      : sizes_(sizes),
        weights_(weights),
        backend_(backend),
        device_(device),
        buffers_(buffers),
        caches_(device, sizes, buffers, largest.branches, false),
        condition_(device.floats(largest.branches, sizes.window_tokens, sizes.body.width)),
        future_(device.floats(largest.branches, kFutureTokens, 2 * sizes.body.width)) {
    const int threads = shares(largest.branches) > 1 ? backend.pool().threads() : 1;
    const int windows = backend.captures() ? largest.branches : std::min(largest.branches, kWindowsPerShare);
    for (int worker = 0; worker < threads; ++worker) spaces_.emplace_back(backend, device, sizes, windows);
  }

  void condition(Shape shape) override {
    caches_.recall(buffers_.branches, shape.branches);
    in_shares(shape.branches, [&](const Share& share) {
      Operations& ops = *share.space.ops;
      const int tokens = sizes_.window_tokens;
      const Tensor window = condition_of(share);
      const Tensor prompt = share.scratch(share.space.hidden, 1, window.width());
      ops.linear({.layer = *weights_.text_hidden,
                  .x = share.of(buffers_.text, 1, sizes_.text),
                  .y = prompt,
                  .activation = Activation::kGelu,
                  .gate = Tensor(weights_.text_scale, 1, 1, 1).broadcast(0, share.count)});
      ops.linear({.layer = *weights_.previous_input,
                  .x = previous_of(share),
                  .y = window.regrouped(1, tokens * window.width())});
      ops.linear({.layer = *weights_.text_input, .x = prompt.repeated(tokens), .y = window, .add = window});

      // An inactive slot is all zeros, and so is its code.
      const Tensor slots = share.of(buffers_.slots, sizes_.slots(), sizes_.slot_size());
      const Tensor codes = share.scratch(share.space.x, sizes_.slots(), sizes_.constraint_code);
      const Keys future = future_of(share);
      ops.linear({.layer = *weights_.slot_code,
                  .x = slots,
                  .y = codes,
                  .activation = Activation::kGelu,
                  .gate = slots.columns(kSlotActiveFeature, 1)});
      ops.linear({.layer = *weights_.slot_input,
                  .x = codes.regrouped(tokens, sizes_.frames_per_token * codes.width()),
                  .y = window,
                  .add = window,
                  .redundant = true});
      ops.linear({.layer = *weights_.future_input,
                  .x = codes.last_rows(kFutureTokens),
                  .y = future.rows,
                  .skip = future.mask});
    });
  }

  void denoise(Shape shape, int timestep) override {
    in_shares(shape.branches, [&](const Share& share) {
      Operations& ops = *share.space.ops;
      const int tokens = sizes_.window_tokens;
      const Tensor predictions = tokens_of(share, buffers_.predictions);
      const Tensor body = share.scratch(share.space.x, tokens, sizes_.body.width);
      const Tensor timesteps(weights_.timesteps, sizes_.timesteps, 1, body.width());
      ops.linear({.layer = *weights_.noisy_input,
                  .x = tokens_of(share, buffers_.noisy),
                  .y = body,
                  .add = condition_of(share),
                  .add_too = timesteps.broadcast(timestep, share.count).repeated(tokens)});
      weights_.body.generate(share.space, body, caches_, share.first, future_of(share));
      ops.linear({.layer = *weights_.body_output, .x = body, .y = predictions});

      const Tensor miss = share.scratch(share.space.hidden, 1, sizes_.miss_size());
      device_.launch(PathMiss{.sizes = sizes_,
                              .records = buffers_.records,
                              .branches = buffers_.branches + share.first,
                              .rows = share.count,
                              .previous = previous_of(share).data(),
                              .draft = predictions.data(),
                              .path = share.of(buffers_.path, sizes_.window_frames(), kPathFeatures).data(),
                              .out = miss.data()});
      const Tensor root = share.scratch(share.space.x, tokens, sizes_.root.width);
      const Tensor draft = predictions.columns(0, sizes_.root_size());
      ops.linear({.layer = *weights_.miss_input, .x = miss, .y = root.regrouped(1, tokens * root.width())});
      ops.linear({.layer = *weights_.draft_input, .x = predictions, .y = root, .add = root});
      weights_.root.generate(share.space, root, caches_, share.first);
      ops.linear({.layer = *weights_.root_output, .x = root, .y = draft, .add = draft});
    });
  }

  void remember(Shape shape) override {
    caches_.recall(nullptr, shape.characters);
    in_shares(shape.characters, [&](const Share& share) {
      const auto run = [&](const Layer& input, const CausalStack& stack) {
        const Tensor x = share.scratch(share.space.x, sizes_.window_tokens, input.outputs());
        share.space.ops->linear({.layer = input, .x = tokens_of(share, buffers_.tokens), .y = x});
        stack.remember(share.space, x, caches_, share.first);
      };
      run(*weights_.body_history, weights_.body);
      run(*weights_.root_history, weights_.root);
    });
  }

  void decode(Shape shape) override {
    in_shares(shape.characters, [&](const Share& share) {
      const int count = sizes_.window_tokens;
      const int size = sizes_.token_size();
      const Tensor tokens = tokens_of(share, buffers_.tokens);
      const Tensor pairs = share.scratch(share.space.attended, count, 2 * size);
      const Tensor before = pairs.columns(0, size);
      device_.launch(Copies{{share.of(buffers_.previous, 1, size).copy_to(before.rows(0, 1)),
                             tokens.rows(0, count - 1).copy_to(before.last_rows(count - 1)),
                             tokens.copy_to(pairs.columns_from(size))}});
      weights_.decoder(share.space, pairs, share.of(buffers_.body, count, sizes_.body_size()));
    });
  }

  void encode(Shape shape) override {
    in_shares(shape.characters, [&](const Share& share) {
      const int root = sizes_.root_size();
      const Tensor frames = share.of(buffers_.frames, sizes_.window_tokens, sizes_.encoder_size());
      const Tensor tokens = tokens_of(share, buffers_.tokens);
      const Tensor moments = share.scratch(share.space.attended, sizes_.window_tokens, 2 * sizes_.latent);
      weights_.encoder(share.space, frames, moments);
      device_.launch(
          Copies{{frames.copy_to(tokens.columns(0, root)), moments.copy_to(tokens.columns_from(root))}});
    });
  }

 private:
  [[nodiscard]] int shares(int windows) const {
    if (backend_.captures() || windows < 2 * kFewestWindowsPerShare) return 1;
    const int threads = std::min(backend_.pool().threads(), windows / kFewestWindowsPerShare);
    return (windows + kWindowsPerShare * threads - 1) / (kWindowsPerShare * threads) * threads;
  }

  // On a CPU, a few windows share each matrix product among the threads. Many are dealt out whole, which
  // needs no barriers.
  template <class Work>
  void in_shares(int windows, const Work& work) {
    const int count = shares(windows);
    if (count == 1) {
      work(Share{0, windows, spaces_[0]});
      return;
    }
    backend_.pool().parallel_for(count, [&](int share, int worker) {
      const int first = share * windows / count;
      work(Share{first, (share + 1) * windows / count - first, spaces_[worker]});
    });
  }

  [[nodiscard]] Tensor tokens_of(const Share& share, const float* array) const {
    return share.of(array, sizes_.window_tokens, sizes_.token_size());
  }
  [[nodiscard]] Tensor previous_of(const Share& share) const {
    return share.of(buffers_.branch_previous, 1, sizes_.token_size());
  }
  [[nodiscard]] Tensor condition_of(const Share& share) const {
    return share.of(condition_, sizes_.window_tokens, sizes_.body.width);
  }
  [[nodiscard]] Keys future_of(const Share& share) const {
    return {share.of(future_, kFutureTokens, 2 * sizes_.body.width),
            share.of(buffers_.future_mask, kFutureTokens, 1)};
  }

  CausalSizes sizes_;
  const Weights& weights_;
  const NativeBackend& backend_;
  Device& device_;
  CausalBuffers buffers_;
  KvCaches caches_;
  float* condition_;
  float* future_;
  std::vector<Workspace> spaces_;  // by worker
};

}  // namespace

CausalBackend causal_on_operations(const CausalSizes& sizes, TensorFile& file,
                                   const std::shared_ptr<const NativeBackend>& backend, Precision precision) {
  const auto weights = std::make_shared<const Weights>(*backend, file, sizes, precision);
  return {backend, [=](Device& device, const CausalBuffers& buffers, Shape largest) {
            return std::make_unique<Networks>(sizes, *weights, *backend, device, buffers, largest);
          }};
}

}  // namespace ardy
