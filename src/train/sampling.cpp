#include "train/sampling.h"

#include <algorithm>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr double kAutoGradientShare = 0.3;

// At least one.
uint32_t share_of(uint32_t count, double share, const Params& params) {
  // The least nudge keeps 0.29 of 100 from becoming 28.
  const double nudge = params.rounds_columns_to_nearest ? 0.5 : 1e-7;
  return std::min(std::max(static_cast<uint32_t>(share * count + nudge), 1U), count);
}

std::vector<int32_t> drawn_features(const TrainingProblem& problem, const Lottery& lottery) {
  const std::vector<FeatureCodes>& codes = problem.training_set().bins.features;
  std::vector<int32_t> features;
  features.reserve(lottery.kept);
  for (int32_t feature = 0; feature < std::ssize(codes); ++feature) {
    if (codes[feature].used_codes() > 1 &&
        lottery.draw(problem.feature_rules[feature].position) < lottery.kept) {
      features.push_back(feature);
    }
  }
  return features;
}

}  // namespace

bool samples_by_gradient(const Params& params) {
  const std::string& method = params.sampling_method;
  if (method != "auto" && method != "uniform" && method != "gradient") {
    refuse(R"(sampling_method must be "uniform", "gradient" or "auto"; got ")", method, '"');
  }
  return method == "gradient";
}

RoundPlan plan_round(const TrainingProblem& problem, uint32_t varying_columns, const Params& params,
                     int64_t round) {
  const auto seed = static_cast<uint64_t>(params.random_state.value_or(0));
  const uint64_t row_key =
      random_key(seed, Purpose::kRowSample, round / params.rounds_per_row_sample);
  const bool by_gradient = samples_by_gradient(params);
  const double share = round < params.first_sampled_round
                           ? 1
                           : params.subsample.value_or(by_gradient ? kAutoGradientShare : 1);
  RoundPlan plan;
  if (by_gradient) {
    plan.gradient_sample = {row_key, static_cast<float>(share)};
  } else {
    plan.row_sample = {row_key, highest_draw(share),
                       highest_draw(params.positive_subsample.value_or(share))};
  }
  ColumnSample sample{0, varying_columns};
  sample.per_tree = share_of(varying_columns, params.colsample_bytree, params);
  sample.per_level = share_of(sample.per_tree, params.colsample_bylevel, params);
  sample.per_node = share_of(sample.per_level, params.colsample_bynode.value_or(1), params);
  sample.retires =
      params.retires_columns && varying_columns <= kMostRetiringColumns && !sample.varies_by_node();
  const int32_t outputs = problem.loss.outputs;
  for (int32_t output = 0; output < outputs; ++output) {
    sample.key = random_key(seed, Purpose::kColumnSample, round * outputs + output);
    plan.column_samples.push_back(sample);
    plan.features.push_back(drawn_features(problem, sample.of_tree()));
  }
  return plan;
}

}  // namespace hornbeam
