// What the `cpu` and `cuda` backends both provide, so that each network is written once.
//
// Shapes are fixed, padding included. An operation may also say which of its work is needless. `cpu` leaves
// that out, and `cuda`, whose launches are captured, does it all. The rows that anyone reads are the same
// either way.
#pragma once

#include <array>
#include <limits>
#include <memory>

#include "backends/activation.h"
#include "backends/tensor.h"
#include "backends/weights.h"
#include "diffusion/backend.h"

namespace ardy {

// LinearWeights, packed by one backend and for its operations alone. Immutable.
class Layer {
 public:
  explicit Layer(const WeightView& weight) : inputs_(weight.inputs), outputs_(weight.outputs) {}
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  [[nodiscard]] int inputs() const { return inputs_; }
  [[nodiscard]] int outputs() const { return outputs_; }

 private:
  int inputs_;
  int outputs_;
};

using LayerPointer = std::unique_ptr<const Layer>;

// NOLINTBEGIN(readability-redundant-member-init): without `= {}`, GCC warns of each field that a caller
// leaves out.

// y = activation(W (gate * norm(x)) + bias) + add + add_too. All tensors have the same groups and rows, and
// only x and the addends may be picked. None may overlap y or `normed`, but without an activation `add` may
// be y itself.
struct Linear {
  const Layer& layer;
  Tensor x;
  Tensor y;
  Activation activation = Activation::kNone;
  Tensor add = {};
  Tensor add_too = {};
  Tensor normed = {};  // receives norm(x), for a post-norm residual
  Tensor gate = {};    // one factor for each row; not together with a norm

  // Not 0 for each row that nobody reads, or whose result is in place already.
  Tensor skip = {};
  // Only this many of each group's last rows need the layer's `queries`.
  int askers = std::numeric_limits<int>::max();
  // Rows are often zeros, or repeat the same row of a nearby group, as a character's guidance branches do.
  bool redundant = false;
};

struct Keys {
  Tensor rows = {};       // [groups, count, key | value]; with a ring, only its shape
  Tensor mask = {};       // [groups, count, 1]: 0 or kHidden
  RingKeys in_ring = {};  // only for the first run
};

// Each group's queries attend to its keys, which are up to three runs of rows. Each must see at least one.
struct Attention {
  Tensor queries;
  Tensor out;
  int heads;
  std::array<Keys, 3> keys;
  const float* bias =
      nullptr;          // [queries in a group, all keys, heads]; kHidden for all of a key's heads, or none
  bool causal = false;  // a query sees no key past its own place, and the last query's is the last key's

  Tensor skip = {};  // as in Linear
};

// NOLINTEND(readability-redundant-member-init)

// For one thread at a time. Each call only enqueues work on the device.
class Operations {
 public:
  // The most that any one operation will take.
  struct Extents {
    int rows;   // in all groups together: of inputs, of queries, and of keys that have no bias
    int width;  // of inputs that are normed or gated, and of queries
    int keys;   // in one group
  };

  Operations() = default;
  Operations(const Operations&) = delete;
  Operations& operator=(const Operations&) = delete;
  virtual ~Operations() = default;

  virtual void linear(const Linear& op) = 0;
  virtual void attention(const Attention& op) = 0;
};

class NativeBackend : public Backend {
 public:
  using Backend::Backend;

  // These two throw, with the name, if the kernels cannot take such a shape.
  virtual void check_heads(const std::string& /*name*/, int /*head_size*/) const {}
  [[nodiscard]] virtual LayerPointer pack(const LinearWeights& weights) const = 0;
  // A copy in device memory, which lasts as long as the backend.
  [[nodiscard]] virtual const float* constant(std::span<const float> values) const = 0;

  // The best distance between rows of `width` floats.
  [[nodiscard]] virtual int row_stride(int width) const = 0;
  // `device` is one that this backend made, and outlives the result.
  [[nodiscard]] virtual std::unique_ptr<Operations> make_operations(Device& device,
                                                                    Operations::Extents most) const = 0;
};

}  // namespace ardy
