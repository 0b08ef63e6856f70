#include "train/held_out.h"

#include "math/random.h"

namespace hornbeam {
namespace {

constexpr double kEnoughRows = 1e6;

// `values` is whole columns of the set's rows.
void append(std::span<const double> values, int64_t set_rows, std::span<const uint32_t> rows,
            const Cluster& cluster, std::vector<std::vector<double>>& columns) {
  for (size_t column = 0; column < columns.size(); ++column) {
    std::vector<double> own;
    own.reserve(rows.size());
    for (const uint32_t row : rows) own.push_back(values[column * set_rows + row]);
    const std::vector<double> all = cluster.gather(std::move(own));
    columns[column].insert(columns[column].end(), all.begin(), all.end());
  }
}

}  // namespace

void HeldOut::add(const Model& model, const LabelledTable& set, const TrainerTools& tools,
                  Workers& workers) {
  const Cluster& cluster = workers.cluster();
  const RowSample sample =
      make_row_sample(random_key(0, Purpose::kCalibration, 0),
                      kEnoughRows / static_cast<double>(cluster.sum(set.weighty_rows())));
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < set.table.rows; ++row) {
    if (set.weight(row) > 0 && sample.keeps(set.row_numbers[row])) rows.push_back(row);
  }
  const RowVector<double> predicted = predict_set(model, encoded_inputs(model, set.table),
                                                  set.margins, Scale::kResponse, tools, workers);
  targets.resize(set.target_columns);
  predictions.resize(model.outputs());
  append(set.targets, set.table.rows, rows, cluster, targets);
  append(predicted, set.table.rows, rows, cluster, predictions);
}

}  // namespace hornbeam
