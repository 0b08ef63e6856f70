#include "train/category_encodings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "math/random.h"
#include "train/census.h"
#include "train/first_pulls.h"
#include "train/growth_choices.h"
#include "train/queries.h"

namespace hornbeam {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
// Up to this many categories, sets alone part them well.
constexpr int64_t kFewCategories = 64;
// Beyond that, a category has a code to itself only if it has this many rows.
constexpr int64_t kRowsForOwnCode = 20;
constexpr int64_t kMostCodes = kMissingCategory - 1;
// With more, a fold's value says more about the fold's own targets, and trees learn to read it.
constexpr uint32_t kFolds = 4;
constexpr int64_t kRowsPerPooledRow = 5;

std::vector<int32_t> coded_categories(const Census& census) {
  std::vector<int32_t> coded = census.present;
  if (std::ssize(coded) > kFewCategories) {
    const auto count = [&](int32_t number) { return census.counts[number]; };
    std::erase_if(coded, [&](int32_t number) { return count(number) < kRowsForOwnCode; });
    std::ranges::stable_sort(coded, std::greater(), count);
    coded.resize(std::min(std::ssize(coded), kMostCodes));
    std::ranges::sort(coded);
  }
  return coded;
}

// Categories too rare for a code are pooled. An unseen one is as rare as can be, so where nothing
// else is missing, the pool is the missing code.
FittedEncoding code_encoding(int32_t column, const Census& census,
                             const std::vector<int32_t>& coded) {
  FittedEncoding fitted{{column, std::vector(census.counts.size(), kMissing)}};
  std::vector<double>& values = fitted.encoding.values;
  const bool has_pool = coded.size() < census.present.size() && census.counts.back() > 0;
  if (has_pool) {
    for (const int32_t number : census.present) values[number] = static_cast<double>(coded.size());
  }
  for (size_t code = 0; code < coded.size(); ++code)
    values[coded[code]] = static_cast<double>(code);
  fitted.set_codes = std::max(static_cast<int32_t>(coded.size()) + (has_pool ? 1 : 0), 1);
  return fitted;
}

// Those that a CategoryLister may list, in the order that breaks its ties. There may be too many.
std::vector<int32_t> listable_categories(const Census& census, const Params& params) {
  const bool by_step = set_search_of(params) == SetSearch::kByStep;
  std::vector<int32_t> listable = census.present;
  if (by_step && census.missing() <= kMostCodes) {
    listable.resize(census.missing());
    std::iota(listable.begin(), listable.end(), 0);
    return listable;
  }
  const auto count = [&](int32_t number) { return census.counts[number]; };
  std::ranges::stable_sort(listable, std::greater(), count);
  while (listable.size() > 2 && count(listable.back()) < params.min_bin_rows) listable.pop_back();
  if (!by_step && listable.size() == census.present.size() && census.counts.back() == 0) {
    // LightGBM's bin for missing values takes the place of the rarest, if the others cover 99%.
    const int64_t rows = std::reduce(census.counts.begin(), census.counts.end());
    if (100 * (rows - count(listable.back())) + 50 > 99 * rows) listable.pop_back();
  }
  return listable;
}

// The other categories are never listed. Where missing values may be, they need a code apart.
FittedEncoding list_encoding(int32_t column, const Census& census,
                             const std::vector<int32_t>& coded, const Params& params) {
  const bool has_spare = set_search_of(params) == SetSearch::kByStep;
  const auto codes = static_cast<int32_t>(coded.size());
  std::vector<double> values(census.counts.size(), has_spare ? codes : kMissing);
  for (int32_t code = 0; code < codes; ++code) values[coded[code]] = code;
  values.push_back(kMissing);
  return {{column, std::move(values), has_spare ? Lookup::kFloat32Floor : Lookup::kTruncated},
          std::max(codes + (has_spare ? 1 : 0), 1),
          codes <= params.max_single_categories};
}

// Categories that training never saw are treated as missing.
void equate_unseen(const Census& census, std::vector<double>& values) {
  for (int32_t number = 0; number < census.missing(); ++number) {
    if (census.counts[number] == 0) values[number] = values.back();
  }
}

// A new row's category has `count` other rows, and so a training row's has one fewer.
FittedEncoding frequency_encoding(int32_t column, const Census& census) {
  FittedEncoding fitted{{column, {census.counts.begin(), census.counts.end()}}};
  equate_unseen(census, fitted.encoding.values);
  for (uint32_t fold = 0; fold < kFolds; ++fold) {
    for (const double count : fitted.encoding.values) fitted.by_slot.push_back(count - 1);
  }
  fitted.by_slot.push_back(kMissing);
  return fitted;
}

// The hessian at which a category's own evidence and the prior count alike: the noise, over the
// variance of the categories' true effects. Zero if they differ no more than noise would make them.
double prior_hessian(std::span<const Sums> categories, const FirstPulls& pulls) {
  const auto hessian = static_cast<double>(pulls.total.hessian);
  const double mean = static_cast<double>(pulls.total.gradient) / hessian;
  double between = 0;
  double freedom = -1;
  double spread = hessian;
  for (const Sums& own : categories) {
    if (own.hessian == 0) continue;
    const auto weight = static_cast<double>(own.hessian);
    const double centred = static_cast<double>(own.gradient) - mean * weight;
    between += centred * centred / weight;
    freedom += 1;
    spread -= weight * weight / hessian;
  }
  const double signal = between - freedom * pulls.noise;
  return signal > 0 && spread > 0 ? pulls.noise * spread / signal : 0;
}

// Ranks categories by the step that each would take from the common start.
void add_step_encoding(int32_t column, const Census& census, const FirstPulls& pulls,
                       const Cluster& cluster, EncodedColumn& encoded) {
  const size_t size = census.counts.size();
  std::vector<Sums> by_slot(kFolds * size);
  for (size_t row = 0; row < pulls.rows.size(); ++row) {
    Sums& sums = by_slot[encoded.slots[static_cast<int64_t>(row)]];
    sums = sums + pulls.rows[row];
  }
  cluster.reduce(std::span(by_slot), [](Sums& own, const Sums& other) { own = own + other; });
  std::vector<Sums> by_category(size);
  for (size_t slot = 0; slot < by_slot.size(); ++slot) {
    by_category[slot % size] = by_category[slot % size] + by_slot[slot];
  }
  const double prior = prior_hessian(by_category, pulls);
  if (prior == 0) return;
  const double mean =
      static_cast<double>(pulls.total.gradient) / static_cast<double>(pulls.total.hessian);
  const auto step = [&](const Sums& sums) {
    const auto hessian = static_cast<double>(sums.hessian);
    return (mean * hessian - static_cast<double>(sums.gradient)) / (hessian + prior) + 0.0;
  };
  FittedEncoding& fitted = encoded.encodings.emplace_back(FittedEncoding{{column, {}}});
  for (const Sums& sums : by_category) fitted.encoding.values.push_back(step(sums));
  equate_unseen(census, fitted.encoding.values);
  for (size_t slot = 0; slot < by_slot.size(); ++slot) {
    fitted.by_slot.push_back(step(by_category[slot % size] - by_slot[slot]));
  }
  fitted.by_slot.push_back(kMissing);
}

bool needs_ranking(const Census& census) {
  const auto repeats = [&](int32_t number) { return census.counts[number] > 1; };
  return std::ssize(census.present) > kFewCategories &&
         std::ranges::any_of(census.present, repeats);
}

// Whether so many rows have no code of their own that the ranking is worth a warm-up.
bool leans_on_ranking(const Census& census, const std::vector<int32_t>& coded) {
  const int64_t rows = std::reduce(census.counts.begin(), census.counts.end());
  int64_t pooled = rows - census.counts.back();
  for (const int32_t number : coded) pooled -= census.counts[number];
  return pooled * kRowsPerPooledRow > rows;
}

// `units` are the leaders of a ranker's queries, whose rows share a fold because they also share
// much of their relevance.
Buffer<int32_t> find_slots(const LabelledTable& set, CategoryReader reader, const Census& census,
                           std::span<const uint32_t> units, uint64_t key) {
  Buffer<int32_t> slots(set.table.rows);
  reader.for_each_row(set, [&](int64_t row, int32_t number) {
    const uint32_t fold =
        random_bits(key, units.empty() ? set.row_numbers[row] : units[row]) % kFolds;
    slots[row] = static_cast<int32_t>(fold * census.counts.size()) +
                 (number < 0 ? census.missing() : number);
  });
  return slots;
}

}  // namespace

