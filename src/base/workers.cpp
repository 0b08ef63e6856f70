#include "base/workers.h"

#include <pthread.h>

#include <mutex>
#include <utility>
#include <vector>

#include "base/scratch.h"

namespace hornbeam {
namespace {

// An interrupt check may have to wait for an interpreter's lock.
constexpr std::chrono::milliseconds kInterruptPeriod{50};
constexpr size_t kMaxIdlePools = 2;

// Parked pools, kept so that short jobs do not pay for starting threads.
class IdlePools {
 public:
  static IdlePools& instance() {
    // Never destroyed: jobs on daemon threads may outlive static destructors.
    static auto* const pools = new IdlePools;
    return *pools;
  }

  std::unique_ptr<ThreadPool> take(int threads) {
    {
      const std::lock_guard lock(mutex_);
      const auto found = std::find_if(pools_.begin(), pools_.end(),
                                      [&](const auto& pool) { return pool->size() == threads; });
      if (found != pools_.end()) {
        auto pool = std::move(*found);
        pools_.erase(found);
        return pool;
      }
    }
    return std::make_unique<ThreadPool>(threads);
  }

  void give(std::unique_ptr<ThreadPool> pool) {
    const std::lock_guard lock(mutex_);
    if (pools_.size() == kMaxIdlePools) pools_.erase(pools_.begin());
    pools_.push_back(std::move(pool));
  }

 private:
  IdlePools() {
    pools_.reserve(kMaxIdlePools);
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().abandon_in_child(); });
  }

  // A forked child has none of the threads, so it can neither use nor join them.
  void abandon_in_child() {
    for (auto& pool : pools_) std::ignore = pool.release();
    pools_.clear();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<ThreadPool>> pools_;
};

}  // namespace

Workers::Workers(int threads, InterruptCheck interrupt, Cluster cluster)
    : threads_(threads), interrupt_(std::move(interrupt)), cluster_(cluster) {
  if (interrupt_) next_check_ = std::chrono::steady_clock::now() + kInterruptPeriod;
  std::fegetenv(&callers_environment_);
  std::fesetenv(FE_DFL_ENV);
}

Workers::~Workers() {
  if (pool_) IdlePools::instance().give(std::move(pool_));
  std::fesetenv(&callers_environment_);
}

void Workers::check_interrupt() {
  if (!interrupt_ || std::chrono::steady_clock::now() < next_check_) return;
  interrupt_();
  if (current_scratch() != nullptr) release_input_pages();
  next_check_ = std::chrono::steady_clock::now() + kInterruptPeriod;
}

void Workers::wait(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
                   const std::function<bool()>& is_ready) {
  while (!changed.wait_for(lock, kInterruptPeriod, is_ready)) {
    lock.unlock();
    try {
      check_interrupt();
    } catch (...) {
      lock.lock();
      throw;
    }
    lock.lock();
  }
}

Workers Workers::alone(int worker) {
  return Workers(1, [this, worker] {
    if (worker == 0) check_interrupt();
    if (pool_ && pool_->has_failed()) throw std::runtime_error("another task has failed");
  });
}

ThreadPool& Workers::pool() {
  if (!pool_) pool_ = IdlePools::instance().take(threads_);
  return *pool_;
}

}  // namespace hornbeam
