#include "train/warm_up.h"

#include <algorithm>

#include "train/checks.h"
#include "train/hold_out.h"

namespace hornbeam {
namespace {

constexpr int64_t kRounds = 12;
constexpr double kRate = 0.4;
constexpr int64_t kDepth = 4;
constexpr int64_t kFewestLeafRows = 20;  // So that no row explains its own target away.
constexpr double kEnoughRows = 16384;

}  // namespace

RowVector<double> warm_up_scores(Goal goal, LabelledTable set, std::span<const int32_t> left_out,
                                 const Params& params, TrainerTools tools, Workers& workers) {
  Params quick;
  quick.learning_rate = kRate;
  quick.max_depth = kDepth;
  quick.min_samples_leaf = kFewestLeafRows;
  if (goal.task == Task::kRanking) {
    goal = {Task::kRegression};
    set.queries = {};
  } else {
    copy_objective(params, quick);
  }
  const auto categorical =
      column_positions(params.categorical_features, set.table.features(), "categorical_features");
  const Table whole = std::exchange(set.table, {set.table.rows, {}});
  for (int32_t column = 0; column < whole.features(); ++column) {
    if (std::ranges::binary_search(left_out, column)) continue;
    if (std::ranges::binary_search(categorical, column)) {
      quick.categorical_features.push_back(set.table.features());
    }
    set.table.columns.push_back(whole.columns[column]);
  }
  if (set.table.columns.empty()) return {};

  const auto rows = static_cast<double>(workers.cluster().sum(set.weighty_rows()));
  const double spare = std::max(1 - kEnoughRows / rows, 0.0);
  const auto seed = static_cast<uint64_t>(params.random_state.value_or(0));
  const Subset sample(set, divide_rows(set, goal, {spare, 0, seed}, workers).kept, workers);
  tools.make_backend = tools.make_host_backend;
  Trainer trainer(goal, {sample.set()}, quick, tools, workers);
  trainer.run(kRounds, workers);
  return predict_set(trainer.model(), encoded_inputs(trainer.model(), set.table), set.margins,
                     Scale::kRaw, tools, workers);
}

}  // namespace hornbeam
