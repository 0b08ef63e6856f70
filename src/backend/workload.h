// The size of a round, for comparing fits by their likely time.
#pragma once

#include <algorithm>
#include <cmath>

#include "backend/training.h"

namespace hornbeam {

struct Workload {
  // Devices differ so much on these that a timing of one kind says little of another.
  struct Kind {
    bool sparse = false;
    bool ranking = false;
    bool best_first = false;
    bool waits_each_round = false;
    bool is_member = false;  // Of a cluster. Then only its passes are timed.

    bool operator==(const Kind&) const = default;
  };

  Kind kind;
  double rows = 1;
  double row_cells = 1;  // What an average row stores.
  double outputs = 1;
  double levels = 1;

  Workload with_trees(const TreeSettings& settings) const {
    Workload shaped = *this;
    shaped.kind.best_first = settings.is_best_first();
    shaped.levels = std::min({static_cast<double>(settings.max_depth), std::log2(rows + 1),
                              std::log2(settings.max_leaves) + 1});
    return shaped;
  }

  double cells() const { return rows * row_cells; }

  // In additions to a histogram. Below the root, subtraction spares three rows in five.
  double work() const {
    constexpr double kForEachRowAndLevel = 3;
    constexpr double kForEachScan = 400;
    const double nodes = std::min(std::exp2(levels), rows / 8 + 1);
    return outputs * (cells() * (0.6 + 0.4 * levels) + rows * levels * kForEachRowAndLevel +
                      nodes * row_cells * kForEachScan);
  }

  // About the share by which their sizes differ.
  double distance(const Workload& other) const {
    const auto apart = [&](double Workload::*size) {
      return std::abs(std::log(this->*size / other.*size));
    };
    return apart(&Workload::rows) + apart(&Workload::row_cells) + apart(&Workload::outputs) +
           2 * apart(&Workload::levels);
  }
};

inline Workload make_workload(const Loss& loss, int64_t rows, int64_t dense_columns,
                              int64_t sparse_values) {
  const auto count = static_cast<double>(std::max<int64_t>(rows, 1));
  return {{sparse_values > 0, is_ranking(loss.objective)},
          count,
          std::max(static_cast<double>(dense_columns) + sparse_values / count, 1.0),
          static_cast<double>(loss.outputs)};
}

inline Workload workload_of(const TrainingProblem& problem) {
  const BinnedMatrix& bins = problem.training_set().bins;
  return make_workload(problem.loss, bins.rows, bins.dense_columns, bins.sparse.rows.size());
}

}  // namespace hornbeam
