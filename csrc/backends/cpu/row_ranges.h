#pragma once

#include <algorithm>
#include <cstdint>

#include "base/thread_pool.h"

namespace ardy::cpu {

// Calls work(first, count) on ranges that together cover `rows` rows of `width` values. For work of a few
// operations a value, which is shared among the threads only if there is enough of it.
template <class Work>
void for_row_ranges(ThreadPool& pool, int rows, int width, const Work& work) {
  constexpr std::int64_t kValuesPerTask = 8192;
  const auto tasks = static_cast<int>(
      std::min<std::int64_t>({std::int64_t{rows} * width / kValuesPerTask, rows, pool.threads()}));
  if (tasks <= 1) return work(0, rows);
  pool.parallel_for(tasks, [&](int task, int /*worker*/) {
    const int first = task * rows / tasks;
    work(first, (task + 1) * rows / tasks - first);
  });
}

}  // namespace ardy::cpu
