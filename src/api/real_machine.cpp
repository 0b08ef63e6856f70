#include "api/real_machine.h"

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/processor.h"
#include "base/thread.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"

namespace hornbeam {
namespace {

constexpr std::chrono::seconds kLongestExitWait{10};

class RealMachine final : public Machine {
 public:
  explicit RealMachine(const RealMachine* parents)
      : is_forked_from_cuda_(parents != nullptr && parents->may_have_cuda_),
        may_have_cuda_(is_forked_from_cuda_) {}

  std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                    Workers& workers) override {
    return cpu::make_training_backend(problem, workers);
  }

  // The back end knows of a fork only once the driver has answered, and this may come before.
  int count_cards() override {
    if (is_forked_from_cuda_) throw DeviceError("this process was forked after CUDA had started");
    may_have_cuda_ = true;
    try {
      return cuda::count_cards();
    } catch (const DeviceError&) {
      may_have_cuda_ = false;
      throw;
    }
  }

  void start_card(int card) override { cuda::start_card(card); }

  std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem, int card,
                                                     Workers& workers) override {
    return cuda::make_training_backend(problem, card, workers);
  }

  std::unique_ptr<TrainingGroup> make_card_group(int card) override {
    return cuda::make_training_group(card);
  }

  std::unique_ptr<RowPasses> make_cpu_passes(const TrainingProblem& problem,
                                             Workers& workers) override {
    return cpu::make_row_passes(problem, workers);
  }

  std::unique_ptr<RowPasses> make_card_passes(const TrainingProblem& problem, int card,
                                              Workers& workers) override {
    return cuda::make_row_passes(problem, card, workers);
  }

  std::unique_ptr<TrainingBackend> make_member_backend(const TrainingProblem& problem,
                                                       std::unique_ptr<RowPasses> rows) override {
    return cpu::make_member_backend(problem, std::move(rows));
  }

  double seconds() override { return seconds_now(); }

  void in_background(std::function<Conclusion(Workers&)> work) override {
    [[maybe_unused]] static const int registered = std::atexit(finish_background_work);
    const std::lock_guard lock(mutex_);
    start_thread([this, work = std::move(work)]() mutable {
      try {
        Workers workers(1, [this] {
          if (is_finishing_) throw std::runtime_error("the process is ending");
        });
        std::exchange(work, nullptr)(workers)();
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the card stays untrusted.
      }
      const std::lock_guard ending(mutex_);
      --running_;
      changed_.notify_all();
    }).detach();
    ++running_;
  }

  void finish() {
    std::unique_lock lock(mutex_);
    if (is_finishing_.exchange(true)) return;
    changed_.wait_for(lock, kLongestExitWait, [&] { return running_ == 0; });
  }

 private:
  bool is_forked_from_cuda_;
  std::atomic<bool> may_have_cuda_;
  std::atomic<bool> is_finishing_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  int running_ = 0;
};

struct Process {
  explicit Process(const Process* parent)
      : parent(parent), machine(parent != nullptr ? &parent->machine : nullptr) {}

  const Process* parent;
  int64_t id = process_id();
  RealMachine machine;
  Fleet fleet{machine};
};

// Never destroyed, since threads may outlive static objects. A parent's is never locked either: a
// thread that the child lacks may have held it.
std::atomic<Process*> latest{nullptr};

}  // namespace

Fleet& process_fleet() {
  Process* process = latest.load();
  while (process == nullptr || process->id != process_id()) {
    auto own = std::make_unique<Process>(process);
    if (latest.compare_exchange_strong(process, own.get())) process = own.release();
  }
  return process->fleet;
}

void finish_background_work() {
  Process* process = latest.load();
  if (process != nullptr && process->id == process_id()) process->machine.finish();
}

}  // namespace hornbeam
