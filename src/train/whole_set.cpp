#include "train/whole_set.h"

#include "train/queries.h"

namespace hornbeam {

WholeSet::WholeSet(const LabelledTable& own, const Cluster& cluster) : labels_(own) {
  if (cluster.is_alone()) return;
  const RowGatherer& all = gatherer_.emplace(own.table.rows, own.row_numbers, cluster);
  targets_ = all.gather(own.targets, own.target_columns, cluster);
  weights_ = all.gather(own.weights, 1, cluster);
  const std::vector<uint32_t> leaders = all.gather<uint32_t>(query_leaders(own), 1, cluster);
  queries_.assign(leaders.begin(), leaders.end());
  labels_ = {{all.rows(), {}}, targets_, weights_, {}, queries_, own.target_columns};
}

std::vector<double> WholeSet::gather(std::vector<double> own, int64_t columns,
                                     const Cluster& cluster) const {
  return gatherer_ ? gatherer_->gather<double>(own, columns, cluster) : std::move(own);
}

}  // namespace hornbeam
