#include "cuda/resident_problem.h"

#include <algorithm>

#include "cuda/kernels.h"

namespace hornbeam::cuda {

ResidentProblem::ResidentProblem(const TrainingProblem& problem, const Card& card,
                                 const Tuning& tuning, Workers& workers) {
  const auto upload = [&]<class T>(DeviceArray<T>& array, const T* values, int64_t count) {
    array = DeviceArray<T>(count);
    stream_.upload(array.data(), values, count, tuning.upload_bytes, workers);
  };
  const int32_t outputs = problem.loss.outputs;
  upload(intercepts_, problem.intercepts.data(), outputs);

  for (const Dataset& set : problem.sets) {
    const BinnedMatrix& bins = set.bins;
    SetMemory& memory = sets_.emplace_back();
    upload(memory.codes, bins.codes.data(),
           bins.feature_count() * bins.padded_rows * bins.code_bytes);
    upload(memory.targets, set.targets.data(), bins.rows);
    upload(memory.weights, set.weights.data(), set.weights.empty() ? 0 : bins.rows);
    memory.scores = DeviceArray<double>(bins.rows * outputs);
    memory.row_losses = DeviceArray<double>(host_views_.empty() ? 0 : bins.rows);
    host_views_.push_back({memory.codes.data(), bins.padded_rows, static_cast<int32_t>(bins.rows),
                           bins.code_bytes, memory.targets.data(), memory.weights.data(),
                           memory.scores.data(), memory.row_losses.data()});
    launch_fill_scores(stream_.handle(), card, host_views_.back(), outputs, intercepts_.data());
  }
  upload(evaluation_, host_views_.data() + 1, std::ssize(host_views_) - 1);

  for (const FeatureCodes& codes : problem.training_set().bins.features) {
    host_missing_codes_.push_back(codes.missing_code());
  }
  upload(missing_codes_, host_missing_codes_.data(), std::ssize(host_missing_codes_));
  derivatives_ = DeviceArray<GradientPair>(problem.training_set().rows() * outputs);

  view_ = {.loss = problem.loss,
           .training = host_views_.front(),
           .evaluation = evaluation_.data(),
           .evaluation_sets = static_cast<int32_t>(evaluation_.size()),
           .most_rows = std::ranges::max(host_views_, {}, &Set::rows).rows,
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
