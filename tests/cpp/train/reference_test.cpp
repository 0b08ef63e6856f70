#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "reference/plain_metrics.h"
#include "reference/tree_audit.h"

namespace hornbeam::testing {
namespace {

struct Trained {
  Trainer trainer;
  std::vector<bool> wide_rounds;
};

Trained train_in_steps(const Problem& problem) {
  Workers workers(1);
  Trained trained{make_trainer(problem.goal, problem.labelled(), problem.params, workers)};
  const History& history = trained.trainer.history();
  for (int64_t round = 0; round < problem.params.n_estimators.number; ++round) {
    const int64_t before = history.wide_trees;
    trained.trainer.run(1, workers);
    trained.wide_rounds.push_back(history.wide_trees == before + problem.loss().outputs);
  }
  return trained;
}

Problem auditable_problem(uint64_t seed) {
  Problem problem = random_problem(seed, seed % 10 == 0 ? 5000 : 700);
  Params& params = problem.params;
  params.n_estimators = params.n_estimators.value_or(3);
  params.monotone_constraints.clear();
  params.sampling_method = "uniform";
  params.category_penalty = 0;
  // Measuring each swap afresh takes time in proportion to the query's size.
  const std::vector<int64_t>& queries = problem.sets[0].queries;
  if (!queries.empty() && std::ranges::count(queries, queries[0]) > 100) {
    params.ranking_depth = std::min<int64_t>(params.ranking_depth.value_or(2), 3);
  }
  return problem;
}

void expect_plain_metrics(const Problem& problem, const Model& model, const History& history) {
  const reference::Formula formula(problem);
  for (size_t set = 1; set < problem.sets.size(); ++set) {
    const Rows& rows = problem.sets[set];
    for (const int64_t rounds : std::set{int64_t{1}, model.rounds()}) {
      const std::vector<double> scores = reference::raw_scores(model, rows, rounds);
      for (size_t metric = 0; metric < history.metrics.size(); ++metric) {
        const std::string& name = history.metrics[metric];
        const double expected = reference::metric(name, formula, problem.params, rows, scores);
        // These are small differences of terms near one, or near the targets.
        const double floor = name == "log_loss" ? 1e-14
                             : name.ends_with("deviance")
                                 ? 1e-13 * std::max(1.0, std::ranges::max(rows.targets))
                                 : 0;
        EXPECT_NEAR(history.values[set - 1][metric][rounds - 1], expected, 1e-6 * expected + floor)
            << name << " of set " << set << " after " << rounds << " rounds";
      }
    }
  }
}

TEST(Reference, AgreesOnEverySplitLeafAndMetric) {
  std::map<Objective, reference::Audit> audits;
  std::set<std::string> metrics;
  int64_t wide_trees = 0;
  for (uint64_t seed = 0; seed < 500 && !HasFailure(); ++seed) {
    const Problem problem = auditable_problem(seed);
    SCOPED_TRACE(message("seed ", seed, ": ", problem.description()));
    const auto [trainer, wide_rounds] = train_in_steps(problem);
    const Model& model = trainer.model();
    const History& history = trainer.history();
    reference::audit_model(problem, trainer.features(), model, wide_rounds,
                           audits[model.objective]);
    expect_plain_metrics(problem, model, history);
    wide_trees += history.wide_trees;
    if (problem.sets.size() > 1) metrics.insert(history.metrics.begin(), history.metrics.end());
  }
  // The tolerances must not be what passes the test.
  EXPECT_EQ(audits.size(), size_t{std::popcount(kObjectivesWith<trait::kOffered>)});
  for (const auto& [objective, audit] : audits) {
    EXPECT_GT(audit.sharp_splits, std::max<int64_t>(audit.splits / 8, 200))
        << facts_of(objective).name << " has " << audit.splits;
  }
  EXPECT_EQ(metrics.size(), 17U);  // Three have a cut-off.
  EXPECT_GT(wide_trees, 100);
}

// More rows than one task sorts, and scores that are nearly all tied or nearly all distinct.
TEST(Reference, AgreesOnOrderedMetricsOfManyRows) {
  Problem problem = make_problem({.rows = 17000, .classes = 2, .evaluation_sets = 1}, 1);
  problem.params.n_estimators = 8;
  problem.params.eval_metric = {"auc", "average_precision"};
  Rows& rows = problem.sets[1];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.weights.push_back(static_cast<double>(row % 4));
    rows.targets[row] *= row % 5 == 0 ? 0.7 : row % 5 == 1 ? 1 : 0;
  }
  const Fit fit = problem.fit();
  expect_plain_metrics(problem, fit.model, fit.history);
}

TEST(Reference, InterceptsHaveTheLeastLoss) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Problem problem = random_problem(seed, 300);
    if (problem.goal.task == Task::kRanking) continue;
    problem.sets.resize(1);
    problem.params.early_stopping_rounds = kNone;
    Rows& rows = problem.sets[0];
    rows.margins.clear();
    Workers workers(1);
    const Model model =
        make_trainer(problem.goal, problem.labelled(), problem.params, workers).model();
    const reference::Formula formula(problem);
    const std::vector<double> scores = reference::raw_scores(model, rows, 0);
    const bool is_huber = model.objective == Objective::kHuber;
    for (int output = 0; output < model.outputs(); ++output) {
      const auto slopes = reference::slopes(formula, rows, scores, output);
      std::vector<reference::Weighed> targets;
      double sum = 0;
      double size = 0;
      for (int64_t row = 0; row < rows.size(); ++row) {
        const double weight = reference::weight_of(rows, row);
        targets.push_back({reference::target_of(rows, row, output), weight});
        sum += weight * slopes[row].gradient;
        size += weight * (std::abs(slopes[row].gradient) + 1e-6 * slopes[row].slack +
                          1e-6 * std::abs(model.intercepts[output]));
      }
      if (is_huber || problem.loss().has_quantile_leaves()) {
        // Huber's loss starts from the median, which is near its least.
        EXPECT_EQ(model.intercepts[output],
                  reference::quantile(targets, is_huber ? 0.5 : formula.levels[output]))
            << "seed " << seed;
      } else {
        EXPECT_LE(std::abs(sum), 1e-6 * size) << "seed " << seed;
      }
    }
  }
}

