#pragma once

#include "backends/activation.h"
#include "backends/cpu/kernels/packed_linear.h"
#include "backends/cpu/kernels/rows.h"
#include "base/thread_pool.h"

namespace ardy::cpu {

struct Epilogue {
  Activation activation = Activation::kNone;
  // [rows, outputs], or null for none. May have stride 0, and without an activation may be y itself.
  ConstRows residual = {};
};

// y = activation(W x + b) + residual, for x [rows, inputs] and y [rows, outputs], which must not overlap.
// Within one instruction set, a row's result is the same bit for bit whatever the other rows, its place among
// them and the number of threads. Allocates only when a thread meets a larger x for an int8 layer than
// before.
void linear(ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y, int rows,
            Epilogue epilogue = {});

}  // namespace ardy::cpu
