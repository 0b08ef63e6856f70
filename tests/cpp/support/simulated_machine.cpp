#include "support/simulated_machine.h"

#include <algorithm>

#include "cpu/cpu_backend.h"

namespace hornbeam::testing {
namespace {

thread_local double now = 0;
thread_local bool is_in_background = false;

double cells_of(const TrainingProblem& problem) {
  const BinnedMatrix& bins = problem.training_set().bins;
  return static_cast<double>(bins.rows * bins.feature_count());
}

}  // namespace

double Speed::of_setup(const TrainingProblem& problem) const {
  return setup + setup_per_cell * cells_of(problem);
}

double Speed::of_round(const TrainingProblem& problem, const TreeSettings& settings) const {
  return std::min(settings.max_depth, 12) * (per_level + per_cell_and_level * cells_of(problem));
}

class SimulatedMachine::Backend final : public TrainingBackend {
 public:
  Backend(SimulatedMachine& machine, bool is_card, const TrainingProblem& problem, Workers& workers)
      : machine_(machine),
        is_card_(is_card),
        speed_(is_card ? machine.card_speed : machine.cpu_speed),
        problem_(problem) {
    call(speed_.of_setup(problem));
    inner_ = (is_card ? machine.on_card : machine.on_cpu)(problem, workers);
    machine_.card_backends += is_card ? 1 : 0;
    machine_.live_card_backends += is_card ? 1 : 0;
  }

  ~Backend() override { machine_.live_card_backends -= is_card_ ? 1 : 0; }

  int64_t rounds_per_wait() const override { return is_card_ ? 32 : 1; }

  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override {
    std::vector<RoundResult> results = inner_->run(settings, rounds, workers);
    call(static_cast<double>(rounds.size()) * speed_.of_round(problem_, settings));
    if (!is_card_) return results;
    machine_.card_rounds += std::ssize(rounds);
    std::ranges::for_each(results, machine_.after_card_round);
    return results;
  }

  void read_scores(size_t set, std::span<double> scores) override {
    call(speed_.per_score * static_cast<double>(scores.size()));
    inner_->read_scores(set, scores);
  }

  void write_scores(size_t set, std::span<const double> scores) override {
    call(speed_.per_score * static_cast<double>(scores.size()));
    inner_->write_scores(set, scores);
  }

  PhaseTimes take_times() override { return inner_->take_times(); }

 private:
  void call(double seconds) {
    if (is_card_) machine_.before_card_call();
    machine_.pass(speed_.wait + seconds);
  }

  SimulatedMachine& machine_;
  bool is_card_;
  const Speed& speed_;
  const TrainingProblem& problem_;
  std::unique_ptr<TrainingBackend> inner_;
};

class SimulatedMachine::Group final : public TrainingGroup {
 public:
  explicit Group(SimulatedMachine& machine) : machine_(machine) {}

  std::unique_ptr<TrainingBackend> add(const TrainingProblem& problem, Workers&) override {
    Workers alone(1);
    return machine_.make_card_backend(problem, 0, alone);
  }

  void run(std::span<Errand> errands, Workers& workers) override {
    for (Errand& errand : errands) {
      errand.results = errand.member->run(errand.settings, errand.rounds, workers);
    }
  }

 private:
  SimulatedMachine& machine_;
};

class SimulatedMachine::Passes final : public RowPasses {
 public:
  Passes(SimulatedMachine& machine, bool is_card, const TrainingProblem& problem, Workers& workers)
      : machine_(machine),
        is_card_(is_card),
        speed_(is_card ? machine.card_speed : machine.cpu_speed),
        problem_(problem) {
    call(speed_.of_setup(problem));
    inner_ = (is_card ? machine.card_passes : cpu::make_row_passes)(problem, workers);
  }

  void derive(const RoundPlan& plan, Workers& workers) override {
    call(speed_.of_round(problem_, {.max_depth = 1}));
    machine_.card_rounds += is_card_ ? 1 : 0;
    inner_->derive(plan, workers);
  }
  TreePasses& tree() override { return inner_->tree(); }
  double find_largest_loss(size_t set, size_t metric, Workers& workers) override {
    return inner_->find_largest_loss(set, metric, workers);
  }
  int64_t add_losses(size_t set, double factor, Workers& workers) override {
    return inner_->add_losses(set, factor, workers);
  }
  void read_scores(size_t set, std::span<double> scores) override {
    inner_->read_scores(set, scores);
  }
  void write_scores(size_t set, std::span<const double> scores) override {
    inner_->write_scores(set, scores);
  }

