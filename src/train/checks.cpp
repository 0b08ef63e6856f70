#include "train/checks.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "train/blending.h"
#include "train/row_sums.h"
#include "train/sampling.h"

namespace hornbeam {
namespace {

template <class Holds>
void require_all(std::span<const double> values, const LabelledTable& set, const std::string& rule,
                 Workers& workers, Holds holds) {
  const auto note = [&](int64_t& first, int64_t index) {
    if (!holds(values[index]) && first < 0) first = index;
  };
  for (const int64_t index : fold_rows(values.size(), int64_t{-1}, workers, note)) {
    if (index >= 0)
      refuse(rule, "; row ", set.row_numbers[index % set.table.rows], " has ", values[index]);
  }
}

bool is_real(double value) { return std::abs(value) <= kMaxTarget; }

void check_weights(const LabelledTable& set, const std::string& name, Workers& workers) {
  if (!set.weights.empty() && std::ssize(set.weights) != set.table.rows) {
    refuse(name, " has ", set.table.rows, " rows but ", set.weights.size(), " sample weights");
  }
  require_all(set.weights, set,
              message("the sample weights of ", name, " must be finite and not negative"), workers,
              [](double weight) { return weight >= 0 && std::isfinite(weight); });
  if (!workers.cluster().any(set.weighty_rows() > 0)) {
    refuse("the sample weights of ", name, " are all zero");
  }
}

void check_shape(const Table& table, int64_t all_rows, const Table& training,
                 const std::string& name) {
  if (all_rows == 0) refuse(name, " has no rows");
  if (table.columns.empty()) {
    // scikit-learn's estimator checks look for this wording.
    refuse(name, " has 0 feature(s) (shape=(", all_rows, ", 0)) while a minimum of 1 is required.");
  }
  check_table_size(name, all_rows, table.columns.size());
  if (table.features() != training.features()) {
    refuse(name, " has ", table.features(), " features but the training set has ",
           training.features());
  }
}

void check_row_numbers(const LabelledTable& set, const std::string& name) {
  const std::span<const uint32_t> numbers = set.row_numbers.listed;
  if (numbers.empty()) return;
  if (std::ssize(numbers) != set.table.rows ||
      std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end()) {
    refuse(name, " needs a number for each row, in ascending order");
  }
}

void check_margins(const LabelledTable& set, int32_t outputs, const std::string& name,
                   Workers& workers) {
  if (set.margins.empty()) return;
  if (std::ssize(set.margins) != set.table.rows * outputs) {
    refuse("the base_margin of ", name, " must have ", outputs, " for each of ", set.table.rows,
           " rows; got ", set.margins.size(), " in all");
  }
  require_all(set.margins, set, message("the base_margin of ", name, " must be finite"), workers,
              is_real);
}

Objective named_objective(const Goal& goal, const Params& params) {
  const std::string& name = params.objective;
  if (name == "auto") {
    if (goal.task == Task::kRegression) return Objective::kSquaredError;
    if (goal.task == Task::kRanking) return Objective::kNdcg;
    return goal.classes == 2 ? Objective::kLogistic : Objective::kSoftmax;
  }
  std::string known;
  for (uint32_t number = 0; number < std::size(kObjectives); ++number) {
    const auto objective = static_cast<Objective>(number);
    const bool is_offered = params.allows_any_loss || has_trait(objective, trait::kOffered);
    if (!is_offered || !suits(goal.task, objective)) continue;
    if (name == facts_of(objective).name) return objective;
    known += message('"', facts_of(objective).name, "\", ");
  }
  refuse("objective must be ", known, "\"auto\" or a function; got \"", name, '"');
}

Link named_link(const std::string& name) {
  const auto* found = std::ranges::find(kLinkNames, name);
  if (found == std::end(kLinkNames)) refuse("the link \"", name, "\" is unknown");
  return static_cast<Link>(found - std::begin(kLinkNames));
}

// The drop-ins leave most of an evaluation set's targets to its metrics.
Targets needed_targets(const Loss& loss, const Params& params, bool is_training_set) {
  const Targets own = facts_of(loss.objective).targets;
  if (!params.allows_any_loss || own == Targets::kClass) return own;
  if (!is_training_set || loss.objective == Objective::kPairwise) return Targets::kReal;
  return loss.objective == Objective::kNdcg ? relevance_targets(params) : own;
}

void check_objective_parameters(Objective objective, const Params& params) {
  const auto require = [&](bool is_set, std::string_view name, bool is_used) {
    if (!is_set || is_used) return;
    refuse(name, " has no effect with the objective \"", facts_of(objective).name, '"');
  };
  const auto measures = [&](std::string_view metric) {
    return std::ranges::any_of(params.eval_metric,
                               [&](const std::string& name) { return name.starts_with(metric); });
  };
  require(!params.quantile.empty(), "quantile",
          has_levels(objective) || (measures("pinball") && params.quantile.size() == 1));
  require(params.huber_delta.word == kNumber, "huber_delta", has_trait(objective, trait::kDelta));
  require(params.tweedie_power.word == kNumber, "tweedie_power",
          objective == Objective::kTweedie || measures("tweedie_deviance"));
  require(params.ranking_depth.word == kNumber, "ranking_depth", is_ranking(objective));
  if (std::ranges::adjacent_find(params.quantile, std::greater_equal()) != params.quantile.end()) {
    refuse("the levels of quantile must be distinct and in ascending order");
  }
}

}  // namespace

std::string name_of_set(size_t index) {
  return index == 0 ? "the training set" : message("evaluation set ", index - 1);
}

Loss choose_loss(const Goal& goal, int32_t target_columns, const Params& params) {
  const Objective objective = named_objective(goal, params);
  check_objective_parameters(objective, params);
  if (goal.task == Task::kClassification && goal.classes < 2) {
    refuse("a classifier needs at least two classes");
  }
  if (facts_of(objective).targets == Targets::kProbability && goal.classes > 2) {
    refuse("the objective \"", facts_of(objective).name, "\" is for two classes, and there are ",
           goal.classes);
  }
  if (target_columns < 1) refuse("there are no targets");
  int64_t outputs = target_columns;
  const bool has_classes = Loss{objective}.has_classes();
  const bool several_levels = has_levels(objective) && params.quantile.size() > 1;
  if (has_classes || is_ranking(objective) || several_levels) {
    if (target_columns > 1) {
      refuse("the objective \"", facts_of(objective).name,
             several_levels ? "\" at several levels" : "\"", " takes one target column, not ",
             target_columns);
    }
    if (has_classes) outputs = goal.classes;
    if (several_levels) outputs = std::ssize(params.quantile);
  }
  check_limit("the model", outputs, "classes or outputs", kMaxClasses);
  // Several targets at one level are not one row's quantiles, and must not be sorted.
  Link link = has_levels(objective) && !several_levels ? Link::kIdentity : facts_of(objective).link;
  if (params.link != "auto") link = named_link(params.link);
  return {objective, link, static_cast<int32_t>(outputs), target_columns};
}

void copy_objective(const Params& from, Params& to) {
  const auto is = [&](Objective objective) { return from.objective == facts_of(objective).name; };
  to.objective = from.objective;
  to.quantile = is(Objective::kQuantile) || from.allows_any_loss ? from.quantile : Numbers();
  to.tweedie_power = is(Objective::kTweedie) ? from.tweedie_power : kAuto;
  to.huber_delta = from.huber_delta;
  to.ranking_depth = from.ranking_depth;
#define HORNBEAM_COPY(type, name, ...) to.name = from.name;
  HORNBEAM_LOSS_PARAMETERS(HORNBEAM_COPY)
#undef HORNBEAM_COPY
}

Targets relevance_targets(const Params& params) {
  if (params.linear_gains) return Targets::kAmount;
  return params.relevance_gains.empty() ? Targets::kRelevance : Targets::kClass;
}

void check_round_params(const Params& params, size_t sets) {
  samples_by_gradient(params);
  blends_rounds(params);
  if (params.early_stopping_rounds.word == kNumber && sets < 2) {
    refuse(
        "early_stopping_rounds needs an evaluation set: pass eval_set, or set validation_fraction");
  }
}

void check_cluster_params(const Params& params) {
  const Params usual;
  for (const Parameter& row : all_parameters().subspan(parameter_table().size())) {
    if (row.get(params) != row.get(usual)) refuse(row.name, " cannot be used on a cluster");
  }
}

void check_targets(const LabelledTable& set, size_t index, Targets kind, int32_t classes,
                   std::string_view user, Workers& workers) {
  const auto require = [&](auto holds, const std::string& what) {
    require_all(
        set.targets, set,
        message("the targets of ", name_of_set(index), " must be ", what, " for \"", user, '"'),
        workers, holds);
  };
  switch (kind) {
    case Targets::kReal:
      return require(is_real, message("finite, not NaN, and at most ", kMaxTarget, " in size"));
    case Targets::kProbability:
      return require([](double target) { return target >= 0 && target <= 1; }, "between 0 and 1");
    case Targets::kClass:
      return require(
          [&](double target) {
            return target >= 0 && target < classes && target == static_cast<int32_t>(target);
          },
          message("class numbers below ", classes));
    case Targets::kAmount:
      return require([](double target) { return target >= 0 && is_real(target); },
                     "finite and not negative");
    case Targets::kPositive:
      return require([](double target) { return target > 0 && is_real(target); },
                     "finite and positive");
    case Targets::kRelevance:
      return require([](double target) { return target >= 0 && target <= kMaxRelevance; },
                     message("between 0 and ", kMaxRelevance));
    case Targets::kAboveMinusOne:
      return require([](double target) { return target > -1 && is_real(target); },
                     "finite and above -1");
  }
}

void check_sets(std::span<const LabelledTable> sets, const Loss& loss, const Params& params,
                Workers& workers) {
  for (size_t index = 0; index < sets.size(); ++index) {
    const std::string name = name_of_set(index);
    const LabelledTable& set = sets[index];
    const int64_t rows = set.table.rows;
    check_shape(set.table, workers.cluster().sum(rows), sets[0].table, name);
    if (set.target_columns != loss.target_columns) {
      refuse(name, " has ", set.target_columns, " target columns but the training set has ",
             loss.target_columns);
    }
    if (std::ssize(set.targets) != rows * set.target_columns) {
      refuse(name, " has ", rows, " rows but ", set.targets.size() / set.target_columns,
             " targets");
    }
    check_row_numbers(set, name);
    const auto classes = loss.has_classes() ? loss.outputs : std::ssize(params.relevance_gains);
    check_targets(set, index, needed_targets(loss, params, index == 0),
                  static_cast<int32_t>(classes), facts_of(loss.objective).name, workers);
    check_weights(set, name, workers);
    check_margins(set, loss.outputs, name, workers);
    const bool has_queries =
        params.allows_any_loss && index > 0 ? !set.queries.empty() : is_ranking(loss.objective);
    if (std::ssize(set.queries) != (has_queries ? rows : 0)) {
      refuse(name, " has ", rows, " rows but ", set.queries.size(), " query ids (qid)");
    }
  }
}

}  // namespace hornbeam
