// What prediction and explanation share: the checks of their rows, and the choice of a device.
#pragma once

#include "data/dense_matrix.h"
#include "devices/row_work.h"
#include "model/model.h"
#include "params/params.h"

namespace hornbeam {

// A checked table with the model's encodings, which is copied only if there are any.
class Inputs {
 public:
  Inputs(const Model& model, const Table& table, std::span<const double> margins = {},
         const char* name = "X");

  const Table& table() const { return encoded_.columns.empty() ? table_ : encoded_; }

 private:
  const Table& table_;
  Table encoded_;
};

// The same checks of a matrix.
void check_inputs(const Model& model, const DenseMatrix& matrix, std::span<const double> margins);

// Whether params.device is "cpu" or "auto". It never wakes a card's driver.
bool allows_cpu(const Params& params);

// As usable_device, but a short job gets no threads, nor a choice of device, that it cannot repay.
Device device_for(int64_t rows, double least_row_seconds, const Params& params);

// Rows that are on a card are done there. Returns a warning if "auto" met a card that failed.
std::string run_rows(const RowWork& work, const Device& device, RowPaces& paces);

// Whether rows on that card should stay there. Throws if params.device names another card.
bool works_on_card(int card, const Params& params);

}  // namespace hornbeam
