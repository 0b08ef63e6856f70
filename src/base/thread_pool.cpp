#include "base/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/scratch.h"
#include "base/thread.h"

namespace hornbeam {
namespace {

constexpr int kSpinsBeforeYield = 1000;
constexpr std::chrono::microseconds kYieldBeforeParking{500};

void spin_hint() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

ThreadPool::ThreadPool(int threads) : lanes_(threads) {
  threads_.reserve(threads);
  try {
    for (int worker = 1; worker < threads; ++worker) {
      threads_.push_back(start_thread([this, worker] { serve(worker); }));
    }
  } catch (const std::system_error& error) {
    stop();
    throw std::system_error(error.code(),
                            message("cannot start ", threads, " threads; lower n_jobs"));
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  for (Lane& lane : lanes_) wake(lane);
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int64_t tasks, TaskFunction function, TaskFunction while_waiting) {
  const auto in_callers_scope = [&, scratch = current_scratch()](int64_t task, int worker) {
    const ScratchScope scope(scratch);
    function(task, worker);
  };
  const TaskFunction shared =
      current_scratch() == nullptr ? function : TaskFunction(in_callers_scope);
  unfinished_.store(tasks, std::memory_order_relaxed);
  for (int worker = size() - 1; worker >= 0; --worker) {
    if (worker >= tasks) continue;
    Lane& lane = lanes_[worker];
    lane.tasks = (tasks - worker + size() - 1) / size();
    lane.function = shared;
    lane.unclaimed = lane.tasks;
    wake(lane);
  }
  drain_lanes(0);
  for (int64_t spins = 0; unfinished_.load(std::memory_order_acquire) != 0; ++spins) {
    if (spins < kSpinsBeforeYield) {
      spin_hint();
    } else {
      attempt(while_waiting, 0, 0);
      std::this_thread::yield();
    }
  }
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void ThreadPool::attempt(TaskFunction function, int64_t task, int worker) {
  try {
    if (!failed_) function(task, worker);
  } catch (...) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void ThreadPool::wake(Lane& lane) {
  if (lane.parked != 0 && lane.parked.exchange(0) != 0) lane.parked.notify_one();
}

void ThreadPool::serve(int worker) {
  Lane& lane = lanes_[worker];
  while (!stopping_) {
    if (await_tasks(lane)) {
      drain_lanes(worker);
      continue;
    }
    lane.parked = 1;
    if (lane.unclaimed == 0 && !stopping_) lane.parked.wait(1);
    lane.parked = 0;
  }
}

bool ThreadPool::await_tasks(Lane& lane) {
  for (int spins = 0; spins < kSpinsBeforeYield; ++spins) {
    if (lane.unclaimed.load(std::memory_order_relaxed) != 0) return true;
    spin_hint();
  }
  const auto deadline = std::chrono::steady_clock::now() + kYieldBeforeParking;
  while (!stopping_ && std::chrono::steady_clock::now() < deadline) {
    if (lane.unclaimed.load(std::memory_order_relaxed) != 0) return true;
    std::this_thread::yield();
  }
  return false;
}

void ThreadPool::drain_lanes(int worker) {
  int64_t finished = 0;
  for (int step = 0; step < size(); ++step) {
    const int owner = (worker + step) % size();
    Lane& lane = lanes_[owner];
    int64_t left = lane.unclaimed.load(std::memory_order_relaxed);
    while (left != 0) {
      if (!lane.unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire)) {
        continue;
      }
      attempt(lane.function, owner + (lane.tasks - left) * size(), worker);
      ++finished;
      left = lane.unclaimed.load(std::memory_order_relaxed);
    }
  }
  if (finished != 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

}  // namespace hornbeam
