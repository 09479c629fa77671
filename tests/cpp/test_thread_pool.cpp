#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "base/thread_pool.h"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

using ardy::ThreadPool;

namespace {

// The counters are plain ints, so ThreadSanitizer also checks that the pool orders accesses to them.
bool runs_each_task_once(ThreadPool& pool, int tasks) {
  std::vector<int> by_task(tasks);
  std::vector<int> by_worker(pool.threads());
  pool.parallel_for(tasks, [&](int task, int worker) {
    ++by_task.at(task);
    ++by_worker.at(worker);
  });
  return std::ranges::count(by_task, 1) == tasks;
}

// Not std::latch, which can hang in MinGW.
void arrive_and_wait(std::atomic<int>& absent) {
  for (--absent; absent > 0;) std::this_thread::yield();
}

void let_workers_fall_asleep() { std::this_thread::sleep_for(std::chrono::milliseconds(10)); }

}  // namespace

TEST_CASE("thread pool: every task runs once") {
  for (const int threads : {0, 1, 2, 5}) {
    ThreadPool pool(threads);
    CHECK(pool.threads() == std::max(threads, 1));
    for (int round = 0; round < 2000; ++round) REQUIRE(runs_each_task_once(pool, round % 23));
  }
}

TEST_CASE("thread pool: sleeping workers wake, and the caller is worker 0") {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    let_workers_fall_asleep();
    std::atomic<int> absent{3};
    std::vector<std::thread::id> ids(3);
    pool.parallel_for(3, [&](int, int worker) {
      ids.at(worker) = std::this_thread::get_id();
      arrive_and_wait(absent);
    });
    CHECK(ids[0] == std::this_thread::get_id());
    CHECK(ids[1] != ids[2]);
  }
}

TEST_CASE("thread pool: a stalled thread holds up only the task it is running") {
  constexpr int kTasks = 40;
  ThreadPool pool(2);
  for (const int stalled_task : {0, kTasks / 2}) {
    std::atomic<int> done{0};
    pool.parallel_for(kTasks, [&](int task, int) {
      while (task == stalled_task && done < kTasks - 1) std::this_thread::yield();
      ++done;
    });
    CHECK(done == kTasks);
  }
}

TEST_CASE("thread pool: the caller waits for a slow worker") {
  ThreadPool pool(2);
  std::atomic<int> absent{2};
  bool finished = false;
  pool.parallel_for(2, [&](int, int worker) {
    arrive_and_wait(absent);
    if (worker == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    finished = true;
  });
  CHECK(finished);
}

TEST_CASE("thread pool: calls may be nested and concurrent") {
  ThreadPool pool(3);
  std::atomic<int> correct{0};
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&] {
      for (int round = 0; round < 500; ++round) {
        pool.parallel_for(5, [&](int, int) { correct += runs_each_task_once(pool, 7); });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(correct == 4 * 500 * 5);
}

TEST_CASE("thread pool: a worker's exception reaches the caller") {
  ThreadPool pool(2);
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> absent{2};
    const auto throw_on_worker = [&](int, int worker) {
      arrive_and_wait(absent);
      if (worker == 1) throw std::runtime_error("from a worker");
    };
    CHECK_THROWS_WITH(pool.parallel_for(2, throw_on_worker), "from a worker");
    CHECK(runs_each_task_once(pool, 9));
  }
}

#ifndef _WIN32
TEST_CASE("thread pool: a forked child can use and destroy it") {
  auto pool = std::make_unique<ThreadPool>(3);
  REQUIRE(runs_each_task_once(*pool, 9));
  SUBCASE("workers awake") {}
  SUBCASE("workers asleep") { let_workers_fall_asleep(); }

  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(60);  // Turns a hang into a failure.
    const bool correct = runs_each_task_once(*pool, 9);
    pool.reset();
    _exit(correct ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(runs_each_task_once(*pool, 9));
}
#endif
