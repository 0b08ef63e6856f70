#include "train/hold_out.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/selection.h"
#include "math/random.h"
#include "train/queries.h"
#include "train/row_sums.h"

namespace hornbeam {
namespace {

// `values` is whole columns of `all_rows`.
template <class T>
RowVector<T> pick(std::span<const T> values, int64_t all_rows, std::span<const uint32_t> rows,
                  Workers& workers) {
  if (values.empty()) return {};
  const size_t columns = values.size() / all_rows;
  RowVector<T> picked = make_zeros<T>(columns * rows.size(), workers);
  for (size_t column = 0; column < columns; ++column) {
    visit_rows(rows.size(), workers, [&](int64_t place) {
      picked[column * rows.size() + place] = values[column * all_rows + rows[place]];
    });
  }
  return picked;
}

// Rows go where their leader goes: the first of their query, their original, or themselves. Leaders
// are drawn within strata.
class Leaders {
 public:
  Leaders(const LabelledTable& set, const Goal& goal, const Originals& originals,
          const Cluster& cluster)
      : set_(set), goal_(goal), originals_(originals), of_queries_(query_leaders(set)) {
    find_needed(cluster);
  }

  size_t strata() const { return std::max(goal_.classes, 2); }

  uint32_t of(int64_t row) const {
    if (!of_queries_.empty()) return of_queries_[row];
    return originals_.numbers.empty() ? set_.row_numbers[row] : originals_.numbers[row];
  }

  size_t stratum(int64_t row) const {
    if (!of_queries_.empty()) return 0;
    const double target = (originals_.numbers.empty() ? set_.targets : originals_.targets)[row];
    return goal_.classes == 0 ? (target == 0 ? 0 : 1) : std::llround(target);
  }

  bool is_spared(int64_t row) const { return std::ranges::binary_search(needed_, of(row)); }

  // As count_rows, with visit(copy, stratum, number) for each that may be drawn.
  template <class Visit>
  void count(std::span<int64_t> counts, Workers& workers, Visit visit) const {
    count_rows(set_.table.rows, counts, workers, [&](int64_t* own, int64_t row) {
      const bool has_weight = !of_queries_.empty() || set_.weight(row) > 0;
      if (has_weight && of(row) == set_.row_numbers[row] && !is_spared(row)) {
        visit(own, stratum(row), of(row));
      }
    });
  }

 private:
  // Strata follow the first target column alone, and a log link needs a positive row in every one.
  void find_needed(const Cluster& cluster) {
    using Found = std::array<uint32_t, 2>;  // A row's number and its leader's.
    std::vector<Found> firsts(set_.target_columns - 1, {UINT32_MAX, UINT32_MAX});
    for (int32_t column = 1; column < set_.target_columns; ++column) {
      const auto targets = set_.target_column(column);
      int64_t row = 0;
      while (row < set_.table.rows && (targets[row] <= 0 || set_.weight(row) == 0)) ++row;
      if (row < set_.table.rows) firsts[column - 1] = {set_.row_numbers[row], of(row)};
    }
    cluster.reduce(std::span(firsts),
                   [](Found& own, const Found& other) { own = std::min(own, other); });
    for (const Found& first : firsts) needed_.push_back(first[1]);
    std::ranges::sort(needed_);
  }

