#include "train/features.h"

#include <algorithm>
#include <limits>

#include "backend/prediction.h"
#include "base/error.h"
#include "train/growth_choices.h"

namespace hornbeam {
namespace {

// One code in a byte is kept for missing values.
int32_t max_value_bins(const Params& params) {
  return params.max_bin == 256 ? 255 : static_cast<int32_t>(params.max_bin);
}

// A falling pass can end with only the missing values on the left. That repeats a candidate of the
// other pass, unless a constraint tells the sides apart.
bool needs_empty_bin(int32_t column, const Params& params) {
  const Numbers& directions = params.monotone_constraints;
  return scan_order_of(params) == ScanOrder::kRightFirst && column < std::ssize(directions) &&
         directions[column] != 0;
}

bool same(const Encoding& a, const Encoding& b) {
  return a.feature == b.feature && a.lookup == b.lookup &&
         std::ranges::equal(std::as_bytes(std::span(a.values)), std::as_bytes(std::span(b.values)));
}

}  // namespace

std::vector<int32_t> column_positions(const Numbers& numbers, int32_t columns,
                                      std::string_view name) {
  std::vector<int32_t> positions;
  for (const double number : numbers) {
    const int64_t position = category_number(number, columns);
    if (position == columns) {
      refuse(name, " has ", number, ", which is not the position of one of the ", columns,
             " columns");
    }
    positions.push_back(static_cast<int32_t>(position));
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

Features::Features(const EncodingData& training, const Params& params, Workers& workers) {
  const int32_t columns = training.set.table.features();
  const auto categorical =
      column_positions(params.categorical_features, columns, "categorical_features");
  encoded_ = std::make_shared<std::vector<EncodedColumn>>(
      encode_columns(categorical, training, params, workers));
  size_t next = 0;
  for (int32_t column = 0; column < columns; ++column) {
    if (next == categorical.size() || categorical[next] != column) {
      sources_.push_back({column});
      continue;
    }
    const EncodedColumn& own = (*encoded_)[next++];
    for (const FittedEncoding& fitted : own.encodings) {
      sources_.push_back({column, -1, &fitted, &own.slots});
    }
  }
  cut(training.set, training.weights, params, workers);
}

void Features::cut(const LabelledTable& training, const Weights& weights, const Params& params,
                   Workers& workers) {
  Table ordered{training.table.rows, {}};
  for (const Source& source : sources_) {
    if (!source.is_set()) ordered.columns.push_back(column_of(source, training.table, true));
  }
  const CutRules rules{max_value_bins(params), threshold_place_of(params), params.min_bin_rows};
  Cuts found =
      choose_cuts(ordered, weights.normalised.span(), rules, workers, training.row_numbers);
  auto next = found.begin();
  const auto cuts = std::make_shared<Cuts>();
  for (const Source& source : sources_) {
    std::vector<double>& own = cuts->emplace_back();
    if (!source.is_set()) own = std::move(*next++);
    if (needs_empty_bin(source.column, params) && !source.is_set() &&
        std::ssize(own) + 1 < rules.max_value_bins) {
      own.insert(own.begin(), -std::numeric_limits<double>::infinity());
    }
    for (int32_t code = 1; source.is_set() && code < source.fitted->set_codes; ++code) {
      own.push_back(code - 0.5);
    }
  }
  cuts_ = cuts;
}

void Features::attach(Model& model) {
  const int64_t known = std::ssize(model.encodings);
  std::vector<bool> claimed(known);
  for (Source& source : sources_) {
    if (source.fitted == nullptr) continue;
    int64_t index = 0;
    while (index < known &&
           (claimed[index] || !same(model.encodings[index], source.fitted->encoding))) {
      ++index;
    }
    if (index < known) {
      claimed[index] = true;
    } else {
      index = std::ssize(model.encodings);
      model.encodings.push_back(source.fitted->encoding);
    }
    source.encoding = static_cast<int32_t>(index);
  }
}

Column Features::column_of(const Source& source, const Table& table, bool is_training) {
  const Column& column = table.columns[source.column];
  if (source.fitted == nullptr) return column;
  if (!is_training || source.fitted->by_slot.empty()) {
    return column.through(source.fitted->encoding.values, source.fitted->encoding.lookup);
  }
  const auto* slots = reinterpret_cast<const std::byte*>(source.slots->data());
  return Column{slots, sizeof(int32_t), ElementType::kInt32}.through(source.fitted->by_slot);
}

Table Features::view(const Table& table, bool is_training) const {
  Table features{table.rows, {}};
  features.columns.reserve(sources_.size());
  for (const Source& source : sources_) {
    features.columns.push_back(column_of(source, table, is_training));
  }
  return features;
}

Table Features::model_inputs(const Model& model, const Table& table, bool is_training) const {
  Table inputs = encoded_inputs(model, table);
  for (const Source& source : sources_) {
    if (source.fitted == nullptr) continue;
    inputs.columns[model.features + source.encoding] = column_of(source, table, is_training);
  }
  return inputs;
}

}  // namespace hornbeam
