#include "models/kernels.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "diffusion/device.h"

namespace ardy {
namespace {

constexpr int kItemsPerTask = 1024;

// By value, so that the compiler knows that the kernel's stores leave its own fields alone.
template <class Work>
void run_items(const Work work, int first, int end) {  // NOLINT(performance-unnecessary-value-param)
  for (int item = first; item < end; ++item) work(item);
}

template <class Work>
void run_quickly(const Work& work, ThreadPool& pool) {
  const int size = work.size();
  pool.parallel_for((size + kItemsPerTask - 1) / kItemsPerTask, [&](int task, int /*worker*/) {
    run_items(work, task * kItemsPerTask, std::min(size, (task + 1) * kItemsPerTask));
  });
}

// Finding a row costs more than copying it, so these find each only once.
void run_quickly(const Copies& copies, ThreadPool& /*pool*/) {
  for (const RowCopy& part : copies.parts) {
    for (int row = 0; row < part.rows; ++row) std::copy_n(part.from[row], part.width, part.to[row]);
  }
}

void run_quickly(const AppendRing& append, ThreadPool& /*pool*/) {
  for (int row = 0; row < append.rows(); ++row) std::copy_n(append.from(row), append.run(), append.to(row));
}

void run_quickly(const GatherField& field, ThreadPool& /*pool*/) {
  float* out = field.out;
  for (int row = 0; row < field.rows; ++row) {
    out = field.is_used(row) ? std::copy_n(field.from(row), field.floats, out)
                             : std::fill_n(out, field.floats, 0.0F);
  }
}

void run_quickly(const GatherRing& gather, ThreadPool& /*pool*/) {
  const int run = gather.ring.entry_size / gather.parts;
  for (int item = 0; item < gather.size(); item += run) {
    const float* from = gather.from(item);
    from != nullptr ? std::copy_n(from, run, gather.out + item) : std::fill_n(gather.out + item, run, 0.0F);
  }
}

}  // namespace

void run_on_cpu(const Kernel& kernel, ThreadPool& pool) {
  std::visit([&](const auto& work) { run_quickly(work, pool); }, kernel.work);
}

std::function<void()> item_by_item(const Kernel& kernel) {
  return [kernel] { std::visit([](const auto& work) { run_items(work, 0, work.size()); }, kernel.work); };
}

}  // namespace ardy
