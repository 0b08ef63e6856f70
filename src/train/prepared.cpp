#include "train/prepared.h"

#include <algorithm>

#include "train/checks.h"
#include "train/drop_in_baseline.h"
#include "train/feature_rules.h"
#include "train/queries.h"
#include "train/warm_up.h"

namespace hornbeam {
namespace {

// A feature with one value varies if any member lacks it in some row.
void agree_on_missing_values(std::span<FeatureCodes> features, const Cluster& cluster) {
  std::vector<int64_t> members;
  for (const FeatureCodes& feature : features) members.push_back(feature.has_missing ? 1 : 0);
  cluster.sum(members);
  for (size_t i = 0; i < features.size(); ++i) features[i].has_missing = members[i] > 0;
}

}  // namespace

Prepared::Prepared(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
                   bool has_outside_objective, const TrainerTools& tools, Workers& workers)
    : goal_(goal), sets_(std::move(sets)) {
  const Loss loss = choose_loss(goal, sets_[0].target_columns, params);
  evaluation_ = Evaluation(loss, params, sets_[0], workers);
  problem_.metrics = evaluation_.metrics();
  add_training_set(loss, params, tools, workers);
  if ((has_outside_objective || workers.cluster().any(!sets_[0].margins.empty())) &&
      !names_intercepts(params)) {
    std::ranges::fill(problem_.intercepts, 0);
  }
  for (const LabelledTable& set : std::span(sets_).subspan(1)) {
    add_evaluation_set(set, params, tools, workers);
  }
  varying_columns_ = add_feature_rules(problem_, features_, sets_[0].table.features(), params);
}

Model Prepared::empty_model() const {
  return {goal_.task, problem_.loss.objective, problem_.loss.link, sets_[0].table.features(),
          problem_.intercepts};
}

void Prepared::add_training_set(const Loss& loss, const Params& params, const TrainerTools& tools,
                                Workers& workers) {
  const LabelledTable& set = sets_[0];
  Weights weights = normalise_weights(set, workers);
  Queries queries = queries_of(set);
  const Baseline baseline = find_baseline(loss, set, weights, params, workers);
  const auto warm_up = [&](std::span<const int32_t> left_out) {
    return warm_up_scores(goal_, set, left_out, params, tools, workers);
  };
  features_ = Features({set, weights, baseline, warm_up}, params, workers);
  units_ = baseline.units;
  problem_.loss = baseline.loss;
  problem_.levels = baseline.levels;
  problem_.loss.levels = problem_.levels.data();
  problem_.intercepts = baseline.intercepts;
  add_gains(queries, set.targets, problem_.loss, params, problem_.discounts);
  BinnedMatrix bins = tools.bin(features_.view(set.table, true), features_.cuts(), workers);
  agree_on_missing_values(bins.features, workers.cluster());
  add_dataset(set,
              {std::move(bins), set.targets, std::move(weights.normalised), std::move(queries)},
              workers);
}

void Prepared::add_evaluation_set(const LabelledTable& set, const Params& params,
                                  const TrainerTools& tools, Workers& workers) {
  Weights weights = normalise_weights(set, workers);
  Queries queries = queries_of(set);
  evaluation_.check_set(set, params, workers);
  if (!params.ties_keep_order) put_ties_in_worst_order(queries, set.targets);
  add_metric_scales(queries, set.targets, weights, problem_);
  evaluation_.add_set(set, weights, queries, workers);
  BinnedMatrix bins = tools.bin(features_.view(set.table, false), features_.cuts(), workers);
  add_dataset(set,
              {std::move(bins), set.targets, std::move(weights.normalised), std::move(queries)},
              workers);
}

void Prepared::add_dataset(const LabelledTable& set, Dataset binned, const Workers& workers) {
  binned.row_numbers = set.row_numbers;
  binned.all_rows = workers.cluster().sum(set.table.rows);
  problem_.sets.push_back(std::move(binned));
}

Queries Prepared::queries_of(const LabelledTable& set) {
  Queries queries = group_queries(set.queries);
  if (queries.longest > std::ssize(problem_.discounts)) {
    problem_.discounts = rank_discounts(queries.longest);
  }
  return queries;
}

}  // namespace hornbeam
