#pragma once

#include <cstdint>
#include <vector>

#include "backends/activation.h"
#include "backends/cpu/kernels/int8.h"
#include "backends/cpu/kernels/packed_linear.h"
#include "backends/cpu/kernels/rows.h"
#include "base/thread_pool.h"

namespace ardy::cpu {

struct Epilogue {
  Activation activation = Activation::kNone;
  // [rows, outputs], or null for none. May have stride 0, and without an activation may be y itself.
  ConstRows residual = {};
};

// Holds an int8 layer's quantised inputs. It is not a thread_local, whose destructor would run
// on freed memory in MinGW, and would keep a game from unloading the library.
struct Int8Scratch {
  std::vector<std::uint8_t> codes;
  std::vector<RowScale> scales;
};

// y = activation(W x + b) + residual, for x [rows, inputs] and y [rows, outputs], which must not overlap.
// Within one instruction set, a row's result is the same bit for bit whatever the other rows, its place among
// them and the number of threads. Allocates only when `scratch` must grow.
void linear(ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y, int rows, Epilogue epilogue,
            Int8Scratch& scratch);

}  // namespace ardy::cpu
