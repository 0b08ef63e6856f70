#include "devices/auto_backend.h"

#include <algorithm>
#include <iomanip>

#include "base/error.h"
#include "devices/trial.h"

namespace hornbeam {
namespace {

// No core is faster, so work that seems long at this rate is long.
constexpr double kLeastSecondsPerAddition = 1e-10;

constexpr double kSecondsBetweenLooks = 0.002;
constexpr int64_t kFewestRoundsForTrial = 4;
constexpr int64_t kRoundsToTimeCpu = 3;
constexpr double kProbeSeconds = 0.001;  // Long beside a wait for the card.

std::string comparison(int card, const Timing& timing) {
  const auto time = [](double seconds) {
    const double milliseconds = seconds * 1e3;
    return milliseconds < 10 ? message(std::setprecision(2), milliseconds, " ms")
                             : message(std::lround(milliseconds), " ms");
  };
  return message("a round takes ", time(timing.card.round), " on ", card_name(card), " and ",
                 timing.cpu_is_measured ? "" : "about ", time(timing.cpu.round), " on the CPU");
}

bool card_has_faster_rounds(const Timing& timing) {
  return timing.handicap() * timing.card.round < timing.cpu.round;
}

bool card_wins(const Timing& timing, int64_t rounds) {
  const auto count = static_cast<double>(rounds);
  return timing.handicap() * timing.card.of(count) < timing.cpu.of(count);
}

std::string why_not(int card, const Timing& timing) {
  const bool is_faster = timing.card.round < timing.cpu.round;
  return comparison(card, timing) + (is_faster ? ", which would not repay moving there" : "");
}

std::string why_stay(int card, const Timing& timing, int64_t rounds) {
  return card_wins(timing, rounds) ? "the GPUs were kept for other fits of the batch"
                                   : why_not(card, timing);
}

class AutoBackend final : public Relay {
 public:
  AutoBackend(const TrainingProblem& problem, Fleet& fleet, AutoOptions options)
      : Relay(problem, fleet,
              options.is_member ? make_member_harness(problem, fleet.machine())
                                : make_lone_harness(fleet.machine())),
        options_(std::move(options)) {}

  ~AutoBackend() override {
    try {
      count_work();
      record_card();
    } catch (const std::bad_alloc&) {
      // Only a timing is lost.
    }
  }

  void describe(Placement& placement) override {
    Relay::describe(placement);
    std::ranges::move(warnings_, std::back_inserter(placement.warnings));
    warnings_.clear();
  }

  // A card that has not been timed on this fit gets few rounds, in case it is slow.
  int64_t rounds_per_wait() const override {
    const int64_t wanted = Relay::rounds_per_wait();
    if (!is_on_card() || card_pace()) return wanted;
    if (!card_has_run()) return 1;
    const double probe = std::clamp(kProbeSeconds / timing().card.round, 1.0, 16.0);
    return std::min(wanted, static_cast<int64_t>(probe));
  }

  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override {
    if (is_noting_rounds()) trial_->await_round();
    std::vector<RoundResult> results = Relay::run(settings, rounds, workers);
    for (size_t round = 0; is_noting_rounds() && round < rounds.size(); ++round) {
      trial_->add_round(settings, rounds[round], results[round]);
      if (!trial_->needs_rounds()) trial_->launch(timing());
    }
    return results;
  }

  void write_scores(size_t set, std::span<const double> scores) override {
    if (is_noting_rounds()) trial_.reset();
    Relay::write_scores(set, scores);
  }

 private:
  void choose_device(const Outlook& outlook, Workers& workers) override {
    threads_ = workers.size();
    if (!has_started()) {
      begin(outlook.rounds, workers);
    } else if (is_on_card()) {
      watch_card(outlook.rounds, workers);
    } else if (trial_) {
      watch_trial(outlook.rounds);
    } else if (holds_card()) {
      return_to_card(outlook.rounds);
    } else if (seconds() >= next_look_ && cpu_pace()) {
      next_look_ = seconds() + kSecondsBetweenLooks;
      look_for_card(outlook.rounds);
    }
  }

  void begin(int64_t rounds, Workers& workers) {
    const Fleet::Status status = fleet().status(options_.card_number);
    const std::optional<Timing> forecast = fleet().forecast(status.card, workload(), threads_);
    if (forecast) guess_ = *forecast;
    if (forecast && card_wins(*forecast, rounds) && may_move()) {
      take_card(status.card, "earlier fits showed that " + comparison(status.card, *forecast),
                workers);
      if (is_on_card()) return;
    }
    move_to_cpu(forecast ? why_stay(status.card, *forecast, rounds) : "", workers);
    attend_to(status, static_cast<double>(rounds) * workload().work() * kLeastSecondsPerAddition);
  }

