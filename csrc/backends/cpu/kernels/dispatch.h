#pragma once

#include <string_view>
#include <vector>

#include "backends/cpu/kernels/attention.h"
#include "backends/cpu/kernels/int8.h"
#include "backends/cpu/kernels/linear.h"
#include "backends/cpu/kernels/norm.h"

namespace ardy::cpu {

// "avx512" (with VNNI), "avx2" (with FMA and F16C), "neon" or "portable", chosen on first use: the one that
// the environment variable ARDY_CPU_KERNELS names, or else the best that this processor runs.
const char* instruction_set();

// One thread's share of a linear(): `rows` rows against the panels [first_panel, end_panel).
// The views start at the block's first row, and at column 0.
struct LinearBlock {
  const PackedLinear& layer;
  ConstRows x;
  QuantizedRows quantized;  // x, if the layer is int8
  Rows y;
  Epilogue epilogue;
  int rows;
  int first_panel;
  int end_panel;
};

// The kernels of one instruction set. Tests call each set directly.
struct Kernels {
  const char* name;
  int (*tile_panels)(int rows);  // how many panels a block of `rows` rows takes at a time
  void (*linear_block)(const LinearBlock& block);
  void (*quantize)(ConstRows x, int rows, int inputs, QuantizedRows out);
  void (*int8_block)(const LinearBlock& block);
  decltype(&cpu::layer_norm) layer_norm;
  decltype(&cpu::attend) attend;
  decltype(&cpu::attend_head) attend_head;
};

const Kernels& portable_kernels();
// The sets that this processor runs, best first.
std::vector<const Kernels*> supported_kernels();
// The best, if `name` is empty. Throws if the processor runs no set of that name.
const Kernels& choose_kernels(std::string_view name);
const Kernels& active_kernels();

// linear() on the given instruction set.
void linear(const Kernels& kernels, ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y,
            int rows, Epilogue epilogue, Int8Scratch& scratch);

}  // namespace ardy::cpu
