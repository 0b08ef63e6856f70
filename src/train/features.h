#pragma once

#include <memory>
#include <vector>

#include "data/cuts.h"
#include "train/category_encodings.h"

namespace hornbeam {

// What trees split on: each numeric column, and a few encodings in place of each categorical one.
// Copies share all but their attachment to a model.
class Features {
 public:
  struct Source {
    int32_t column = 0;
    int32_t encoding = -1;  // The model's.
    const FittedEncoding* fitted = nullptr;
    const Buffer<int32_t>* slots = nullptr;

    bool is_set() const { return fitted != nullptr && fitted->set_codes > 0; }
  };

  Features() = default;
  Features(const EncodingData& training, const Params& params, Workers& workers);

  // Adds the encodings that the model does not have yet.
  void attach(Model& model);

  // A column for each feature.
  Table view(const Table& table, bool is_training) const;
  // The inputs from which the attached model gives the scores that training did.
  Table model_inputs(const Model& model, const Table& table, bool is_training) const;

  const std::vector<Source>& sources() const { return sources_; }
  const Cuts& cuts() const { return *cuts_; }

 private:
  static Column column_of(const Source& source, const Table& table, bool is_training);
  void cut(const LabelledTable& training, const Weights& weights, const Params& params,
           Workers& workers);

  std::shared_ptr<const std::vector<EncodedColumn>> encoded_;
  std::vector<Source> sources_;
  std::shared_ptr<const Cuts> cuts_;
};

// Checks that a parameter's numbers are the positions of columns.
std::vector<int32_t> column_positions(const Numbers& numbers, int32_t columns,
                                      std::string_view name);

}  // namespace hornbeam
