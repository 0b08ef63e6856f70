// The drop-ins' parameters that choose a rule of growth by a word.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "base/error.h"
#include "data/cuts.h"
#include "math/tree_settings.h"
#include "params/params.h"

namespace hornbeam {

// `words` are in the order of the enumeration.
template <class Choice>
Choice choice_among(std::initializer_list<std::string_view> words, std::string_view name,
                    std::string_view given) {
  const auto* found = std::ranges::find(words, given);
  if (found == words.end()) refuse(name, " cannot be \"", given, '"');
  return static_cast<Choice>(found - words.begin());
}

inline ThresholdPlace threshold_place_of(const Params& params) {
  return choice_among<ThresholdPlace>({"midway", "next_value", "around_zero"}, "threshold_place",
                                      params.threshold_place);
}

inline ScanOrder scan_order_of(const Params& params) {
  return choice_among<ScanOrder>({"rising", "right_first", "left_first"}, "scan_order",
                                 params.scan_order);
}

inline SetSearch set_search_of(const Params& params) {
  return choice_among<SetSearch>({"best_cut", "by_step", "by_smoothed_mean"}, "set_search",
                                 params.set_search);
}

}  // namespace hornbeam
