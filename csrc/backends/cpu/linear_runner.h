#pragma once

#include <utility>
#include <vector>

#include "backends/cpu/buffer.h"
#include "backends/cpu/kernels/linear.h"
#include "backends/operations.h"

namespace ardy::cpu {

struct CpuLayer final : Layer {
  explicit CpuLayer(const LinearWeights& weights);

  PackedLinear queries;  // the first outputs, if only some rows need them
  PackedLinear rest;
  bool has_bias;
  std::vector<float> norm_weight;
  std::vector<float> norm_bias;
};

// Runs a Linear on only the rows that need a product of their own. Only int8's scratch ever grows.
class LinearRunner {
 public:
  LinearRunner(ThreadPool& pool, Operations::Extents most);

  void run(const Linear& op);

 private:
  // A row whose result is another's.
  struct Twin {
    const float* from;
    float* to;
  };

  // Lists the rows that need a product, with each group's askers at the front. Returns how many there are of
  // both.
  std::pair<int, int> list_rows(const Linear& op);
  // True if the row needs no product, because its input is zeros or a twin's.
  bool spare(const Linear& op, int group, int row);
  // Leaves in `x_` the listed rows' gated or normed inputs.
  void prepare_inputs(const Linear& op, int rows);
  void multiply(const Linear& op, const PackedLinear& layer, int rows);

  ThreadPool& pool_;
  Buffer scratch_;
  Int8Scratch int8_scratch_;
  std::vector<const float*> x_;
  std::vector<float*> normed_;
  std::vector<float> gates_;
  std::vector<float*> y_;
  std::vector<const float*> add_;
  std::vector<Twin> twins_;
};

}  // namespace ardy::cpu
