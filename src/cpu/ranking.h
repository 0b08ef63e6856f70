#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/kernels.h"

namespace hornbeam::cpu {

// Ranks one set's queries by their scores, as math/ranking.h defines.
class QueryRanker {
 public:
  QueryRanker(const Kernels& kernels, const TrainingProblem& problem, const Dataset& set)
      : kernels_(kernels), problem_(problem), set_(set) {}

  // Writes each row's derivatives, before weights.
  void derive(const double* scores, GradientPair* pairs, Workers& workers);
  // Writes each query's weighted value of problem.metrics[metric].
  void measure(size_t metric, const double* scores, double* values, Workers& workers);

 private:
  struct alignas(128) Scratch {
    std::vector<int64_t> keys;
    std::vector<int32_t> order;  // Positions within the query, by rank.
    std::vector<float> fields;
    std::vector<GradientPair> pairs;
  };

  template <class Visit>
  void for_each_ranked(const double* scores, Workers& workers, Visit visit);
  int64_t queries_per_task() const;
  void derive_listwise(const double* scores, GradientPair* pairs, Workers& workers) const;
  void derive_query(int64_t query, const double* scores, Scratch& scratch,
                    GradientPair* pairs) const;

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  const Dataset& set_;
  std::vector<Scratch> scratch_;
};

}  // namespace hornbeam::cpu
