// A machine whose devices have any speed and any fault, on a clock that only their work advances.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "devices/auto_backend.h"
#include "support/problems.h"

namespace hornbeam::testing {

// In seconds. A cell is a row's feature.
struct Speed {
  double setup = 0;
  double setup_per_cell = 0;
  double wait = 0;  // For each call.
  double per_level = 0;
  double per_cell_and_level = 0;
  double per_score = 0;

  double of_setup(const TrainingProblem& problem) const;
  double of_round(const TrainingProblem& problem, const TreeSettings& settings) const;
};

// Each thread has its own clock.
class SimulatedMachine : public Machine {
 public:
  using MakeBackend = TrainerTools::MakeBackend;

  SimulatedMachine();
  // Drops the background work that has not ended. Call it while the fleet lives.
  void forget_pending() { pending_.clear(); }

  std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                    Workers& workers) override;
  int count_cards() override;
  void start_card(int card) override;
  std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem, int card,
                                                     Workers& workers) override;
  std::unique_ptr<TrainingGroup> make_card_group(int card) override;
  std::unique_ptr<RowPasses> make_cpu_passes(const TrainingProblem& problem,
                                             Workers& workers) override;
  std::unique_ptr<RowPasses> make_card_passes(const TrainingProblem& problem, int card,
                                              Workers& workers) override;
  std::unique_ptr<TrainingBackend> make_member_backend(const TrainingProblem& problem,
                                                       std::unique_ptr<RowPasses> rows) override;
  double seconds() override;
  // Does the work at once, and concludes it when the caller's clock has come as far.
  void in_background(std::function<Conclusion(Workers&)> work) override;

  void pass(double seconds);

  Speed cpu_speed;
  Speed card_speed;
  double start_seconds = 0.5;
  int cards = 1;
  // What really does the work. Both start as the CPU's back end.
  MakeBackend on_cpu;
  MakeBackend on_card;
  // For a cluster's member. Its rounds take the time of one level.
  std::function<std::unique_ptr<RowPasses>(const TrainingProblem&, Workers&)> card_passes;
  std::function<std::unique_ptr<TrainingGroup>(int card)> make_group;  // By default, one by one.
  std::function<void()> before_card_call = [] {};
  std::function<void(RoundResult&)> after_card_round = [](RoundResult&) {};

  std::atomic<int> searches{0};  // For cards.
  std::atomic<int> card_backends{0};
  std::atomic<int> live_card_backends{0};
  std::atomic<int64_t> card_rounds{0};

 private:
  class Backend;
  class Group;
  class Passes;
  struct Pending {
    double due;
    Conclusion conclusion;
  };

  std::mutex mutex_;
  std::vector<Pending> pending_;
};

// A machine and what a process knows of it.
struct Simulation {
  Simulation() = default;
  ~Simulation() { machine.forget_pending(); }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // Slow rounds, and a card that is ready at once and far faster.
  void favour_the_card();
  TrainerTools tools(const AutoOptions& options = {});
  Fit fit(const Problem& problem, const Hooks& hooks = {});

  SimulatedMachine machine;
  Fleet fleet{machine};
};

// Such as "cpu cuda:0", without the pilot's.
std::string devices_of(const Fit& fit);

}  // namespace hornbeam::testing
