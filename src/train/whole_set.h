#pragma once

#include <optional>
#include <vector>

#include "data/row_gatherer.h"
#include "train/labelled_table.h"

namespace hornbeam {

// A set's labels on all members of a cluster, for a function that must see them together.
class WholeSet {
 public:
  WholeSet(const LabelledTable& own, const Cluster& cluster);
  WholeSet(WholeSet&&) = default;

  // Its table may have no columns.
  const LabelledTable& labels() const { return labels_; }
  // By column, then by row.
  std::vector<double> gather(std::vector<double> own, int64_t columns,
                             const Cluster& cluster) const;

 private:
  std::optional<RowGatherer> gatherer_;
  std::vector<double> targets_;
  std::vector<double> weights_;
  std::vector<int64_t> queries_;
  LabelledTable labels_;
};

}  // namespace hornbeam
