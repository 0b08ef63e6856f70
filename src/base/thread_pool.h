#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

namespace hornbeam {

// A reference to a callable (task, worker) that outlives it.
class TaskFunction {
 public:
  TaskFunction() = default;
  template <class Body>
  explicit TaskFunction(const Body& body)
      : body_(&body), call_([](const void* erased, int64_t task, int worker) {
          (*static_cast<const Body*>(erased))(task, worker);
        }) {}

  void operator()(int64_t task, int worker) const { call_(body_, task, worker); }

 private:
  const void* body_ = nullptr;
  void (*call_)(const void*, int64_t, int) = nullptr;
};

// Threads that spin briefly between jobs, then park. The caller waits for tasks, never for
// threads, so a thread that has lost its core delays only a task that it has already claimed.
class ThreadPool {
 public:
  // The caller of run() counts as one of the threads, and is worker 0.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return static_cast<int>(lanes_.size()); }

  // After a task throws, tasks not yet started are skipped and the exception reaches the caller.
  // The caller repeats `while_waiting` as a task, for as long as it waits for slow ones.
  void run(int64_t tasks, TaskFunction function, TaskFunction while_waiting);

  bool has_failed() const { return failed_; }

 private:
  // Lane w holds tasks w, w + size(), and so on. Claiming one keeps the job alive, so the job's
  // description is read only after a claim.
  struct alignas(128) Lane {
    std::atomic<int64_t> unclaimed{0};
    std::atomic<int> parked{0};
    int64_t tasks = 0;
    TaskFunction function;
  };

  void serve(int worker);
  bool await_tasks(Lane& lane);
  void drain_lanes(int worker);
  void attempt(TaskFunction function, int64_t task, int worker);
  static void wake(Lane& lane);
  void stop();

  std::vector<Lane> lanes_;
  std::vector<std::thread> threads_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  alignas(128) std::atomic<int64_t> unfinished_{0};
};

}  // namespace hornbeam
