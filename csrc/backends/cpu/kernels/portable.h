#pragma once

#include "backends/cpu/kernels/dispatch.h"

// Plain C++ for any processor, in loops that compilers vectorise without reordering a sum.
namespace ardy::cpu::portable {

void linear_block(const LinearBlock& block);
void quantize(ConstRows x, int rows, int inputs, QuantizedRows out);
void int8_block(const LinearBlock& block);
void layer_norm(ConstRows x, Rows y, int rows, std::span<const float> weight, std::span<const float> bias);
void attend(const float* query, std::span<const float* const> keys, int value_offset, int heads,
            int head_size, ConstRows bias, float* out, float* scratch);
void attend_head(const QueryGroup& group, const float* const* keys, int value_offset, int column,
                 int head_size, Rows out, float* scratch);

}  // namespace ardy::cpu::portable
