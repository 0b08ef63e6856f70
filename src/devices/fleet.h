#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "devices/device.h"
#include "devices/machine.h"
#include "devices/pace.h"

namespace hornbeam {

enum class Readiness {
  kCold,
  kStarting,
  kUntested,
  kTrusted,  // It has reproduced the CPU's rounds.
  kUnusable,
};

// What a process has learned of its cards, from fit to fit. Any thread may call it. It outlives the
// machine's background work. Work is counted in seconds times threads.
class Fleet {
 public:
  struct Status {
    int card = 0;
    Readiness readiness = Readiness::kCold;
    std::string trouble;  // Why it is unusable.
  };

  explicit Fleet(Machine& machine) : machine_(machine) {}

  Machine& machine() const { return machine_; }

  // The n-th usable card, counting round and round. Until one has started, there seems to be one.
  Status status(size_t n) const;
  std::vector<int> trusted_cards() const;

  void add_work(double work);

  // Starts a cold card in the background, if enough work has been done or is coming.
  bool start_if_repaid(int card, double coming_work, const Device& device);

  // A card has one trial at a time, and after its first, trials may take only a small share of the
  // work that is done or coming.
  bool begin_trial(int card, const Workload& workload, double coming_work);
  void end_trial(int card, double seconds, bool has_agreed);
  // Takes that work from the same share, if there is room.
  bool spend_on_timing(double work);

  // Calls use(). If the card fails, it remembers that and returns what to tell the user. Running
  // out of memory rules out only fits of about that many cells, and only for a while.
  std::optional<std::string> attempt(int card, std::optional<double> cells,
                                     const std::function<void()>& use);

  bool has_room(int card, const Workload& workload) const;

  void record(int card, const Timing& timing);
  // From the likest workload that a trusted card has been timed on, alone or as a member
  // of a cluster as this is.
  std::optional<Timing> forecast(int card, const Workload& workload, int threads) const;

  // For failures in the background, which the next fit to ask passes on.
  void add_warning(std::string warning);
  std::vector<std::string> take_warnings();

 private:
  struct Record {
    Timing timing;
    double work_before = 0;  // When the CPU was measured.
  };
  struct Card {
    Readiness readiness = Readiness::kCold;
    std::string trouble;
    bool is_on_trial = false;
    double too_many_cells = INFINITY;
    double work_before_shortage = 0;
    std::vector<Record> records;  // Oldest first.
  };

  bool has_room(const Card& card, const Workload& workload) const;
  void start(int card);
  void finish_start(int card, int count, const std::string& trouble);

  Machine& machine_;
  mutable std::mutex mutex_;
  std::vector<Card> cards_{1};
  double work_ = 0;
  double trial_seconds_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace hornbeam
