#pragma once

#include <algorithm>
#include <memory>

namespace ardy {

// Runs short loops on several cores, and stays quick when another process takes one of them.
class ThreadPool {
 public:
  // `threads` counts the caller, so 1 (or less) starts no thread.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return threads_; }

  // Calls body(task, worker) once for each task in [0, tasks), and returns when all are done. Never
  // allocates. Each worker starts on its own run of consecutive tasks, then helps with the others'.
  //
  // `worker` is in [0, threads()) and unique only within this call: the caller is always worker 0, and does
  // everything itself if the pool is busy (a nested or concurrent call) or was made before a fork.
  // If a task throws, the caller gets the exception once no task is running; others may have been skipped.
  template <class F>
  void parallel_for(int tasks, F&& body) {
    auto call = [&body](int task, int worker) { body(task, worker); };
    run({tasks, &call, [](void* context, int task, int worker) {
           (*static_cast<decltype(call)*>(context))(task, worker);
         }});
  }

  // Likewise for `items` small pieces of work, of which it takes `grain` to be worth another thread.
  template <class F>
  void for_each(int items, int grain, F&& body) {
    parallel_for((items + grain - 1) / grain, [&](int task, int worker) {
      for (int item = task * grain; item < std::min(items, (task + 1) * grain); ++item) body(item, worker);
    });
  }

 private:
  struct Job {
    int tasks;
    void* context;
    void (*call)(void* context, int task, int worker);
  };
  class Team;

  void run(const Job& job);

  int threads_;
  std::unique_ptr<Team> team_;  // Null with one thread.
};

}  // namespace ardy
