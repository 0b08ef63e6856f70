#include <algorithm>
#include <map>
#include <optional>

#include "cuda/grower.h"
#include "cuda/round.h"
#include "cuda/tuned.h"

namespace hornbeam::cuda {
namespace {

class Group final : public TrainingGroup {
 public:
  Group(int ordinal, const Tuning& tuning)
      : ordinal_(ordinal), card_(describe_card(ordinal)), tuning_(tuning) {}

  ~Group() override {
    if (!grower_) return;
    const DeviceScope scope(ordinal_, std::nothrow);
    grower_.reset();
  }

  std::unique_ptr<TrainingBackend> add(const TrainingProblem& problem, Workers& workers) override;
  void run(std::span<Errand> errands, Workers& workers) override;

  int ordinal() const { return ordinal_; }
  const Tuning& tuning() const { return tuning_; }

  // The card must be current.
  ResidentModel make_model(const TrainingProblem& problem, Workers& workers);

 private:
  std::shared_ptr<ResidentProblem> share(const TrainingProblem& problem, Workers& workers);

  int ordinal_;
  Card card_;
  Tuning tuning_;
  // An address means the same problem only while it has members.
  std::map<const TrainingProblem*, std::weak_ptr<ResidentProblem>> problems_;
  // With the grower's own. CUDA is slow to say, so it is asked again only when a member has joined.
  std::optional<int64_t> free_bytes_;
  std::optional<Grower> grower_;
};

class Member final : public TrainingBackend {
 public:
  Member(Group& group, const TrainingProblem& problem, Workers& workers) : group_(group) {
    const Stopwatch watch;
    const DeviceScope scope(group_.ordinal());
    model_ = std::make_unique<ResidentModel>(group_.make_model(problem, workers));
    times_[Phase::kCopies] = watch.seconds();
  }

  Member(std::unique_ptr<Group> group, const TrainingProblem& problem, Workers& workers)
      : Member(*group, problem, workers) {
    own_group_ = std::move(group);
  }

  ~Member() override {
    const DeviceScope scope(group_.ordinal(), std::nothrow);
    model_.reset();
  }

  // The caller lists the features of every tree of these rounds before it runs any.
  int64_t rounds_per_wait() const override {
    const TrainingProblem& problem = model_->problem().source();
    const size_t features = problem.training_set().bins.features.size();
    const auto list_bytes =
        static_cast<int64_t>(sizeof(std::vector<int32_t>) + features * sizeof(int32_t));
    return std::clamp<int64_t>(group_.tuning().plan_bytes / (problem.loss.outputs * list_bytes), 1,
                               model_->forecast.rounds);
  }

  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override {
    Errand errand{this, settings, rounds};
    group_.run({&errand, 1}, workers);
    return std::move(errand.results);
  }

  void read_scores(size_t set, std::span<double> scores) override {
    const Stopwatch watch;
    const DeviceScope scope(group_.ordinal());
    model_->read_scores(set, scores);
    times_[Phase::kCopies] += watch.seconds();
  }

  void write_scores(size_t set, std::span<const double> scores) override {
    const Stopwatch watch;
    const DeviceScope scope(group_.ordinal());
    model_->write_scores(set, scores);
    times_[Phase::kCopies] += watch.seconds();
  }

  PhaseTimes take_times() override { return std::exchange(times_, {}); }

  ResidentModel& model() { return *model_; }
  void add_times(const PhaseTimes& times) { times_.add(times); }

 private:
  std::unique_ptr<Group> own_group_;  // Only if it is a group of one.
  Group& group_;
  std::unique_ptr<ResidentModel> model_;
  PhaseTimes times_;
};

Member& member_of(const Errand& errand) { return static_cast<Member&>(*errand.member); }

std::unique_ptr<TrainingBackend> Group::add(const TrainingProblem& problem, Workers& workers) {
  return std::make_unique<Member>(*this, problem, workers);
}

ResidentModel Group::make_model(const TrainingProblem& problem, Workers& workers) {
  free_bytes_.reset();
  try {
    return {share(problem, workers), tuning_};
  } catch (const OutOfMemory&) {
    if (!grower_) throw;
  }
  // The next run makes do with what is left.
  grower_.reset();
  return {share(problem, workers), tuning_};
}

std::shared_ptr<ResidentProblem> Group::share(const TrainingProblem& problem, Workers& workers) {
  std::erase_if(problems_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<ResidentProblem> resident = problems_[&problem].lock();
  if (!resident) {
    problems_[&problem] = resident =
        std::make_shared<ResidentProblem>(problem, Use::kRounds, tuning_, workers);
  }
  return resident;
}

void Group::run(std::span<Errand> errands, Workers& workers) {
  RunTimes times;
  std::vector<Assignment> assignments;
  for (Errand& errand : errands) {
    errand.results.assign(errand.rounds.size(), {});
    if (!errand.rounds.empty()) assignments.emplace_back(member_of(errand).model(), errand);
  }
  if (assignments.empty()) return;
  const DeviceScope scope(ordinal_);
  try {
    if (!grower_) grower_.emplace(card_, tuning_);
    if (!free_bytes_) free_bytes_ = free_device_bytes() + grower_->held_bytes();
    for (const Crew& crew : form_crews(assignments, tuning_, *free_bytes_)) {
      grower_->run(crew, *free_bytes_, times, workers);
    }
  } catch (...) {
    grower_.reset();
    free_bytes_.reset();
    throw;
  }
  const PhaseTimes spent = times.settle();
  for (const Errand& errand : errands) member_of(errand).add_times(spent);
}

}  // namespace

void start_card(int ordinal) {
  require_device(ordinal);
  const DeviceScope scope(ordinal);
  load_training_kernels(describe_card(ordinal));
}

std::unique_ptr<TrainingGroup> make_training_group(int ordinal, const Tuning& tuning) {
  require_device(ordinal);
  return std::make_unique<Group>(ordinal, tuning);
}

std::unique_ptr<TrainingGroup> make_training_group(int ordinal) {
  return make_training_group(ordinal, Tuning{});
}

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem, int ordinal,
                                                       const Tuning& tuning, Workers& workers) {
  require_device(ordinal);
  return std::make_unique<Member>(std::make_unique<Group>(ordinal, tuning), problem, workers);
}

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem, int ordinal,
                                                       Workers& workers) {
  return make_training_backend(problem, ordinal, Tuning{}, workers);
}

}  // namespace hornbeam::cuda
