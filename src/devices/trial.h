#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>

#include "devices/relay.h"

namespace hornbeam {

// Notes a few of the CPU's rounds, then has a card repeat them in the background, to see that it
// gives the same bits and how fast. It owns all that it needs, so no fit ever waits for it, and
// what it learns reaches the fleet even if the fit has ended.
class Trial : public std::enable_shared_from_this<Trial> {
 public:
  // After Fleet::begin_trial.
  Trial(Fleet& fleet, std::shared_ptr<Harness> harness, int card, const TrainingProblem& problem,
        TrainingBackend& cpu);
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  bool needs_rounds() const;
  // These two go around each of the CPU's runs.
  void await_round() { harness_->note_passes_in(&passes_); }
  void add_round(const TreeSettings& settings, const RoundPlan& plan, const RoundResult& result);

  // `timing` has all but the card's pace.
  void launch(const Timing& timing);

  bool is_over() const { return is_over_; }

  // These are for when it is over. There is no back end if the card failed, and then a reason.
  std::optional<CardBackend> take_backend() { return std::exchange(backend_, std::nullopt); }
  const std::string& failure() const { return failure_; }
  double hand_over_seconds() const { return hand_over_seconds_; }

 private:
  struct OwnProblem;

  CardBackend repeat_rounds(Workers& workers);
  double time_a_batch(TrainingBackend& backend, double round_seconds, Workers& workers) const;
  void conclude(const std::exception_ptr& error, double seconds);

  Fleet& fleet_;
  std::shared_ptr<Harness> harness_;
  int card_;
  std::shared_ptr<OwnProblem> problem_;
  SetScores scores_;
  Journal passes_;
  std::deque<NotedRound> rounds_;
  Timing timing_;
  double hand_over_seconds_ = 0;
  std::optional<CardBackend> backend_;
  std::string failure_;
  std::atomic<bool> is_over_{false};
};

}  // namespace hornbeam
