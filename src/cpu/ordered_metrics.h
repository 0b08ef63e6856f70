#pragma once

#include <vector>

#include "backend/training.h"

namespace hornbeam::cpu {

// AUC and average precision, which need all of a set's rows in the order of their scores.
class OrderedMetrics {
 public:
  OrderedMetrics(const Loss& loss, const Dataset& set) : loss_(loss), set_(set) {}

  // Writes the rows' weighted values, in some order, and returns how many they are. `scores` has
  // `stride` entries for each output.
  int64_t measure(const Metric& metric, const double* scores, int64_t stride, double* values,
                  Workers& workers);

 private:
  struct Entry {
    uint64_t key;  // Falls as the score rises.
    uint32_t row;
  };

  std::span<const double> choose_rows(const Metric& metric, const double* scores, int64_t stride,
                                      Workers& workers);
  std::vector<int64_t> distribute(std::span<const double> scores);
  OrderedLabel label(uint32_t row) const;
  LabelWeights weigh(std::span<const Entry> entries) const;

  const Loss& loss_;
  const Dataset& set_;
  // Of the rows that count. Empty where those of the set do as they are.
  std::vector<double> scores_;
  std::vector<OrderedLabel> labels_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> buckets_;
};

}  // namespace hornbeam::cpu
