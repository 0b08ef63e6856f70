// Reads and counts the categories of the training set.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "base/workers.h"
#include "math/elements.h"
#include "train/labelled_table.h"

namespace hornbeam {

struct CategoryReader {
  int32_t column = 0;
  bool drops_fractions = false;

  // Calls visit(row, number), with a negative number for a missing value.
  template <class Visit>
  void for_each_row(const LabelledTable& set, Visit visit) const {
    std::array<double, 512> values{};
    for (int64_t first = 0; first < set.table.rows; first += std::ssize(values)) {
      const int64_t size = std::min(std::ssize(values), set.table.rows - first);
      set.table.columns[column].read(first, std::span<double>(values.data(), size));
      for (int64_t i = 0; i < size; ++i) {
        const double value = drops_fractions ? std::trunc(values[i]) : values[i];
        const int64_t number = value >= 0 ? category_number(value, kMaxCategories) : -1;
        if (number == kMaxCategories) {
          refuse("categorical column ", column, " must hold whole numbers below ", kMaxCategories,
                 "; row ", set.row_numbers[first + i], " has ", value);
        }
        visit(first + i, static_cast<int32_t>(number));
      }
    }
  }
};

// How many rows of positive weight have each category, on all members. Missing comes last.
struct Census {
  std::vector<int64_t> counts;
  std::vector<int32_t> present;  // Missing apart.

  int32_t missing() const { return static_cast<int32_t>(counts.size()) - 1; }
};

std::vector<Census> take_censuses(const LabelledTable& set, std::span<const CategoryReader> readers,
                                  Workers& workers);

}  // namespace hornbeam
