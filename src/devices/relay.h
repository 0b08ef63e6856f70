#pragma once

#include <functional>
#include <memory>
#include <string>

#include "devices/fleet.h"
#include "devices/harness.h"

namespace hornbeam {

struct CardBackend {
  int card = 0;
  std::shared_ptr<const void> problem;  // Its own copy, if it has one.
  std::unique_ptr<TrainingBackend> backend;
  PaceMeter meter;
};

// Every set's.
using SetScores = std::vector<std::vector<double>>;

SetScores read_all_scores(TrainingBackend& backend, const TrainingProblem& problem);
void write_all_scores(TrainingBackend& backend, const SetScores& scores);

// Passes one model between the CPU and a card, times both, and falls back on the CPU if the card
// fails. A derived class decides where each round runs. A cluster's member cannot repeat a round by
// itself, so if it loses its scores with a card, it throws a DeviceError.
class Relay : public TrainingBackend {
 public:
  Relay(const TrainingProblem& problem, Fleet& fleet, std::shared_ptr<Harness> harness);

  void expect(const Outlook& outlook, Workers& workers) override;
  void describe(Placement& placement) override;
  int64_t rounds_per_wait() const override;
  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override;
  void read_scores(size_t set, std::span<double> scores) final;
  void write_scores(size_t set, std::span<const double> scores) override;
  PhaseTimes take_times() final;

 protected:
  // Leaves the model on a device. It is not called after a card has failed.
  virtual void choose_device(const Outlook& outlook, Workers& workers) = 0;

  // These have no effect if the card fails, apart from saying so.
  void open_card(int card, const std::function<std::unique_ptr<TrainingBackend>()>& make);
  void move_to_card(std::string reason);
  // The card is held until it is dropped.
  void move_to_cpu(std::string reason, Workers& workers);
  void hold_card(CardBackend card);
  void drop_card();
  void explain(std::string reason);

  bool has_started() const { return current_ != nullptr; }
  bool has_failed() const { return has_failed_; }
  bool is_on_card() const { return card_ && current_ == card_->backend.get(); }
  bool holds_card() const { return card_.has_value(); }
  int held_card() const { return card_ ? card_->card : -1; }
  bool card_has_run() const { return card_ && card_->meter.has_run(); }
  TrainingBackend& cpu() const { return *cpu_; }
  // One slow round on the CPU may be a stall.
  std::optional<Pace> cpu_pace() const { return cpu_meter_.pace(2); }
  std::optional<Pace> card_pace() const { return card_ ? card_->meter.pace() : std::nullopt; }
  const Workload& workload() const { return workload_; }
  // In all its rounds, on either device.
  double seconds() const { return seconds_; }
  const TrainingProblem& problem() const { return problem_; }
  Fleet& fleet() const { return fleet_; }
  const std::shared_ptr<Harness>& harness() const { return harness_; }

 private:
  // Returns false if the card failed.
  bool survives(int card, const std::function<void()>& call);
  void on_current(const std::function<void()>& call);

  const TrainingProblem& problem_;
  Fleet& fleet_;
  std::shared_ptr<Harness> harness_;
  Workload workload_ = workload_of(problem_);
  std::unique_ptr<TrainingBackend> cpu_;
  PaceMeter cpu_meter_;
  std::optional<CardBackend> card_;
  TrainingBackend* current_ = nullptr;
  bool has_failed_ = false;
  double seconds_ = 0;
  double unmetered_seconds_ = 0;  // In calls since the last run.
  PhaseTimes times_;              // Of back ends that are gone.
  Placement placement_;
};

}  // namespace hornbeam