 private:
  void call(double seconds) {
    if (is_card_) machine_.before_card_call();
    machine_.pass(seconds);
  }

  SimulatedMachine& machine_;
  bool is_card_;
  const Speed& speed_;
  const TrainingProblem& problem_;
  std::unique_ptr<RowPasses> inner_;
};

SimulatedMachine::SimulatedMachine()
    : on_cpu(tools_for({}).make_host_backend),
      on_card(on_cpu),
      card_passes(cpu::make_row_passes),
      make_group([this](int) { return std::make_unique<Group>(*this); }) {
  now = 0;
}

std::unique_ptr<TrainingBackend> SimulatedMachine::make_cpu_backend(const TrainingProblem& problem,
                                                                    Workers& workers) {
  return std::make_unique<Backend>(*this, false, problem, workers);
}

int SimulatedMachine::count_cards() {
  ++searches;
  if (cards == 0) throw DeviceError("no driver");
  return cards;
}

void SimulatedMachine::start_card(int /*card*/) {
  before_card_call();
  pass(start_seconds);
}

std::unique_ptr<TrainingBackend> SimulatedMachine::make_card_backend(const TrainingProblem& problem,
                                                                     int /*card*/,
                                                                     Workers& workers) {
  return std::make_unique<Backend>(*this, true, problem, workers);
}

std::unique_ptr<TrainingGroup> SimulatedMachine::make_card_group(int card) {
  return make_group(card);
}

std::unique_ptr<RowPasses> SimulatedMachine::make_cpu_passes(const TrainingProblem& problem,
                                                             Workers& workers) {
  return std::make_unique<Passes>(*this, false, problem, workers);
}

std::unique_ptr<RowPasses> SimulatedMachine::make_card_passes(const TrainingProblem& problem,
                                                              int /*card*/, Workers& workers) {
  return std::make_unique<Passes>(*this, true, problem, workers);
}

std::unique_ptr<TrainingBackend> SimulatedMachine::make_member_backend(
    const TrainingProblem& problem, std::unique_ptr<RowPasses> rows) {
  return cpu::make_member_backend(problem, std::move(rows));
}

double SimulatedMachine::seconds() { return now; }

void SimulatedMachine::in_background(std::function<Conclusion(Workers&)> work) {
  const double began = now;
  is_in_background = true;
  Workers workers(1);
  Conclusion conclusion = work(workers);
  is_in_background = false;
  const std::lock_guard lock(mutex_);
  pending_.push_back({std::exchange(now, began), std::move(conclusion)});
}

void SimulatedMachine::pass(double seconds) {
  now += seconds;
  while (!is_in_background) {
    std::unique_lock lock(mutex_);
    const auto first = std::ranges::min_element(pending_, {}, &Pending::due);
    if (first == pending_.end() || first->due > now) return;
    const Conclusion conclusion = std::move(first->conclusion);
    pending_.erase(first);
    lock.unlock();
    conclusion();
  }
}

void Simulation::favour_the_card() {
  machine.cpu_speed = {.per_level = 10};
  machine.card_speed = {.per_level = 0.01};
  machine.start_seconds = 0;
}

TrainerTools Simulation::tools(const AutoOptions& options) {
  TrainerTools tools = tools_for({});
  tools.make_backend = [this, options](const TrainingProblem& problem, Workers&) {
    return make_auto_backend(problem, fleet, options);
  };
  return tools;
}

Fit Simulation::fit(const Problem& problem, const Hooks& hooks) {
  Workers workers(1);
  Training training(problem.goal, problem.labelled(), problem.params, tools());
  training.run(hooks, workers);
  return std::move(training).finish().value();  // NOLINT(bugprone-unchecked-optional-access)
}

std::string devices_of(const Fit& fit) {
  std::string names;
  for (const Stretch& stretch : fit.report.stretches) {
    if (!stretch.is_pilot) names += (names.empty() ? "" : " ") + stretch.device;
  }
  return names;
}

}  // namespace hornbeam::testing