TEST(Reference, OfEquallyGoodQuantilesALeafTakesTheNearestToZero) {
  const auto leaf_for = [](const std::vector<double>& residuals) {
    Problem problem;
    Rows& rows = problem.sets.emplace_back();
    rows.columns.emplace_back(residuals.size());
    rows.targets = residuals;
    rows.margins.resize(residuals.size());
    problem.params.objective = "absolute_error";
    problem.params.n_estimators = 1;
    problem.params.learning_rate = 1.0;
    problem.params.reg_lambda = 0.0;
    return problem.fit().model.nodes[0].value;
  };
  EXPECT_EQ(leaf_for({9, 1, 5, 2}), 2);
  EXPECT_EQ(leaf_for({-9, -1, -5, -2}), -2);
  EXPECT_EQ(leaf_for({9, -1, 5, -2}), 0);
}

TEST(Reference, NoticesASplitThatIsOneBinOff) {
  Problem problem = make_problem({.rows = 500, .features = 3}, 1);
  problem.params.n_estimators = 1;
  problem.params.max_depth = 1;
  problem.params.learning_rate = 0.1;
  const auto [trainer, wide_rounds] = train_in_steps(problem);
  Model model = trainer.model();
  Node& root = model.nodes[0];
  root.threshold =
      *std::ranges::upper_bound(trainer.features().cuts()[root.feature], root.threshold);
  ::testing::TestPartResultArray failures;
  {
    const ::testing::ScopedFakeTestPartResultReporter catcher(&failures);
    reference::Audit audit;
    reference::audit_model(problem, trainer.features(), model, wide_rounds, audit);
  }
  bool about_the_best = false;
  for (int i = 0; i < failures.size(); ++i) {
    about_the_best |= std::string(failures.GetTestPartResult(i).message()).find("best.value") !=
                      std::string::npos;
  }
  EXPECT_TRUE(about_the_best);
}

}  // namespace
}  // namespace hornbeam::testing
