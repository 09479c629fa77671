// How a model family reaches compiled graphs, whichever library runs them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "backends/graph/graph_device.h"
#include "diffusion/backend.h"

namespace ardy::graph {

// Dense row-major floats in device memory, at a multiple of kTensorAlignment.
struct Argument {
  std::string name;
  const float* data;
  std::vector<int> shape;

  // Not a defaulted <=>, which vectors lack up to libc++ 16.
  bool operator<(const Argument& other) const {
    return std::tie(name, data, shape) < std::tie(other.name, other.data, other.shape);
  }
};

// No output may overlap an input.
struct Call {
  std::string graph;
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;

  bool operator<(const Call& other) const {
    return std::tie(graph, inputs, outputs) < std::tie(other.graph, other.inputs, other.outputs);
  }
};

// One model's graphs, loaded by one library. Shared by threads.
class Runtime : public Backend {
 public:
  // Its devices are GraphDevices.
  [[nodiscard]] bool captures() const final { return true; }
  // Sets a call up, which may be slow, and returns the work for `GraphDevice::submit`.
  [[nodiscard]] virtual std::function<void()> bind(const Call& call, GraphDevice& device) const = 0;
};

// One generator's calls. Each distinct one is bound once, in the run that precedes its capture.
class Graphs {
 public:
  // `device` is one that `runtime` made. Both outlive this.
  Graphs(const Runtime& runtime, Device& device);

  void enqueue(const Call& call);

 private:
  const Runtime& runtime_;
  GraphDevice& device_;
  std::map<Call, std::function<void()>> bound_;
};

}  // namespace ardy::graph
