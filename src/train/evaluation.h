// The host's half of the metrics: what they need of a set, and from a device's sums to values.
#pragma once

#include <string>
#include <vector>

#include "backend/training.h"
#include "train/weights.h"

namespace hornbeam {

class Evaluation {
 public:
  Evaluation() = default;
  Evaluation(const Loss& loss, const Params& params, const LabelledTable& training,
             Workers& workers);

  // These take the evaluation sets in order, each checked and then added. Queries have their
  // scales.
  void check_set(const LabelledTable& set, const Params& params, Workers& workers) const;
  void add_set(const LabelledTable& set, const Weights& weights, const Queries& queries,
               Workers& workers);

  const std::vector<Metric>& metrics() const { return metrics_; }
  const std::vector<std::string>& names() const { return names_; }
  bool last_rises() const { return !metrics_.back().is_of_rows_alone(); }

  // `set` counts the evaluation sets from zero.
  double value(size_t set, size_t metric, const RoundResult& round) const;

 private:
  Loss loss_;  // From choose_loss.
  bool allows_undefined_ = false;
  std::vector<Metric> metrics_;
  std::vector<std::string> names_;
  std::vector<int64_t> rows_;
  std::vector<double> divisors_;  // By set, then by metric.
};

}  // namespace hornbeam
