#pragma once

#include <span>
#include <vector>

#include "backend/training.h"

namespace hornbeam::cpu {

// AUC and average precision, which need all of a set's rows in the order of their scores.
class OrderedMetrics {
 public:
  OrderedMetrics(const Loss& loss, const Dataset& set) : loss_(loss), set_(set) {}

  // Writes the rows' weighted values in some order, then zeros, and returns the largest. `scores`
  // has `stride` entries for each output.
  double measure(const Metric& metric, const double* scores, int64_t stride,
                 std::span<double> values, Workers& workers);

 private:
  struct Entry {
    int64_t key;     // Falls as the score rises.
    uint32_t place;  // Never rises with it: where it lies in its group's range of scores.
    float weight;
    double target;
  };
  // The rows of a range of scores. The highest come first.
  struct Group {
    int64_t first = 0;
    LabelWeights above;
  };

  std::span<const double> choose_rows(const Metric& metric, const double* scores, int64_t stride,
                                      Workers& workers);
  OrderedLabel label(int64_t row) const;
  std::vector<Group> deal(std::span<const double> scores, Workers& workers);
  static std::span<const uint64_t> sort(std::span<const Entry> entries,
                                        std::vector<uint64_t>& room);

  const Loss& loss_;
  const Dataset& set_;
  // Of the rows that count. Empty where those of the set do as they are.
  std::vector<double> scores_;
  std::vector<OrderedLabel> labels_;
  std::vector<Entry> entries_;
  std::vector<std::vector<uint64_t>> rooms_;  // By worker.
};

}  // namespace hornbeam::cpu
