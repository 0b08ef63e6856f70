#pragma once

#include "cpu/histogram_pool.h"
#include "cpu/kernels.h"

#include <span>

namespace hornbeam::cpu {

// Children are made in pairs after the root.
inline int32_t sibling_of(int32_t node) { return node % 2 == 1 ? node + 1 : node - 1; }

// Asks for one node's histogram to be built from its rows and, where the parent's is at hand, for
// its sibling's to be found by subtraction.
struct SearchRequest {
  int32_t node = 0;
  int64_t rows = 0;
  Histogram* histogram = nullptr;  // Where to keep the node's, if anywhere.
  Histogram* parent = nullptr;     // Becomes the sibling's.
  int64_t* laid_out = nullptr;  // Where to put the node's in a HistogramLayout, in place of a scan.
  NodeSearch own;
  NodeSearch sibling;
  // Written back.
  Finding own_best;
  Finding sibling_best;
};

// `findings` has two for each request, or none.
inline void consider(std::span<const Finding> findings, std::span<SearchRequest> requests) {
  for (size_t index = 0; index < findings.size(); ++index) {
    SearchRequest& request = requests[index / 2];
    (index % 2 == 0 ? request.own_best : request.sibling_best).consider(findings[index]);
  }
}

}  // namespace hornbeam::cpu