  void look_for_card(int64_t rounds) {
    const Fleet::Status status = fleet().status(options_.card_number);
    const double coming_work = static_cast<double>(rounds) * timing().cpu.round * threads_;
    attend_to(status, coming_work);
    if (status.readiness != Readiness::kUntested && status.readiness != Readiness::kTrusted) return;
    std::optional<Timing> forecast = fleet().forecast(status.card, workload(), threads_);
    if (forecast) {
      guess_ = *forecast;
      if (!may_move() || !card_wins(timing(), rounds))
        explain(why_stay(status.card, timing(), rounds));
    } else if (!fleet().has_room(status.card, workload())) {
      explain(card_name(status.card) + " has had too little memory for data of this size");
    }
    // A card that is known to win is prepared whatever trials have cost.
    const bool is_promising = forecast && may_move() && card_wins(timing(), rounds);
    if (rounds >= kFewestRoundsForTrial &&
        fleet().begin_trial(status.card, workload(), is_promising ? INFINITY : coming_work)) {
      trial_ = std::make_shared<Trial>(fleet(), harness(), status.card, problem(), cpu());
      if (is_promising || !forecast)
        explain(card_name(status.card) + " was being checked and timed");
    }
  }

  // Starts a cold card if there is enough work, done and coming.
  void attend_to(const Fleet::Status& status, double coming_work) {
    count_work();
    collect_warnings();
    if (status.readiness == Readiness::kCold &&
        !fleet().start_if_repaid(status.card, coming_work, options_.device)) {
      explain("there was too little work to repay starting a GPU");
    } else if (status.readiness == Readiness::kCold || status.readiness == Readiness::kStarting) {
      explain("the search for a GPU, and its start, had not finished");
    } else if (status.readiness == Readiness::kUnusable) {
      explain(status.trouble);
    } else if (status.readiness == Readiness::kUntested) {
      explain(card_name(status.card) + " had not yet been checked against the CPU");
    }
  }

  void watch_trial(int64_t rounds) {
    if (!trial_->is_over()) return;
    const std::shared_ptr<Trial> trial = std::exchange(trial_, nullptr);
    collect_warnings();
    std::optional<CardBackend> tried = trial->take_backend();
    if (!tried) return explain(trial->failure());
    hand_over_seconds_ = trial->hand_over_seconds();
    hold_card(std::move(*tried));
    return_to_card(rounds);
  }

  // The card is ready and timed, and the CPU has the model.
  void return_to_card(int64_t rounds) {
    if (!cpu_pace()) return;
    Timing now = timing();
    now.cpu.setup = 0;
    now.card.setup = 2 * hand_over_seconds_;
    if (card_wins(now, rounds) && may_move()) return move_to_card(comparison(held_card(), now));
    explain(why_stay(held_card(), now, rounds));
    record_card();
    drop_card();
  }

  void watch_card(int64_t rounds, Workers& workers) {
    if (!card_pace()) return;
    count_work();
    const Timing now = timing();
    if (!card_has_faster_rounds(now)) return move_to_cpu(why_not(held_card(), now), workers);
    const double cost = now.cpu.of(kRoundsToTimeCpu) * threads_;
    if (!now.cpu_is_measured && rounds > kRoundsToTimeCpu && fleet().spend_on_timing(cost)) {
      move_to_cpu("the CPU's pace was only a guess, and so was being timed", workers);
    }
  }

  void take_card(int number, std::string reason, Workers& workers) {
    open_card(number, [&] { return harness()->make_card_backend(problem(), number, workers); });
    move_to_card(std::move(reason));
  }

  // What this fit has measured, and a forecast for the rest.
  Timing timing() const {
    Timing now = guess_.scaled_to(workload(), threads_);
    if (const std::optional<Pace> pace = cpu_pace()) {
      now.cpu = *pace;
      now.cpu_is_measured = true;
    }
    now.card = card_pace().value_or(now.card);
    return now;
  }

  void record_card() {
    if (!card_pace()) return;
    Timing now = timing();
    now.cpu_is_measured = cpu_pace().has_value();
    fleet().record(held_card(), now);
  }

  void count_work() {
    fleet().add_work((seconds() - std::exchange(counted_seconds_, seconds())) * threads_);
  }

  void collect_warnings() {
    std::ranges::move(fleet().take_warnings(), std::back_inserter(warnings_));
  }

  bool may_move() const { return !options_.may_move || options_.may_move(); }
  bool is_noting_rounds() const { return trial_ && trial_->needs_rounds(); }

  AutoOptions options_;
  int threads_ = 1;
  Timing guess_;
  std::shared_ptr<Trial> trial_;
  double hand_over_seconds_ = 0;
  double next_look_ = 0;
  double counted_seconds_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<TrainingBackend> make_auto_backend(const TrainingProblem& problem, Fleet& fleet,
                                                   AutoOptions options) {
  return std::make_unique<AutoBackend>(problem, fleet, std::move(options));
}

}  // namespace hornbeam
