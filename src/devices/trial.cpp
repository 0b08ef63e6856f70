#include "devices/trial.h"

#include <algorithm>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr size_t kRounds = 3;
constexpr double kBatchSeconds = 0.005;

// No caller could catch what a trial throws, so all of it counts against the card.
std::exception_ptr blame_card(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return std::current_exception();
  return std::make_exception_ptr(DeviceError(failure.what()));
}

}  // namespace

// Shares the bins, and copies what lies in the caller's memory.
struct Trial::OwnProblem {
  explicit OwnProblem(TrainingProblem original) : problem(std::move(original)) {
    problem.loss.levels = problem.levels.data();
    for (Dataset& set : problem.sets) {
      set.targets = targets.emplace_back(set.targets.begin(), set.targets.end());
      std::span<const uint32_t>& numbers = set.row_numbers.listed;
      numbers = row_numbers.emplace_back(numbers.begin(), numbers.end());
    }
  }

  TrainingProblem problem;
  std::deque<std::vector<double>> targets;
  std::deque<std::vector<uint32_t>> row_numbers;
};

Trial::Trial(Fleet& fleet, std::shared_ptr<Harness> harness, int card,
             const TrainingProblem& problem, TrainingBackend& cpu) try
    : fleet_(fleet),
      harness_(std::move(harness)),
      card_(card),
      problem_(std::make_shared<OwnProblem>(problem)),
      scores_(read_all_scores(cpu, problem)) {
} catch (...) {
  fleet.end_trial(card, 0, false);
}

Trial::~Trial() {
  if (!is_over_) fleet_.end_trial(card_, 0, false);
}

bool Trial::needs_rounds() const { return rounds_.size() < kRounds; }

void Trial::add_round(const TreeSettings& settings, const RoundPlan& plan,
                      const RoundResult& result) {
  const auto& gradients = plan.outside_gradients;
  rounds_.push_back(
      {settings, plan, {gradients.begin(), gradients.end()}, result, std::exchange(passes_, {})});
  rounds_.back().plan.outside_gradients = rounds_.back().outside_gradients;
}

void Trial::launch(const Timing& timing) {
  timing_ = timing;
  try {
    fleet_.machine().in_background([self = shared_from_this()](Workers& workers) {
      Machine& machine = self->fleet_.machine();
      const double began = machine.seconds();
      std::exception_ptr error;
      try {
        self->backend_ = self->repeat_rounds(workers);
      } catch (const std::exception& failure) {
        error = blame_card(failure);
      }
      self->scores_.clear();
      return [self, error, seconds = machine.seconds() - began] { self->conclude(error, seconds); };
    });
  } catch (const std::exception& failure) {
    conclude(blame_card(failure), 0);
  }
}

CardBackend Trial::repeat_rounds(Workers& workers) {
  Machine& machine = fleet_.machine();
  double before = machine.seconds();
  const auto lap = [&] {
    const double began = std::exchange(before, machine.seconds());
    return before - began;
  };
  auto backend = harness_->make_card_backend(problem_->problem, card_, workers);
  PaceMeter meter;
  meter.add_setup(lap());
  write_all_scores(*backend, scores_);
  hand_over_seconds_ = lap();
  const bool singly = timing_.workload.kind.waits_each_round;
  for (NotedRound& round : rounds_) {
    if (singly) backend->read_scores(0, scores_[0]);
    const double reading = lap();
    meter.add_run(1, reading + harness_->repeat(round, *backend, problem_->problem, workers));
    lap();
  }
  timing_.card = meter.pace().value_or(Pace());
  if (!singly) timing_.card.round = time_a_batch(*backend, timing_.card.round, workers);
  backend->take_times();  // They did not hold the fit up.
  return {card_, problem_, std::move(backend), PaceMeter(timing_.card)};
}

// A short round is mostly the wait for it, which a fit spreads over many.
double Trial::time_a_batch(TrainingBackend& backend, double round_seconds, Workers& workers) const {
  const auto count = static_cast<size_t>(
      std::min(kBatchSeconds / round_seconds, static_cast<double>(backend.rounds_per_wait())));
  if (count < 2) return round_seconds;
  const std::vector<RoundPlan> plans(count, rounds_.back().plan);
  const double began = fleet_.machine().seconds();
  backend.run(rounds_.back().settings, plans, workers);
  return (fleet_.machine().seconds() - began) / static_cast<double>(count);
}

void Trial::conclude(const std::exception_ptr& error, double seconds) {
  const auto record = [&] {
    error ? std::rethrow_exception(error) : fleet_.record(card_, timing_);
  };
  failure_ = fleet_.attempt(card_, timing_.workload.cells(), record).value_or("");
  if (!failure_.empty()) fleet_.add_warning(failure_);
  fleet_.end_trial(card_, seconds, !error);
  is_over_ = true;
}

}  // namespace hornbeam
