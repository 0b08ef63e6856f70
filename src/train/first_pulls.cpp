#include "train/first_pulls.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "train/row_sums.h"

namespace hornbeam {
namespace {

constexpr int64_t kMostRankedOutputs = 64;

FirstPulls in_quanta(std::span<const GradientPair> pairs, Workers& workers) {
  const size_t rows = pairs.size();
  const Cluster& cluster = workers.cluster();
  const auto all_rows = static_cast<double>(cluster.sum(std::ssize(pairs)));
  const double room = power_of_two(62 - exponent_above(all_rows));
  const auto factor = [&](float GradientPair::*field) {
    const auto size = [&](int64_t row) { return double{std::abs(pairs[row].*field)}; };
    return room / unit_above(largest_of(rows, workers, size));
  };
  const double per_gradient = factor(&GradientPair::gradient);
  const double per_hessian = factor(&GradientPair::hessian);
  FirstPulls pulls;
  pulls.rows.reserve(rows);
  for (const GradientPair& pair : pairs) {
    pulls.rows.push_back({static_cast<int64_t>(pair.gradient * per_gradient),
                          static_cast<int64_t>(pair.hessian * per_hessian)});
    pulls.total = pulls.total + pulls.rows.back();
  }
  pulls.total = {cluster.sum(pulls.total.gradient), cluster.sum(pulls.total.hessian)};
  const auto hessian = static_cast<double>(pulls.total.hessian);
  const double mean = static_cast<double>(pulls.total.gradient) / hessian;
  const auto square = [&](int64_t row) {
    const Sums& own = pulls.rows[row];
    const double centred =
        static_cast<double>(own.gradient) - mean * static_cast<double>(own.hessian);
    return centred * centred;
  };
  pulls.noise = sum_of(rows, unit_above(largest_of(rows, workers, square)), workers, square)
                    .divided_by(hessian);
  return pulls;
}

// The commonest classes, or else the first outputs.
std::vector<int32_t> ranked_outputs(const Baseline& baseline) {
  std::vector<int32_t> outputs(baseline.loss.outputs);
  std::iota(outputs.begin(), outputs.end(), 0);
  if (baseline.loss.has_classes()) {
    std::ranges::stable_sort(outputs, std::greater(),
                             [&](int32_t k) { return baseline.intercepts[k]; });
  }
  outputs.resize(std::min(std::ssize(outputs), kMostRankedOutputs));
  return outputs;
}

}  // namespace

std::vector<FirstPulls> first_pulls(const LabelledTable& set, const Weights& weights,
                                    const Baseline& baseline, std::span<const double> scores,
                                    Workers& workers) {
  const int64_t rows = set.table.rows;
  const std::vector<int32_t> outputs = ranked_outputs(baseline);
  std::vector<int64_t> place(baseline.loss.outputs, -1);
  for (int64_t index = 0; index < std::ssize(outputs); ++index)
    place[outputs[index]] = index * rows;
  Loss loss = baseline.loss;
  loss.levels = baseline.levels.data();
  RowVector<GradientPair> pairs(rows * outputs.size());
  with_formula(loss.objective, [&]<class Own>(Own /*formula*/) {
    // A ranker's categories go by their mean relevance.
    using Plain = std::conditional_t<std::is_same_v<Own, Supplied>, SquaredError, Own>;
    constexpr bool kNeedsSpread =
        std::is_same_v<Own, SmoothAbsolute> || std::is_same_v<Own, SmoothQuantile>;
    using Formula = std::conditional_t<kNeedsSpread, Pinball, Plain>;
    workers.run_ranges(rows, 1 << 14, [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        const auto target = [&](int column) { return set.targets[column * rows + row]; };
        const auto score = [&](int output) {
          return scores.empty() ? baseline.intercepts[output] : scores[output * rows + row];
        };
        Formula::template derivatives<double>(loss, target, score, [&](int output, auto own) {
          own = weighted(own, weights[row]);
          if (place[output] >= 0) pairs[place[output] + row] = {own.gradient, own.hessian};
        });
      }
    });
  });
  std::vector<FirstPulls> pulls;
  for (size_t index = 0; index < outputs.size(); ++index) {
    pulls.push_back(in_quanta(std::span(pairs).subspan(index * rows, rows), workers));
  }
  return pulls;
}

}  // namespace hornbeam
