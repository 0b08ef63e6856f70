// What single fits and batches share.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "api/hornbeam.h"
#include "arrays.h"

namespace hornbeam::bindings {

// Keeps a set's arrays alive.
struct Examples {
  nanobind::object table;
  BorrowedArray<double, 2> targets;
  std::optional<BorrowedArray<double, 1>> weights;
  std::optional<BorrowedArray<double, 2>> margins;
  std::optional<BorrowedArray<int64_t, 1>> queries;
  std::optional<BorrowedArray<uint32_t, 1>> row_numbers;

  LabelledTable view() const;
};

// Copies share their bins.
struct PythonData {
  PythonData(Task task, int32_t classes, std::vector<Examples> examples, bool is_reused);

  std::vector<Examples> sets;
  std::shared_ptr<TrainingData> data;
};

struct PythonFit {
  explicit PythonFit(Fit fit);

  nanobind::object ensemble;
  History history;
  nanobind::object held_out_targets;
  nanobind::object held_out_predictions;
  bool held_out_by_pilot;
  FitReport report;
};

}  // namespace hornbeam::bindings
