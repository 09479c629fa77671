// Cuts a block of a matrix product into tiles, whose sums stay in registers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "backends/cpu/kernels/simd_epilogue.h"

namespace ardy::cpu::ARDY_SIMD_SET {

inline constexpr int kPanelVectors = kPanelWidth / kLanes;

// Walks through the next weights while the tiles work on the present ones. It moves just fast enough to
// finish with the last tile, so that memory is busy all the time and not only during the first.
struct Prefetcher {
  std::uintptr_t address;  // Not a pointer, because it may run past the end of the weights.
  std::uintptr_t step;

  // Called once for each cache line of weights that a tile reads.
  ARDY_SIMD_INLINE void advance() {
    prefetch<2>(address);
    address += step;
  }
};

// Fewer rows take weights as fast as the third-level cache gives them, and prefetching only gets in the way.
inline constexpr int kFewestRowsToPrefetch = 4;

// Computes and stores the tile of one shape that starts at a row and a panel of the block.
using TileKernel = void (*)(const LinearBlock& block, int row, int panel, Prefetcher ahead);

// A tile is 1, 2 or 4 vectors wide. Its sums leave a quarter of the registers to the weights and the inputs.
inline constexpr int kMostSums = kRegisters * 3 / 4;
inline constexpr int kWidestTile = 4 / kPanelVectors;  // in panels

// With 16 registers only a few rows fit into the widest tile. They take it because a narrow one has too few
// independent sums to hide an FMA's latency.
constexpr int tile_panels(int rows) { return kRegisters > 16 || rows <= kMostSums / 4 ? kWidestTile : 1; }

// By rows - 1.
template <class Product, int kPanels>
inline constexpr auto kTiles = []<int... kRows>(std::integer_sequence<int, kRows...>) {
  return std::array<TileKernel, sizeof...(kRows)>{Product::template tile<kRows + 1, kPanels>...};
}(std::make_integer_sequence<int, Product::most_rows(kPanels* kPanelVectors)>());

// Takes the panels from `panel` on, kPanels at a time. Returns the first that is left.
template <class Product, int kPanels>
ARDY_SIMD_INLINE int run_tiles(const LinearBlock& block, int panel) {
  const PackedLinear& layer = block.layer;
  // Tiles of nearly equal height, because a last tile of one or two rows would cost as much as four.
  constexpr int kMostRows = kTiles<Product, kPanels>.size();
  const int tiles = (block.rows + kMostRows - 1) / kMostRows;
  const int short_rows = block.rows / tiles;
  const int tall_tiles = block.rows % tiles;
  const std::uintptr_t prefetch_step = (kCacheLine + tiles - 1) / tiles;
  for (; panel + kPanels <= block.end_panel; panel += kPanels) {
    const bool prefetch = block.rows >= kFewestRowsToPrefetch && panel + kPanels < layer.panels();
    Prefetcher ahead{reinterpret_cast<std::uintptr_t>(layer.panel(prefetch ? panel + kPanels : panel)),
                     prefetch ? prefetch_step : 0};
    for (int index = 0, row = 0; index < tiles; ++index) {
      const int rows = short_rows + (index < tall_tiles);
      kTiles<Product, kPanels>[rows - 1](block, row, panel, ahead);
      ahead.address += kPanels * layer.panel_bytes() / kCacheLine * ahead.step;
      row += rows;
    }
  }
  return panel;
}

// A Product has tile<kRows, kPanels>, which is a TileKernel, and most_rows(vectors), which may be 0.
template <class Product>
ARDY_SIMD_INLINE void multiply_block(const LinearBlock& block) {
  int panel = block.first_panel;
  if constexpr (!kTiles<Product, kWidestTile>.empty()) {
    if (tile_panels(block.rows) > 1) panel = run_tiles<Product, kWidestTile>(block, panel);
  }
  if constexpr (kWidestTile > 2) panel = run_tiles<Product, 2>(block, panel);
  run_tiles<Product, 1>(block, panel);
  if (block.epilogue.activation != Activation::kNone) activate(block);
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
