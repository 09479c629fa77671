#include "cpu/kernels/simd_tiles.h"

#ifdef ARDY_SIMD

namespace ardy::cpu::simd {
namespace {

ARDY_SIMD_INLINE void activate(Activation activation, Floats* tile, int vectors) {
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kGelu:
      // A tile has an even number of vectors.
      for (; vectors >= 4; vectors -= 4, tile += 4) gelu<4>(tile);
      if (vectors > 0) gelu<2>(tile);
      break;
    case Activation::kRelu:
      for (int index = 0; index < vectors; ++index) tile[index] = relu(tile[index]);
      break;
    case Activation::kSilu:
      for (int index = 0; index < vectors; ++index) tile[index] = silu(tile[index]);
      break;
  }
}

}  // namespace

ARDY_SIMD void finish_tile(const LinearBlock& block, Floats* tile, int rows, int vectors, int first_row,
                           int panel) {
  activate(block.epilogue.activation, tile, rows * vectors);

  const ConstRows residual = block.epilogue.residual;
  const Rows y = block.y;
  const int end = std::min(block.layer.outputs(), panel * kPanelWidth + vectors * kLanes);
  for (int row = first_row; row < first_row + rows; ++row, tile += vectors) {
    const Floats* value = tile;
    for (int column = panel * kPanelWidth; column < end; column += kLanes, ++value) {
      const int count = end - column;
      store_up_to(y[row] + column, count,
                  residual.data ? *value + load_up_to(residual[row] + column, count) : *value);
    }
  }
}

}  // namespace ardy::cpu::simd

#endif
