// Works out what is to be minimised, and refuses data and parameters that do not suit it. Every
// failure is an InputError that names the cause.
#pragma once

#include <span>
#include <string>

#include "base/workers.h"
#include "params/params.h"
#include "train/labelled_table.h"

namespace hornbeam {

// Fills in the objective, link, outputs and target columns.
Loss choose_loss(const Goal& goal, int32_t target_columns, const Params& params);

// The objective's name and parameters, but not those that only a metric reads.
void copy_objective(const Params& from, Params& to);

// Of the parameters that may change between rounds, with that many sets.
void check_round_params(const Params& params, size_t sets);

// The drop-ins' rules need to see all rows at once.
void check_cluster_params(const Params& params);

void check_sets(std::span<const LabelledTable> sets, const Loss& loss, const Params& params,
                Workers& workers);

// What has a gain. Where that is kClass, there is a class for each of relevance_gains.
Targets relevance_targets(const Params& params);

// `user` is the objective or metric that needs such targets.
void check_targets(const LabelledTable& set, size_t index, Targets kind, int32_t classes,
                   std::string_view user, Workers& workers);

// Such as "the training set".
std::string name_of_set(size_t index);

}  // namespace hornbeam
