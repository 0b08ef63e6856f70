// A cluster whose members are threads of the test.
#pragma once

#include <functional>
#include <vector>

#include "base/cluster.h"
#include "support/problems.h"

namespace hornbeam::testing {

struct Traffic {
  int64_t messages = 0;
  int64_t bytes = 0;
};

// Calls the function as each member, and returns what each sent. The first exception ends all.
std::vector<Traffic> run_members(int size, const std::function<void(const Cluster&)>& member);

// Each member's part of a problem. The seed picks how: in runs or row by row, evenly or not, and
// with members that have no rows of a set. Queries stay whole.
std::vector<Problem> deal_rows(const Problem& whole, int members, uint64_t seed);

struct ClusterFit {
  std::vector<Fit> fits;
  std::vector<Traffic> traffic;
};

// Each member trains on its own part, with that part's device and threads, or with its `tools`.
ClusterFit fit_together(const std::vector<Problem>& parts, const Hooks& hooks = {},
                        const std::vector<TrainerTools>& tools = {});

}  // namespace hornbeam::testing