  const LabelledTable& set_;
  const Goal& goal_;
  const Originals& originals_;
  std::vector<uint32_t> of_queries_;
  std::vector<uint32_t> needed_;
};

// For each stratum, the least and the greatest draw of the fold's leaders. At least one is left
// out, so that no class is lost to training.
std::vector<uint64_t> fold_draws(const Leaders& leaders, const FoldChoice& choice, uint64_t key,
                                 Workers& workers) {
  const Cluster& cluster = workers.cluster();
  std::vector<int64_t> sizes(leaders.strata());
  leaders.count(sizes, workers, [](int64_t* own, size_t stratum, uint32_t) { ++own[stratum]; });
  cluster.sum(sizes);
  std::vector<int64_t> ranks;
  for (const int64_t size : sizes) {
    const auto edge = [&](int32_t folds) -> int64_t {
      return std::llround(std::min(choice.share * folds, 1.0) * static_cast<double>(size));
    };
    const int64_t first = edge(choice.fold);
    ranks.insert(ranks.end(), {first + 1, std::min(edge(choice.fold + 1), first + size - 1)});
  }
  const auto rank = [&](size_t search, uint64_t) { return ranks[search]; };
  const auto count = [&](std::span<const uint64_t> keys, int shift, std::span<int64_t> counts) {
    leaders.count(counts, workers, [&](int64_t* own, size_t stratum, uint32_t number) {
      const uint32_t draw = random_bits(key, number);
      for (const size_t search : {2 * stratum, 2 * stratum + 1}) {
        if (agree_above(draw, keys[search], shift)) {
          ++own[search * kKeyDigits + digit_at(draw, shift)];
        }
      }
    });
  };
  std::vector<uint64_t> draws = select_keys(ranks.size(), 32, cluster, rank, count);
  for (size_t low = 0; low < draws.size(); low += 2) {
    if (ranks[low] > ranks[low + 1]) draws[low] = UINT64_MAX;
  }
  return draws;
}

enum Side : uint8_t { kKept, kHeldOut, kNeither };

// Each run of rows is counted first, so that it knows where its own go.
template <class SideOf>
Division list_sides(int64_t rows, Workers& workers, SideOf side_of) {
  using Places = std::array<int64_t, 3>;  // By side.
  RowVector<Side> sides(rows);
  std::vector<Places> starts = fold_rows(rows, Places{}, workers, [&](Places& sizes, int64_t row) {
    ++sizes[sides[row] = side_of(row)];
  });
  Places ends{};
  for (Places& run : starts) {
    for (const Side side : {kKept, kHeldOut}) ends[side] += std::exchange(run[side], ends[side]);
  }
  Division division{make_zeros<uint32_t>(ends[kKept], workers),
                    make_zeros<uint32_t>(ends[kHeldOut], workers)};
  const std::array lists{division.kept.data(), division.held_out.data()};
  const int64_t step = rows_per_task(rows);
  workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int) {
    Places next = starts[begin / step];
    for (int64_t row = begin; row < end; ++row) {
      const Side side = sides[row];
      if (side != kNeither) lists[side][next[side]++] = static_cast<uint32_t>(row);
    }
  });
  return division;
}

}  // namespace

Subset::Subset(const LabelledTable& set, RowVector<uint32_t> rows, Workers& workers)
    : rows_(std::move(rows)),
      numbers_(pick(set.row_numbers.listed, set.table.rows, rows_, workers)),
      targets_(pick(set.targets, set.table.rows, rows_, workers)),
      weights_(pick(set.weights, set.table.rows, rows_, workers)),
      margins_(pick(set.margins, set.table.rows, rows_, workers)),
      queries_(pick(set.queries, set.table.rows, rows_, workers)),
      set_{{std::ssize(rows_), {}},
           targets_,
           weights_,
           margins_,
           queries_,
           set.target_columns,
           {numbers_.empty() ? rows_ : numbers_}} {
  for (const Column& column : set.table.columns) {
    set_.table.columns.push_back(select(column, set.table.rows, workers));
  }
}

Column Subset::select(const Column& column, int64_t all_rows, Workers& workers) {
  Column selected = column;
  if (!column.sparse) {
    selected.selection = rows_.data();
    if (column.selection == nullptr) return selected;
    RowVector<uint32_t>& narrowed = selections_[column.selection];
    if (narrowed.empty()) {
      narrowed = pick(std::span(column.selection, all_rows), all_rows, rows_, workers);
    }
    selected.selection = narrowed.data();
    return selected;
  }
  if (new_numbers_.empty()) {
    new_numbers_.assign(all_rows, -1);
    for (int32_t number = 0; number < std::ssize(rows_); ++number)
      new_numbers_[rows_[number]] = number;
  }
  RowVector<int32_t>& rows = stored_rows_.emplace_back();
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < column.stored_rows.size(); ++place) {
    const int32_t number = new_numbers_[column.stored_rows[place]];
    if (number < 0) continue;
    rows.push_back(number);
    places.push_back(place);
  }
  RowVector<double>& values = stored_values_.emplace_back(places.size());
  column.stored_values().read_rows(places, values.data());
  selected.data = reinterpret_cast<const std::byte*>(values.data());
  selected.stride = sizeof(double);
  selected.type = ElementType::kFloat64;
  selected.stored_rows = rows;
  return selected;
}

Division divide_rows(const LabelledTable& set, const Goal& goal, const FoldChoice& choice,
                     Workers& workers, const Originals& originals) {
  const Cluster& cluster = workers.cluster();
  // Keyed by the size too, so that a part that is divided again gets a fresh draw.
  const uint64_t key = random_key(choice.seed, Purpose::kHoldOut, cluster.sum(set.table.rows));
  const Leaders leaders(set, goal, originals, cluster);
  const std::vector<uint64_t> draws = fold_draws(leaders, choice, key, workers);
  return list_sides(set.table.rows, workers, [&](int64_t row) {
    if (set.weight(row) == 0) return kNeither;
    const uint32_t draw = random_bits(key, leaders.of(row));
    const uint64_t* range = &draws[2 * leaders.stratum(row)];
    return draw >= range[0] && draw <= range[1] && !leaders.is_spared(row) ? kHeldOut : kKept;
  });
}

}  // namespace hornbeam
