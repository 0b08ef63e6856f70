// Groups rows into queries, and works out what ranking needs to know of each before training.
#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "train/labelled_table.h"
#include "train/weights.h"

namespace hornbeam {

// Fills in the starts, the rows and the longest. Queries are in the order of their ids.
Queries group_queries(std::span<const int64_t> ids);

// For each row, the number of its query's first row. That names a query whatever its id, and on any
// member of a cluster.
std::vector<uint32_t> query_leaders(const LabelledTable& set);

std::vector<double> rank_discounts(int64_t ranks);

void add_gains(Queries& queries, std::span<const double> targets, const Loss& loss,
               const Params& params, std::span<const double> discounts);

// In the data's order, a set that lists its relevant rows first would look best before training had
// begun.
void put_ties_in_worst_order(Queries& queries, std::span<const double> targets);

// And each query's weight, which is the mean of its rows'.
void add_metric_scales(Queries& queries, std::span<const double> targets, const Weights& weights,
                       const TrainingProblem& problem);

}  // namespace hornbeam
