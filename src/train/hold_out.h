// Parts a set's rows in two, at random, with no copy of its dense columns.
#pragma once

#include <deque>
#include <map>

#include "base/row_vector.h"
#include "base/workers.h"
#include "train/labelled_table.h"
#include "train/repeated_rows.h"

namespace hornbeam {

// Some of a set's rows. The set's memory outlives it.
class Subset {
 public:
  Subset(const LabelledTable& set, RowVector<uint32_t> rows, Workers& workers);
  Subset(const Subset&) = delete;
  Subset& operator=(const Subset&) = delete;

  const LabelledTable& set() const { return set_; }

 private:
  Column select(const Column& column, int64_t all_rows, Workers& workers);

  RowVector<uint32_t> rows_;
  RowVector<uint32_t> numbers_;  // Empty if they are the rows themselves.
  RowVector<double> targets_;
  RowVector<double> weights_;
  RowVector<double> margins_;
  RowVector<int64_t> queries_;
  std::map<const uint32_t*, RowVector<uint32_t>> selections_;  // By the one that they narrow.
  RowVector<int32_t> new_numbers_;                             // Negative for rows left out.
  std::deque<RowVector<int32_t>> stored_rows_;
  std::deque<RowVector<double>> stored_values_;
  LabelledTable set_;
};

struct Division {
  RowVector<uint32_t> kept;
  RowVector<uint32_t> held_out;
};

struct FoldChoice {
  double share = 0;
  int32_t fold = 0;
  uint64_t seed = 0;
};

// Holds out the share of each class, of the queries, or of the zero and the other targets.
// Different folds hold out different rows while their shares add up to at most one. Rows of no
// weight are in neither part. With `originals`, each row goes where its original does.
Division divide_rows(const LabelledTable& set, const Goal& goal, const FoldChoice& choice,
                     Workers& workers, const Originals& originals = {});

}  // namespace hornbeam