std::vector<EncodedColumn> encode_columns(std::span<const int32_t> columns,
                                          const EncodingData& data, const Params& params,
                                          Workers& workers) {
  const LabelledTable& set = data.set;
  const Cluster& cluster = workers.cluster();
  const bool lists = set_search_of(params) != SetSearch::kBestCut;
  std::vector<CategoryReader> readers;
  for (const int32_t column : columns) readers.push_back({column, lists});
  std::vector<Census> censuses = take_censuses(set, readers, workers);
  std::vector<EncodedColumn> encoded(columns.size());
  std::atomic<bool> warms_up = false;
  workers.run(std::ssize(columns), [&](int64_t index, int) {
    Census census = std::exchange(censuses[index], {});
    std::vector<int32_t> coded =
        lists ? listable_categories(census, params) : coded_categories(census);
    const bool lists_all = lists && std::ssize(coded) <= kMostCodes;
    coded.resize(std::min(std::ssize(coded), kMostCodes));
    encoded[index].encodings.push_back(lists ? list_encoding(columns[index], census, coded, params)
                                             : code_encoding(columns[index], census, coded));
    if (lists_all || !needs_ranking(census)) return;
    const bool leans = leans_on_ranking(census, coded);
    // Lists fit their rows' own targets, and a cross-fitted ranking beside them does harm.
    if (lists && !leans) return;
    if (leans) warms_up = true;
    censuses[index] = std::move(census);
  });
  std::vector<int32_t> ranked;
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!censuses[index].counts.empty()) ranked.push_back(columns[index]);
  }
  if (ranked.empty()) return encoded;

  const auto scores = warms_up ? data.warm_up(ranked) : RowVector<double>();
  const std::vector<FirstPulls> pulls =
      first_pulls(set, data.weights, data.baseline, scores.empty() ? set.margins : scores, workers);
  const uint64_t key = random_key(params.random_state.value_or(0), Purpose::kEncodingFolds, 0);
  const std::vector<uint32_t> units = query_leaders(set);
  workers.run(std::ssize(columns), [&](int64_t index, int) {
    if (censuses[index].counts.empty()) return;
    encoded[index].slots = find_slots(set, readers[index], censuses[index], units, key);
  });
  // The members of a cluster meet for each column, and so take them in turn.
  workers.run_if(cluster.is_alone(), std::ssize(columns), [&](int64_t index, int) {
    const Census& census = censuses[index];
    if (census.counts.empty()) return;
    EncodedColumn& own = encoded[index];
    for (const FirstPulls& output : pulls) {
      add_step_encoding(columns[index], census, output, cluster, own);
    }
    own.encodings.push_back(frequency_encoding(columns[index], census));
  });
  return encoded;
}

}  // namespace hornbeam
