#pragma once

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "base/buffer.h"
#include "base/cluster.h"
#include "base/thread_pool.h"

namespace hornbeam {

// Called now and then on the thread that started a job. It stops the job by throwing.
using InterruptCheck = std::function<void()>;

// The threads of one job, the calling thread among them. Create and use it on that thread.
// While it lives, rounding and denormals follow IEEE defaults, whatever other libraries have set.
class Workers {
 public:
  explicit Workers(int threads, InterruptCheck interrupt = {}, Cluster cluster = {});
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int size() const { return threads_; }
  // The processes that share the job. Only the calling thread may use it, and not within a task.
  const Cluster& cluster() const { return cluster_; }

  // Calls body(task, worker) for each task, with worker below size(). Task t goes to worker
  // t % size() unless another is idle first, so equal task numbers tend to find a warm cache.
  template <class Body>
  void run(int64_t tasks, const Body& body) {
    const auto checked = [&](int64_t task, int worker) {
      if (worker == 0) check_interrupt();
      body(task, worker);
    };
    if (threads_ == 1 || tasks <= 1) {
      for (int64_t task = 0; task < tasks; ++task) checked(task, 0);
    } else {
      const auto check = [&](int64_t, int) { check_interrupt(); };
      pool().run(tasks, TaskFunction(checked), TaskFunction(check));
    }
  }

  // Work too small to be worth sharing, or to be interrupted, stays on the calling thread.
  template <class Body>
  void run_if(bool is_large, int64_t tasks, const Body& body) {
    if (is_large) return run(tasks, body);
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
  }

  // Calls body(begin, end, worker) on consecutive ranges of at most `step` items.
  template <class Body>
  void run_ranges(int64_t count, int64_t step, const Body& body) {
    run(divide_up(count, step), [&](int64_t task, int worker) {
      body(task * step, std::min(count, (task + 1) * step), worker);
    });
  }

  // For a long task: one thread's Workers, which are interrupted when this job is.
  Workers alone(int worker);

  // Cheap enough to call in any loop on the calling thread.
  void check_interrupt();

  // Waits until is_ready(). An interrupt throws with the lock held, but is checked without it.
  void wait(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
            const std::function<bool()>& is_ready);

 private:
  ThreadPool& pool();

  int threads_;
  InterruptCheck interrupt_;
  Cluster cluster_;
  std::chrono::steady_clock::time_point next_check_;
  std::unique_ptr<ThreadPool> pool_;
  std::fenv_t callers_environment_{};
};

}  // namespace hornbeam
