#include "api/explain.h"

#include <algorithm>

#include "api/device.h"
#include "base/error.h"
#include "cuda/cuda_backend.h"

namespace hornbeam {
namespace {

constexpr int64_t kMostGridPoints = int64_t{1} << 20;

void require_room(std::span<double> values, int64_t groups, int64_t each) {
  if (std::ssize(values) % each != 0 || std::ssize(values) / each != groups) {
    refuse("there must be room for ", groups, " times ", each, " values");
  }
}

// Returns the number of points.
int64_t check_grid(const Model& model, std::span<const GridAxis> axes) {
  if (axes.empty() || axes.size() > 2) {
    refuse("features must be one or two columns; got ", axes.size());
  }
  if (axes.size() == 2 && axes[0].feature == axes[1].feature) {
    refuse("features has the same column twice");
  }
  int64_t points = 1;
  for (const GridAxis& axis : axes) {
    if (axis.feature < 0 || axis.feature >= model.features) {
      refuse("there is no column ", axis.feature);
    }
    if (axis.values.empty()) refuse("the grid of column ", axis.feature, " is empty");
    points *= std::ssize(axis.values);
    if (points > kMostGridPoints) refuse("the grid has more than ", kMostGridPoints, " points");
  }
  return points;
}

}  // namespace

const UsedSet& Explanations::used_features() const {
  return used_features_.get([&] { return hornbeam::used_features(model_); });
}

ShapColumns Explanations::columns_of(ColumnChoice columns) const {
  return {model_.features, columns == ColumnChoice::kUsed ? &used_features() : nullptr};
}

const ShapPlan& Explanations::plan(Cover cover, bool has_pairs, Workers& workers) const {
  return plans_[cover == Cover::kRows ? 0 : 1][has_pairs ? 1 : 0].get(
      [&] { return ShapPlan(model_, cover, has_pairs, workers); });
}

std::string Explanations::shap_values(const Subjects& rows, Cover cover, ColumnChoice columns,
                                      const Params& params, std::span<double> values,
                                      const InterruptCheck& interrupt) const {
  const Inputs inputs(model_, rows.table, rows.margins);
  const ShapColumns chosen = columns_of(columns);
  require_room(values, rows.table.rows * model_.outputs(), chosen.size());
  constexpr double kLeastSecondsPerNode = 5e-11;
  const double row_seconds = kLeastSecondsPerNode * static_cast<double>(model_.nodes.size());
  const Device device = device_for(rows.table.rows, row_seconds, params);
  Workers workers(device.threads, interrupt);
  const ShapPlan& walks = plan(cover, false, workers);
  const auto run = [&](const Explainer& explainer, const RowWork::Rows& some) {
    explainer.explain({some.inputs, chosen, some.results, some.margins}, workers);
  };
  return run_rows(
      {{inputs.table(), values, rows.margins},
       [&](const auto& some) { run(*cpu::make_explainer(walks), some); },
       [&](int card, const auto& some) { run(*cuda::make_explainer(walks, card), some); },
       row_seconds},
      device, paces_);
}

void Explanations::interventional_values(const Subjects& rows, const Table& background,
                                         ColumnChoice columns, const Params& params,
                                         std::span<double> values,
                                         const InterruptCheck& interrupt) const {
  const Inputs inputs(model_, rows.table, rows.margins);
  const Inputs others(model_, background, {}, "background");
  if (background.rows == 0) refuse("background has no rows");
  const ShapJob job{inputs.table(), columns_of(columns), values, rows.margins};
  require_room(values, rows.table.rows * model_.outputs(), job.columns.size());
  Workers workers(thread_count(params), interrupt);
  cpu::explain_against(model_, others.table(), job, workers);
}

void Explanations::interaction_values(const Subjects& rows, Cover cover, const Params& params,
                                      std::span<double> values,
                                      const InterruptCheck& interrupt) const {
  const Inputs inputs(model_, rows.table, rows.margins);
  const ShapJob job{inputs.table(), columns_of(ColumnChoice::kAll), values, rows.margins};
  require_room(values, rows.table.rows * model_.outputs(), job.columns.size() * job.columns.size());
  Workers workers(thread_count(params), interrupt);
  cpu::make_explainer(plan(cover, true, workers))->explain(job, workers);
}

void Explanations::partial_dependence(const Subjects& rows, std::span<const GridAxis> axes,
                                      Scale scale, const Params& params, std::span<double> averages,
                                      std::span<double> curves,
                                      const InterruptCheck& interrupt) const {
  const Inputs inputs(model_, rows.table, rows.margins);
  if (rows.table.rows == 0) refuse("X has no rows to average over");
  const int64_t points = check_grid(model_, axes);
  require_room(averages, model_.outputs(), points);
  if (!curves.empty()) require_room(curves, model_.outputs() * rows.table.rows, points);
  Workers workers(thread_count(params), interrupt);
  cpu::find_dependence(model_, {inputs.table(), axes, scale, rows.margins, averages, curves},
                       workers);
}

}  // namespace hornbeam
