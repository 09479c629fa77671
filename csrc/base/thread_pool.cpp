#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "base/compiler.h"
#include "base/fork.h"

#ifdef ARDY_X86_64
#include <emmintrin.h>
#endif
#ifdef _WIN32
#include <windows.h>
#endif

namespace ardy {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to bridge the serial work between two layers of a network.
constexpr std::chrono::microseconds kSpinTime{100};
constexpr int kPollsPerRound = 64;
// Two cache lines, because processors fetch them in pairs.
constexpr int kIsolation = 128;

void relax() {
#if defined(ARDY_X86_64)
  _mm_pause();
#elif defined(ARDY_ARM64)
  asm volatile("yield");
#endif
}

#ifdef _WIN32
// In MinGW's libstdc++ 12, std::atomic::wait can miss its notification and sleep for ever.
void sleep_while(std::atomic<int>& value, int old) {
  while (value.load() == old) WaitOnAddress(&value, &old, sizeof old, INFINITE);
}
void wake_sleeper(std::atomic<int>& value) { WakeByAddressSingle(&value); }
#else
void sleep_while(std::atomic<int>& value, int old) { value.wait(old); }
void wake_sleeper(std::atomic<int>& value) { value.notify_one(); }
#endif

// Polls `ready` for kSpinTime at most, and returns its last answer.
template <class Ready, class Pause>
bool spin_until(Ready ready, Pause between_rounds) {
  if (ready()) return true;
  const auto deadline = Clock::now() + kSpinTime;
  do {
    for (int poll = 0; poll < kPollsPerRound; ++poll) {
      relax();
      if (ready()) return true;
    }
    between_rounds();
  } while (Clock::now() < deadline);
  return ready();
}

}  // namespace

class ThreadPool::Team {
 public:
  explicit Team(int size) : size_(size), lanes_(size) {
    workers_.reserve(size - 1);
    try {
      for (int worker = 1; worker < size; ++worker) workers_.emplace_back([this, worker] { serve(worker); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ~Team() { stop(); }

  // A forked child inherits the team's memory but none of its threads.
  bool lost_in_fork() const { return fork_depth() != fork_depth_; }

  // Returns false, with nothing done, if another job is running.
  bool try_run(const Job& job) {
    // Nested calls are frequent, and reading first keeps them from fighting over the cache line.
    if (busy_.load(std::memory_order_relaxed) || busy_.exchange(true, std::memory_order_acquire))
      return false;
    job_ = job;
    unfinished_.store(job.tasks, std::memory_order_relaxed);
    for (int index = 0; index < size_; ++index) {
      const int share = first_task(index + 1) - first_task(index);
      if (share == 0) continue;
      lanes_[index].unclaimed.store(share);
      wake(lanes_[index]);
    }
    drain(0);
    await_claimed_tasks();

    const std::exception_ptr error = std::exchange(error_, nullptr);
    if (error) failed_.store(false, std::memory_order_relaxed);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // One worker's share of the job. Anyone may claim from it.
  struct alignas(kIsolation) Lane {
    std::atomic<int> unclaimed{0};
    std::atomic<int> asleep{0};  // An int, so that waiting on it is a plain futex.
  };

  // Rounds up, so that the caller's lane is never empty.
  int first_task(int lane) const {
    return static_cast<int>((std::int64_t{job_.tasks} * lane + size_ - 1) / size_);
  }

  // Runs tasks until none is left to claim. job_ is read only under a claim, which keeps the job alive.
  void drain(int worker) {
    int done = 0;
    for (int step = 0; step < size_; ++step) {
      const int index = (worker + step) % size_;
      std::atomic<int>& unclaimed = lanes_[index].unclaimed;
      for (int left = unclaimed.load(std::memory_order_relaxed); left > 0;) {
        if (!unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire)) continue;
        run_task(first_task(index + 1) - left, worker);
        ++done;
        --left;
      }
    }
    if (done > 0 && unfinished_.fetch_sub(done) == done && worker != 0) wake_sleeper(unfinished_);
  }

  void run_task(int task, int worker) {
    try {
      job_.call(job_.context, task, worker);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  // A long wait means that a worker lost its core in mid-task. Sleeping offers it this one.
  void await_claimed_tasks() {
    if (spin_until([this] { return unfinished_.load() == 0; }, [] {})) return;
    while (const int left = unfinished_.load()) sleep_while(unfinished_, left);
  }

  void serve(int worker) {
    Lane& lane = lanes_[worker];
    const auto called = [&] { return lane.unclaimed.load() > 0 || stopping_.load(); };
    while (!stopping_.load()) {
      // Yielding hands a contested core over between tasks, when nobody is waiting for this thread.
      if (spin_until(called, std::this_thread::yield)) {
        drain(worker);
        continue;
      }
      lane.asleep.store(1);
      if (!called()) sleep_while(lane.asleep, 1);
      lane.asleep.store(0);
    }
  }

  static void wake(Lane& lane) {
    if (lane.asleep.load() && lane.asleep.exchange(0)) wake_sleeper(lane.asleep);
  }

  void stop() {
    stopping_.store(true);
    for (Lane& lane : lanes_) wake(lane);
    for (std::thread& worker : workers_) worker.join();
  }

  const int size_;
  const int fork_depth_ = fork_depth();
  std::vector<Lane> lanes_;
  std::vector<std::thread> workers_;
  std::atomic<bool> stopping_{false};

  alignas(kIsolation) Job job_{};
  alignas(kIsolation) std::atomic<int> unfinished_{0};
  std::atomic<bool> busy_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

ThreadPool::ThreadPool(int threads)
    : threads_(std::max(threads, 1)), team_(threads > 1 ? std::make_unique<Team>(threads) : nullptr) {}

ThreadPool::~ThreadPool() {
  // Joining threads that this process never had would hang, so the team is left behind.
  // NOLINTNEXTLINE(bugprone-unused-return-value)
  if (team_ && team_->lost_in_fork()) static_cast<void>(team_.release());
}

void ThreadPool::run(const Job& job) {
  if (job.tasks > 1 && team_ && !team_->lost_in_fork() && team_->try_run(job)) return;
  for (int task = 0; task < job.tasks; ++task) job.call(job.context, task, 0);
}

}  // namespace ardy
