#include "backends/cpu/kernels/linear.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/cpu/kernels/dispatch.h"
#include "backends/cpu/row_ranges.h"

namespace ardy::cpu {
namespace {

constexpr int kPanelWidth = PackedLinear::kPanelWidth;

// In multiply-adds. Smaller shares cost more in traffic between cores than they save.
constexpr std::int64_t kMinThreadedWork = 200'000;
constexpr std::int64_t kTaskWork = 300'000;
// Every panel reads a block's inputs again, so they should stay in the second-level cache...
constexpr int kBlockInputBytes = 64 * 1024;
// ...but every block reads the weights again, which takes this many rows to pay for.
constexpr int kWeightReuseRows = 48;

template <class Integer>
constexpr Integer divide_up(Integer total, Integer part) {
  return (total + part - 1) / part;
}

// Tasks of at most kTaskWork, the same number for each thread, but not more threads than the work pays for.
int count_tasks(std::int64_t work, int most, int threads) {
  const std::int64_t sharers = std::clamp<std::int64_t>(work / kMinThreadedWork, 2, threads);
  return static_cast<int>(std::min<std::int64_t>(most, divide_up(work, kTaskWork * sharers) * sharers));
}

QuantizedRows quantize(const Kernels& kernels, ThreadPool& pool, ConstRows x, int rows, int inputs,
                       Int8Scratch& scratch) {
  auto& [codes, scales] = scratch;
  const int stride = code_stride(inputs);
  codes.resize(std::max(codes.size(), static_cast<std::size_t>(rows) * stride));
  scales.resize(std::max<std::size_t>(scales.size(), rows));
  const QuantizedRows out{codes.data(), stride, scales.data()};
  for_row_ranges(pool, rows, inputs, [&](int first, int count) {
    kernels.quantize(x.from(first), count, inputs, out.from(first));
  });
  return out;
}

}  // namespace

void linear(const Kernels& kernels, ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y,
            int rows, Epilogue epilogue, Int8Scratch& scratch) {
  if (rows <= 0 || layer.outputs() == 0) return;
  const int panels = layer.panels();
  const int inputs = std::max(layer.inputs(), 1);
  const bool int8 = layer.precision() == Precision::kInt8;
  const QuantizedRows quantized =
      int8 ? quantize(kernels, pool, x, rows, layer.inputs(), scratch) : QuantizedRows{};
  const auto run_block = int8 ? kernels.int8_block : kernels.linear_block;
  const int max_block_rows = std::max(kWeightReuseRows, kBlockInputBytes / (int8 ? inputs : 4 * inputs));
  const int block_rows = divide_up(rows, divide_up(rows, max_block_rows));
  const int blocks = divide_up(rows, block_rows);

  // Loading the weights takes as long as multiplying two rows by them, and int8 half as long as float.
  const std::int64_t block_work =
      std::int64_t{std::max(block_rows, 2)} * inputs * panels * kPanelWidth / (int8 ? 2 : 1);
  const bool threaded = pool.threads() > 1 && block_work * blocks >= kMinThreadedWork;
  const int unit = kernels.tile_panels(block_rows);
  const int units = divide_up(panels, unit);
  const int tasks_per_block = threaded ? count_tasks(block_work, units, pool.threads()) : 1;
  const auto first_panel = [=](std::int64_t part) {
    return std::min(panels, unit * static_cast<int>(part * units / tasks_per_block));
  };

  // Consecutive tasks take consecutive panels, so the weights that one prefetches are the next one's.
  const auto run_task = [=, &layer](int task, int /*worker*/) {
    const int row = task / tasks_per_block * block_rows;
    const int part = task % tasks_per_block;
    Epilogue block_epilogue = epilogue;
    if (epilogue.residual) block_epilogue.residual = epilogue.residual.from(row);
    run_block({layer, x.from(row), int8 ? quantized.from(row) : quantized, y.from(row), block_epilogue,
               std::min(block_rows, rows - row), first_panel(part), first_panel(part + 1)});
  };
  if (threaded) {
    pool.parallel_for(blocks * tasks_per_block, run_task);
  } else {
    for (int block = 0; block < blocks; ++block) run_task(block, 0);
  }
}

}  // namespace ardy::cpu
