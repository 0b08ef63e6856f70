#include "cuda/resident_problem.h"

#include <algorithm>

#include "cuda/kernels.h"

namespace hornbeam::cuda {

ResidentProblem::ResidentProblem(const TrainingProblem& problem, const Card& card,
                                 const Tuning& tuning, Workers& workers) {
  const auto copy_of = [&]<class T>(const T* values, int64_t count) {
    DeviceArray<T> array(count);
    stream_.upload(array.data(), values, count, tuning.upload_bytes, workers);
    return array;
  };
  const int32_t outputs = problem.loss.outputs;
  intercepts_ = copy_of(problem.intercepts.data(), outputs);

  std::vector<Set> views;
  for (const Dataset& set : problem.sets) {
    const BinnedMatrix& bins = set.bins;
    SetMemory& memory = sets_.emplace_back();
    memory.codes =
        copy_of(bins.codes.data(), bins.feature_count() * bins.padded_rows * bins.code_bytes);
    memory.targets = copy_of(set.targets.data(), bins.rows);
    memory.weights = copy_of(set.weights.data(), set.weights.empty() ? 0 : bins.rows);
    memory.scores = DeviceArray<double>(bins.rows * outputs);
    memory.row_losses = DeviceArray<double>(views.empty() ? 0 : bins.rows);
    views.push_back({memory.codes.data(), bins.padded_rows, static_cast<int32_t>(bins.rows),
                     bins.code_bytes, memory.targets.data(), memory.weights.data(),
                     memory.scores.data(), memory.row_losses.data()});
    launch_fill_scores(stream_.handle(), card, views.back(), outputs, intercepts_.data());
  }
  evaluation_ = copy_of(views.data() + 1, std::ssize(views) - 1);

  std::vector<int32_t> missing_codes;
  for (const FeatureCodes& codes : problem.training_set().bins.features) {
    missing_codes.push_back(codes.missing_code());
  }
  missing_codes_ = copy_of(missing_codes.data(), std::ssize(missing_codes));
  derivatives_ = DeviceArray<GradientPair>(problem.training_set().rows() * outputs);

  view_ = {.loss = problem.loss,
           .training = views.front(),
           .evaluation = evaluation_.data(),
           .evaluation_sets = static_cast<int32_t>(evaluation_.size()),
           .most_rows = std::ranges::max(views, {}, &Set::rows).rows,
           .first_global_row = problem.first_global_row,
           .missing_codes = missing_codes_.data(),
           .derivatives = derivatives_.data()};
  stream_.wait(workers);
}

void ResidentProblem::read_scores(size_t set, std::span<double> scores) {
  const DeviceArray<double>& resident = sets_.at(set).scores;
  stream_.download(scores.data(), resident.data(), resident.size());
  stream_.wait();
}

void ResidentProblem::write_scores(size_t set, std::span<const double> scores) {
  const DeviceArray<double>& resident = sets_.at(set).scores;
  stream_.upload(resident.data(), scores.data(), resident.size());
  stream_.wait();
}

}  // namespace hornbeam::cuda
