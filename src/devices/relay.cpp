#include "devices/relay.h"

#include "base/error.h"

namespace hornbeam {

SetScores read_all_scores(TrainingBackend& backend, const TrainingProblem& problem) {
  SetScores scores;
  for (size_t set = 0; set < problem.sets.size(); ++set) {
    backend.read_scores(set, scores.emplace_back(problem.sets[set].rows() * problem.loss.outputs));
  }
  return scores;
}

void write_all_scores(TrainingBackend& backend, const SetScores& scores) {
  for (size_t set = 0; set < scores.size(); ++set) backend.write_scores(set, scores[set]);
}

Relay::Relay(const TrainingProblem& problem, Fleet& fleet, std::shared_ptr<Harness> harness)
    : problem_(problem), fleet_(fleet), harness_(std::move(harness)) {
  workload_.kind.is_member = harness_->is_for_member();
}

void Relay::expect(const Outlook& outlook, Workers& workers) {
  const Workload before = std::exchange(workload_, workload_.with_trees(outlook.settings));
  workload_.kind.waits_each_round = outlook.waits_each_round;
  if (workload_.levels != before.levels) cpu_meter_.rescale(workload_.work() / before.work());
  if (!has_failed_) choose_device(outlook, workers);
  if (!has_started()) move_to_cpu({}, workers);
}

void Relay::describe(Placement& placement) {
  placement.device = placement_.device;
  placement.reason = placement_.reason;
  placement.warnings = std::exchange(placement_.warnings, {});
}

int64_t Relay::rounds_per_wait() const { return has_started() ? current_->rounds_per_wait() : 1; }

std::vector<RoundResult> Relay::run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                                    Workers& workers) {
  std::vector<RoundResult> results;
  on_current([&] { results = current_->run(settings, rounds, workers); });
  seconds_ += unmetered_seconds_;
  PaceMeter& meter = card_ && is_on_card() ? card_->meter : cpu_meter_;
  meter.add_run(std::ssize(rounds), std::exchange(unmetered_seconds_, 0));
  return results;
}

void Relay::read_scores(size_t set, std::span<double> scores) {
  on_current([&] { current_->read_scores(set, scores); });
}

void Relay::write_scores(size_t set, std::span<const double> scores) {
  on_current([&] { current_->write_scores(set, scores); });
}

PhaseTimes Relay::take_times() {
  if (cpu_) times_.add(cpu_->take_times());
  if (card_) times_.add(card_->backend->take_times());
  return std::exchange(times_, {});
}

void Relay::open_card(int card, const std::function<std::unique_ptr<TrainingBackend>()>& make) {
  survives(card, [&] {
    const double began = harness_->seconds();
    CardBackend opened{card, nullptr, make()};
    opened.meter.add_setup(harness_->seconds() - began);
    hold_card(std::move(opened));
  });
}

void Relay::move_to_card(std::string reason) {
  if (!card_) return;
  const SetScores scores = has_started() ? read_all_scores(*current_, problem_) : SetScores();
  TrainingBackend& backend = *card_->backend;
  const int card = card_->card;
  if (!survives(card, [&] { write_all_scores(backend, scores); })) return;
  current_ = &backend;
  placement_.device = card_name(card);
  explain(std::move(reason));
}

void Relay::move_to_cpu(std::string reason, Workers& workers) {
  if (!cpu_) {
    const double began = harness_->seconds();
    cpu_ = harness_->make_cpu_backend(problem_, workers);
    cpu_meter_.add_setup(harness_->seconds() - began);
  }
  if (is_on_card()) {
    SetScores scores;
    on_current([&] { scores = read_all_scores(*current_, problem_); });
    write_all_scores(*cpu_, scores);
    unmetered_seconds_ = 0;
  }
  current_ = cpu_.get();
  placement_.device = "cpu";
  explain(std::move(reason));
}

void Relay::hold_card(CardBackend card) { card_ = std::move(card); }

void Relay::drop_card() {
  if (!card_) return;
  if (is_on_card()) current_ = nullptr;
  times_.add(card_->backend->take_times());
  card_.reset();
}

void Relay::explain(std::string reason) {
  if (!has_failed_) placement_.reason = std::move(reason);
}

bool Relay::survives(int card, const std::function<void()>& call) {
  const std::optional<std::string> failure = fleet_.attempt(card, workload_.cells(), call);
  if (!failure) return true;
  drop_card();
  placement_.warnings.push_back(*failure);
  explain(*failure);
  has_failed_ = true;
  return false;
}

void Relay::on_current(const std::function<void()>& call) {
  const double began = harness_->seconds();
  if (!card_ || !is_on_card()) {
    call();
  } else if (!survives(card_->card, call)) {
    if (harness_->is_for_member()) throw DeviceError(placement_.reason);
    throw ScoresLost();
  }
  unmetered_seconds_ += harness_->seconds() - began;
}

}  // namespace hornbeam
