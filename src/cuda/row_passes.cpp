// A card as a member of a cluster.
#include <memory>
#include <vector>

#include "cuda/round.h"
#include "cuda/tree_passes.h"
#include "cuda/tuned.h"

namespace hornbeam::cuda {
namespace {

class CardRows final : public RowPasses {
 public:
  CardRows(const TrainingProblem& problem, int ordinal, const Tuning& tuning, Workers& workers) {
    const DeviceScope scope(ordinal);
    auto station = std::make_unique<Station>(problem, ordinal, tuning, workers);
    tree_ = std::make_unique<CardTree>(*station);
    station_ = std::move(station);
  }

  ~CardRows() override {
    const DeviceScope scope(station_->ordinal, std::nothrow);
    station_->stream().finish();
    tree_.reset();
    station_.reset();
  }

  void derive(const RoundPlan& plan, Workers& /*workers*/) override {
    const DeviceScope scope(station_->ordinal);
    const std::span<const GradientPair> outside = plan.outside_gradients;
    if (!outside.empty()) {
      station_->stream().upload(station_->wave.derivatives.data, outside.data(),
                                std::ssize(outside));
      station_->ferry.wait();
    }
    station_->desk.control = {};
    station_->desk.round = {plan.row_sample, plan.gradient_sample, !outside.empty()};
    station_->send_desk();
    Wave wave = station_->wave;
    wave.batch.records = station_->round_records;
    station_->stream().zero(wave.batch.records, wave.outputs);
    start_round(station_->launcher(wave));
  }

  TreePasses& tree() override { return *tree_; }

  double find_largest_loss(size_t set, size_t metric, Workers& workers) override {
    if (!station_->losses_are_current) measure_all_sets(workers);
    latest_metrics_.resize(station_->problem().sets.size());
    latest_metrics_[set] = static_cast<int32_t>(metric);
    return losses_[(set - 1) * station_->problem().metrics.size() + metric].largest;
  }

  int64_t add_losses(size_t set, double factor, Workers& workers) override {
    const DeviceScope scope(station_->ordinal);
    int64_t* quanta = &station_->desk_on_card()->loss_quanta;
    station_->stream().zero(quanta, 1);
    launch_add_losses(station_->launcher(), static_cast<int32_t>(set) - 1, latest_metrics_[set],
                      factor, quanta);
    return station_->ferry.read(quanta, workers);
  }

  void read_scores(size_t set, std::span<double> scores) override {
    const DeviceScope scope(station_->ordinal);
    station_->model.read_scores(set, scores);
  }

  void write_scores(size_t set, std::span<const double> scores) override {
    const DeviceScope scope(station_->ordinal);
    station_->losses_are_current = false;
    station_->model.write_scores(set, scores);
  }

 private:
  // The kernels take every set and metric at once, and keep all their values.
  void measure_all_sets(Workers& workers) {
    const DeviceScope scope(station_->ordinal);
    LossSum* sums = station_->wave.batch.losses;
    const int32_t count = station_->wave.round_losses;
    station_->desk.control.finished_waves = 1;
    station_->send_desk();
    station_->stream().zero(sums, count);
    measure_losses(station_->launcher());
    station_->ferry.fetch(sums, count, [this](std::span<const LossSum> found) {
      losses_.assign(found.begin(), found.end());
    });
    station_->ferry.wait(workers);
    station_->losses_are_current = true;
  }

  // Both end while the card is current.
  std::unique_ptr<Station> station_;
  std::unique_ptr<CardTree> tree_;
  std::vector<LossSum> losses_;
  std::vector<int32_t> latest_metrics_;  // By set.
};

}  // namespace

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, int ordinal,
                                           const Tuning& tuning, Workers& workers) {
  require_device(ordinal);
  return std::make_unique<CardRows>(problem, ordinal, tuning, workers);
}

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, int ordinal,
                                           Workers& workers) {
  return make_row_passes(problem, ordinal, Tuning{}, workers);
}

}  // namespace hornbeam::cuda
