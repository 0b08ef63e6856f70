// From the names in eval_metric to metrics.
#pragma once

#include <vector>

#include "math/metrics.h"
#include "params/params.h"

namespace hornbeam {

// Those of eval_metric, or else the objective's own.
Names metric_names(const Loss& loss, const Params& params);

// Throws an InputError if a metric is unknown or does not suit the objective.
std::vector<Metric> check_metrics(const Loss& loss, const Params& params);

}  // namespace hornbeam
