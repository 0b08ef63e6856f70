#include <algorithm>
#include <deque>

#include "library/matrix.h"
#include "library/model_state.h"

namespace hornbeam::v0 {
namespace {

// The engine's views of datasets. It reads several targets or margins by column.
class Sets {
 public:
  void add(const Dataset& set) {
    check_shape(set.features);
    const int64_t rows = set.features.rows;
    views.push_back({view_of(set.features).table(), by_column(set.targets, rows), set.weights,
                     by_column(set.base_margin, rows), set.queries, set.target_columns});
  }

  std::vector<LabelledTable> views;

 private:
  // The engine refuses a size that does not fit the rows.
  std::span<const double> by_column(std::span<const double> values, int64_t rows) {
    if (rows == 0 || std::ssize(values) <= rows || values.size() % rows != 0) return values;
    const int64_t columns = std::ssize(values) / rows;
    std::vector<double>& copy = copies_.emplace_back(values.size());
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        copy[column * rows + row] = values[row * columns + column];
      }
    }
    return copy;
  }

  std::deque<std::vector<double>> copies_;
};

// A number that no row has is refused, since it most likely means labels that start from one.
int32_t count_classes(const Dataset& set, const Params& params) {
  if (set.targets.empty() || params.objective == "logistic") return 2;
  std::vector<bool> is_present(2);
  for (const double target : set.targets) {
    const int64_t number = category_number(target, kMaxClasses);
    if (number == kMaxClasses) {
      refuse("classes must be whole numbers from 0 and below ", kMaxClasses, "; got ", target);
    }
    if (number >= std::ssize(is_present)) is_present.resize(number + 1);
    is_present[number] = true;
  }
  if (set.target_columns > 1) return 2;
  const auto absent = std::find(is_present.begin(), is_present.end(), false);
  if (absent != is_present.end()) {
    refuse("no training row has class ", absent - is_present.begin(),
           "; number two or more classes from 0, with no gaps");
  }
  return static_cast<int32_t>(is_present.size());
}

auto evaluations_of(History history) {
  decltype(Fit::evaluations) evaluations;
  for (auto& curves : history.values) {
    auto& named = evaluations.emplace_back();
    for (size_t metric = 0; metric < curves.size(); ++metric) {
      named[history.metrics[metric]] = std::move(curves[metric]);
    }
  }
  return evaluations;
}

}  // namespace

Fit train(Task task, const Dataset& training_set, const Parameters& parameters,
          const std::vector<Dataset>& evaluation_sets) {
  return with_public_errors([&] {
    Params params;
    for (const auto& [name, value] : parameters) params.set(name, value);
    Sets sets;
    sets.add(training_set);
    for (const Dataset& set : evaluation_sets) sets.add(set);
    const Goal goal{static_cast<hornbeam::Task>(task),
                    task == Task::kClassification ? count_classes(training_set, params) : 0};
    hornbeam::Fit fit = hornbeam::train(goal, sets.views, params);
    const int64_t best = fit.history.best_round;
    return Fit{Model(Model::State::of(std::move(fit.model), params)),
               evaluations_of(std::move(fit.history)),
               best < 0 ? std::nullopt : std::optional(best), std::move(fit.report.warnings)};
  });
}

}  // namespace hornbeam::v0
