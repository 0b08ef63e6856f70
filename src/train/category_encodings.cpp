#include "train/category_encodings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/limits.h"
#include "math/random.h"
#include "train/first_pulls.h"
#include "train/growth_choices.h"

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

// Each row's category number, and how many rows of positive weight have each. Missing comes last.
struct Census {
  Buffer<int32_t> numbers;
  std::vector<int64_t> counts;
  std::vector<int32_t> present;  // Missing apart.

  int32_t missing() const { return static_cast<int32_t>(counts.size()) - 1; }
};

Census take_census(const Table& table, int32_t column, const Weights& weights,
                   bool drops_fractions) {
  Census census{Buffer<int32_t>(table.rows)};
  std::array<double, 512> values{};
  int32_t levels = 0;
  for (int64_t first = 0; first < table.rows; first += std::ssize(values)) {
    const auto tile = std::span(values).first(std::min(std::ssize(values), table.rows - first));
    table.columns[column].read(first, std::span<double>(tile));
    for (int64_t i = 0; i < std::ssize(tile); ++i) {
      if (drops_fractions) tile[i] = std::trunc(tile[i]);
      const int64_t number = tile[i] >= 0 ? category_number(tile[i], kMaxCategories) : -1;
      if (number == kMaxCategories) {
        refuse("categorical column ", column, " must hold whole numbers below ", kMaxCategories,
               "; row ", first + i, " has ", tile[i]);
      }
      census.numbers[first + i] = static_cast<int32_t>(number);
      levels = std::max(levels, static_cast<int32_t>(number) + 1);
    }
  }
  census.counts.resize(levels + 1);
  for (int64_t row = 0; row < table.rows; ++row) {
    int32_t& number = census.numbers[row];
    if (number < 0) number = levels;
    census.counts[number] += weights[row] > 0 ? 1 : 0;
  }
  for (int32_t number = 0; number < levels; ++number) {
    if (census.counts[number] > 0) census.present.push_back(number);
  }
  return census;
}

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
                       EncodedColumn& encoded) {
  const size_t size = census.counts.size();
  std::vector<Sums> by_slot(kFolds * size);
  for (size_t row = 0; row < pulls.rows.size(); ++row) {
    Sums& sums = by_slot[encoded.slots[static_cast<int64_t>(row)]];
    sums = sums + pulls.rows[row];
  }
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

}  // namespace

std::vector<EncodedColumn> encode_columns(std::span<const int32_t> columns,
                                          const EncodingData& data, const Params& params,
                                          Workers& workers) {
  const LabelledTable& set = data.set;
  std::vector<Census> censuses(columns.size());
  std::vector<EncodedColumn> encoded(columns.size());
  const bool lists = set_search_of(params) != SetSearch::kBestCut;
  std::atomic<bool> warms_up = false;
  workers.run(std::ssize(columns), [&](int64_t index, int) {
    Census census = take_census(set.table, columns[index], data.weights, lists);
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

  const auto scores = warms_up ? data.warm_up(ranked) : std::vector<double>();
  const std::vector<FirstPulls> pulls =
      first_pulls(set, data.weights, data.baseline, scores.empty() ? set.margins : scores, workers);
  const uint64_t key = random_key(params.random_state.value_or(0), Purpose::kEncodingFolds, 0);
  workers.run(std::ssize(columns), [&](int64_t index, int) {
    Census& census = censuses[index];
    if (census.counts.empty()) return;
    EncodedColumn& own = encoded[index];
    own.slots = std::move(census.numbers);
    for (uint32_t row = 0; row < set.table.rows; ++row) {
      // A query's rows share a fold, because they also share much of their relevance.
      const auto unit = set.queries.empty() ? row : static_cast<uint32_t>(set.queries[row]);
      own.slots[row] +=
          static_cast<int32_t>(random_bits(key, unit) % kFolds * census.counts.size());
    }
    for (const FirstPulls& output : pulls) add_step_encoding(columns[index], census, output, own);
    own.encodings.push_back(frequency_encoding(columns[index], census));
  });
  return encoded;
}

}  // namespace hornbeam
