#include "devices/harness.h"

#include <utility>

#include "base/error.h"
#include "devices/same_round.h"

namespace hornbeam {
namespace {

void require_agreement(bool agrees) {
  if (!agrees) throw DeviceError("it did not reproduce the CPU's rounds bit for bit");
}

class LoneHarness final : public Harness {
 public:
  explicit LoneHarness(Machine& machine) : machine_(machine) {}

  bool is_for_member() const override { return false; }

  std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                    Workers& workers) override {
    return machine_.make_cpu_backend(problem, workers);
  }

  std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem, int card,
                                                     Workers& workers) override {
    return machine_.make_card_backend(problem, card, workers);
  }

  double seconds() override { return machine_.seconds(); }

  double repeat(NotedRound& round, TrainingBackend& card, const TrainingProblem& problem,
                Workers& workers) override {
    const double began = seconds();
    const std::vector<RoundResult> results = card.run(round.settings, {&round.plan, 1}, workers);
    const double ended = seconds();
    require_agreement(results.size() == 1 && is_same_round(round.result, results[0], problem));
    return ended - began;
  }

 private:
  Machine& machine_;
};

class MemberHarness final : public Harness {
 public:
  MemberHarness(const TrainingProblem& problem, Machine& machine) : machine_(machine) {
    auto passes = std::make_unique<MeteredPasses>(machine);
    passes_ = passes.get();
    grower_ = machine.make_member_backend(problem, std::move(passes));
  }

  bool is_for_member() const override { return true; }

  std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                    Workers& workers) override {
    return std::make_unique<Backend>(*this, machine_.make_cpu_passes(problem, workers));
  }

  std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem, int card,
                                                     Workers& workers) override {
    return std::make_unique<Backend>(*this, machine_.make_card_passes(problem, card, workers));
  }

  double seconds() override { return machine_.seconds() - seconds_between_passes_; }

  void note_passes_in(Journal* journal) override { journal_ = journal; }

  double repeat(NotedRound& round, TrainingBackend& card, const TrainingProblem& /*problem*/,
                Workers& workers) override {
    Journal found;
    MeteredPasses passes(machine_);
    passes.use(static_cast<Backend&>(card).device(), &found);
    for (const auto& step : round.passes.steps) step(passes, workers);
    require_agreement(found.digest == round.passes.digest);
    return passes.seconds();
  }

 private:
  // One device's passes, which it lends to the grower for each run.
  class Backend final : public TrainingBackend {
   public:
    Backend(MemberHarness& harness, std::unique_ptr<RowPasses> device)
        : harness_(harness), device_(std::move(device)) {}

    int64_t rounds_per_wait() const override { return 1; }
    std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                                 Workers& workers) override {
      std::vector<RoundResult> results = harness_.run(*device_, settings, rounds, workers);
      times_.add(harness_.grower_->take_times());
      return results;
    }
    void read_scores(size_t set, std::span<double> scores) override {
      device_->read_scores(set, scores);
    }
    void write_scores(size_t set, std::span<const double> scores) override {
      device_->write_scores(set, scores);
    }
    PhaseTimes take_times() override { return std::exchange(times_, {}); }

    RowPasses& device() { return *device_; }

   private:
    MemberHarness& harness_;
    std::unique_ptr<RowPasses> device_;
    PhaseTimes times_;
  };

  std::vector<RoundResult> run(RowPasses& device, const TreeSettings& settings,
                               std::span<const RoundPlan> rounds, Workers& workers) {
    const auto outside_passes = [&] { return machine_.seconds() - passes_->seconds(); };
    const double before = outside_passes();
    passes_->use(device, std::exchange(journal_, nullptr));
    std::vector<RoundResult> results = grower_->run(settings, rounds, workers);
    seconds_between_passes_ += outside_passes() - before;
    return results;
  }

  Machine& machine_;
  std::unique_ptr<TrainingBackend> grower_;
  MeteredPasses* passes_ = nullptr;  // The grower's.
  Journal* journal_ = nullptr;
  double seconds_between_passes_ = 0;  // In scans and exchanges, and waiting for other members.
};

}  // namespace

std::shared_ptr<Harness> make_lone_harness(Machine& machine) {
  return std::make_shared<LoneHarness>(machine);
}

std::shared_ptr<Harness> make_member_harness(const TrainingProblem& problem, Machine& machine) {
  return std::make_shared<MemberHarness>(problem, machine);
}

}  // namespace hornbeam
