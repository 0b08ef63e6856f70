#include "cpu/sparse_search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "base/limits.h"

namespace hornbeam::cpu {
namespace {

using NarrowCell = int64_t;
using WideCell = VectorType<int64_t, 2>::Type;

constexpr int64_t kWideWords = 2;
constexpr int64_t kWorkWorthSharing = 4000;
constexpr int64_t kKeptWordsPerCell = 8;
constexpr int64_t kLeastKeptWords = 1 << 24;

int64_t hessian_of(NarrowCell cell) { return unpack_narrow(cell).hessian; }
int64_t hessian_of(WideCell cell) { return cell[1]; }

bool has_rows(NarrowCell cell) { return cell != 0; }
bool has_rows(WideCell cell) { return cell[1] != 0; }

template <class Cell>
Cell cell_of(const Sums& sums) {
  if constexpr (std::is_same_v<Cell, WideCell>) {
    return WideCell{sums.gradient, sums.hessian};
  } else {
    return pack_narrow(static_cast<int32_t>(sums.gradient), static_cast<int32_t>(sums.hessian));
  }
}

template <class Cell>
Cell* sums_of(const CellList& list) {
  return reinterpret_cast<Cell*>(list.sums);
}

// Most of a feature's rows often share one code, whose sum is best kept in a register.
template <class Cell>
void tally_column(const StripFeature own, const Cell* row_sums, Cell* tally) {
  if (own.rows.empty()) return;
  const uint16_t first_code = own.row_codes[0];
  Cell first_sum{};
  if (own.codes.used_codes() == 2) {
    for (const uint32_t row : own.rows) first_sum += row_sums[row];
  } else {
    for (size_t i = 0; i < own.rows.size(); ++i) {
      if (own.row_codes[i] == first_code) {
        first_sum += row_sums[own.rows[i]];
      } else {
        tally[own.cell_of(own.row_codes[i])] += row_sums[own.rows[i]];
      }
    }
  }
  tally[own.cell_of(first_code)] += first_sum;
}

// Every cell of `part` is in `whole`.
template <class Cell>
void subtract(const CellList& part, CellList& whole) {
  constexpr int64_t kCellsWorthMerging = 16;
  Cell* sums = sums_of<Cell>(whole);
  const Cell* taken = sums_of<Cell>(part);
  if (part.size * kCellsWorthMerging < whole.size) {
    const int64_t last = whole.size - 1;
    for (int64_t i = 0, low = 0; i < part.size; ++i) {
      int64_t reach = kCellsWorthMerging;
      for (; whole.cells[std::min(low + reach, last)] < part.cells[i]; reach *= 2) low += reach;
      const uint32_t* end = whole.cells + std::min(low + reach, last);
      low = std::lower_bound<const uint32_t*>(whole.cells + low, end, part.cells[i]) - whole.cells;
      sums[low] -= taken[i];
    }
    return;
  }
  for (int64_t i = 0, place = 0; i < part.size; ++place) {
    const bool matches = whole.cells[place] == part.cells[i];
    sums[place] -= matches ? taken[i] : Cell{};
    i += matches ? 1 : 0;
  }
  int64_t kept = 0;
  for (int64_t place = 0; place < whole.size; ++place) {
    const Cell sum = sums[place];
    whole.cells[kept] = whole.cells[place];
    sums[kept] = sum;
    kept += has_rows(sum) ? 1 : 0;
  }
  whole.size = kept;
}

// Writes a feature's part of a list as a dense feature has it. `unlisted` is of its other rows.
template <class Cell>
void expand(const StripFeature& own, const CellList& list, int64_t first, int64_t end,
            Cell unlisted, Cell* histogram) {
  const int64_t padded = round_up(own.codes.value_bins, kCellGroup);
  std::fill_n(histogram, padded, Cell{});
  for (int64_t i = first; i < end; ++i) {
    const int32_t code = own.code_of(list.cells[i]);
    if (code < own.codes.value_bins) histogram[code] = sums_of<Cell>(list)[i];
  }
  if (!own.codes.lists_all_values()) histogram[own.codes.zero_code] = unlisted;
  for (int64_t code = 1; code < padded; ++code) histogram[code] += histogram[code - 1];
}

}  // namespace

SparseSearch::SparseSearch(const Kernels& kernels, const BinnedMatrix& bins,
                           std::span<const Strip> strips, const RowCells& cells,
                           const NodeRows& rows, SearchMeter& meter)
    : kernels_(kernels), bins_(bins), strips_(strips), cells_(cells), rows_(rows), meter_(meter) {
  for (const Strip& strip : strips) {
    most_cells_ = std::max(most_cells_, strip.cells());
    all_cells_ += strip.cells();
    all_entries_ += strip.entries();
  }
  // Room for two of the longest lists.
  block_words_ = std::max<int64_t>(6 * (most_cells_ + 4), 1 << 16);
}

void SparseSearch::start_tree() {
  for (Scratch& scratch : scratch_) {
    scratch.block = 0;
    scratch.used_words = 0;
  }
}

bool SparseSearch::may_keep_more() const {
  int64_t words = 0;
  for (const Scratch& scratch : scratch_) {
    words += static_cast<int64_t>(scratch.block) * block_words_ + scratch.used_words;
  }
  return words < std::max(kLeastKeptWords, kKeptWordsPerCell * all_cells_);
}

template <class Cell, bool kMarks>
void SparseSearch::tally_rows(const Strip& strip, int32_t node, Scratch& scratch) const {
  constexpr size_t kRowsAhead = 8;
  const auto* row_sums = reinterpret_cast<const Cell*>(cells_.cells());
  auto* tally = reinterpret_cast<Cell*>(scratch.tally.data());
  uint64_t* touched = scratch.touched.data();
  const uint32_t* starts = strip.row_starts.data();
  const uint32_t* cells = strip.row_cells.data();
  for (int64_t shard = 0; shard < rows_.shards().count(); ++shard) {
    const auto rows = rows_.shard(shard).listed(node);
    for (size_t i = 0; i < rows.size(); ++i) {
      __builtin_prefetch(starts + rows[std::min(i + 2 * kRowsAhead, rows.size() - 1)]);
      const uint32_t ahead = rows[std::min(i + kRowsAhead, rows.size() - 1)];
      __builtin_prefetch(row_sums + ahead);
      __builtin_prefetch(cells + starts[ahead]);
      __builtin_prefetch(cells + (starts[ahead] + starts[ahead + 1]) / 2);
      __builtin_prefetch(cells + starts[ahead + 1]);
      const Cell sum = row_sums[rows[i]];
      const uint32_t* end = cells + starts[rows[i] + 1];
      for (const uint32_t* cell = cells + starts[rows[i]]; cell != end; ++cell) {
        tally[*cell] += sum;
        if constexpr (kMarks) touched[*cell / 64] |= uint64_t{1} << *cell % 64;
      }
    }
  }
}

// The list lies just beyond the scratch memory's used words.
template <class Cell>
CellList SparseSearch::build(const Strip& strip, const SearchRequest& request,
                             Scratch& scratch) const {
  auto* tally = reinterpret_cast<Cell*>(scratch.tally.data());
  const bool marks = 2 * request.rows * strip.entries() < strip.cells() * bins_.rows;
  int64_t most = strip.cells();
  if (marks) {
    tally_rows<Cell, true>(strip, request.node, scratch);
    most = 0;
    for (int64_t word = 0; word * 64 < strip.cells(); ++word) {
      if (scratch.touched[word] != 0) most += std::popcount(scratch.touched[word]);
    }
  } else if (2 * request.rows > bins_.rows && request.node == 0) {
    // Rows that are not active have empty cells, so the root can go by column, in long loops.
    const auto* row_sums = reinterpret_cast<const Cell*>(cells_.cells());
    for (const StripFeature& own : strip.features) tally_column(own, row_sums, tally);
  } else {
    tally_rows<Cell, false>(strip, request.node, scratch);
  }

  const int64_t cell_words = round_up(most + 1, 4) / 2;
  if (scratch.used_words + cell_words + kWideWords * (most + 1) > block_words_) {
    ++scratch.block;
    scratch.used_words = 0;
  }
  if (scratch.block == scratch.blocks.size()) scratch.blocks.emplace_back(block_words_);
  int64_t* memory = &scratch.blocks[scratch.block][scratch.used_words];
  CellList list{reinterpret_cast<uint32_t*>(memory), memory + cell_words, 0};
  int64_t size = 0;
  const auto take = [&](int64_t cell) {
    const Cell sum = std::exchange(tally[cell], Cell{});
    list.cells[size] = static_cast<uint32_t>(cell);
    sums_of<Cell>(list)[size] = sum;
    size += has_rows(sum) ? 1 : 0;
  };
  if (marks) {
    for (int64_t word = 0; word * 64 < strip.cells(); ++word) {
      for (uint64_t bits = std::exchange(scratch.touched[word], 0); bits != 0; bits &= bits - 1) {
        take(64 * word + std::countr_zero(bits));
      }
    }
  } else {
    for (int64_t cell = 0; cell < strip.cells(); ++cell) take(cell);
  }
  list.size = size;
  return list;
}

template <class Cell>
void SparseSearch::lay_out(const Strip& strip, const CellList& list,
                           const SearchRequest& request) const {
  const auto* row_sums = reinterpret_cast<const Cell*>(cells_.cells());
  Cell total{};
  for (int64_t shard = 0; shard < rows_.shards().count(); ++shard) {
    for (const uint32_t row : rows_.shard(shard).listed(request.node)) total += row_sums[row];
  }
  int64_t end = 0;
  for (uint32_t index = 0; index < strip.features.size(); ++index) {
    const int64_t first = end;
    Cell unlisted = total;
    for (; end < list.size && strip.runs[list.cells[end]] / 4 == index; ++end) {
      unlisted -= sums_of<Cell>(list)[end];
    }
    const StripFeature& own = strip.features[index];
    const int64_t cell = layout_->first_cell(own.feature);
    if (cell < 0) continue;
    expand(own, list, first, end, unlisted, reinterpret_cast<Cell*>(request.laid_out) + cell);
  }
}

// Searches the feature of the list's entry `index` as a dense one.
template <class Cell>
void SparseSearch::search_feature(const TreeSearch& tree, const Strip& strip, const CellList& list,
                                  int64_t index, const NodeSearch& node, Scratch& scratch,
                                  Finding& best) const {
  const auto owner = [&](int64_t i) { return strip.runs[list.cells[i]] / 4; };
  const StripFeature& own = strip.features[owner(index)];
  int64_t first = index;
  int64_t end = index;
  while (first > 0 && owner(first - 1) == owner(index)) --first;
  while (end < list.size && owner(end) == owner(index)) ++end;
  const Lottery lottery = tree.columns.of_tree();
  if (lottery.draw(tree.constraints.features[own.feature].position) >= lottery.kept) return;

  Cell stored{};
  for (int64_t i = first; i < end; ++i) stored += sums_of<Cell>(list)[i];
  // One side has stored rows only, and most rare features have too few.
  if (tree.rules.estimates_rows && !RowEstimate(node.rows, node.total, tree.rules)
                                        .might_allow(hessian_of(stored), end - first + 1)) {
    return;
  }

  expand(own, list, first, end, cell_of<Cell>(node.total) - stored,
         reinterpret_cast<Cell*>(scratch.histogram.data()));
  const HistogramFeature entry{own.feature, own.codes.value_bins};
  Finding unused;
  kernels_.search(
      {tree, &entry, 1, scratch.histogram.data(), nullptr, &node, &node, &best, &unused});
}

// A vector pass scores the running sums, which bound what their feature can reach. The few features
// that might win, and those with missing values, are then searched in full.
template <class Cell, bool kBackwards>
void SparseSearch::sweep(const TreeSearch& tree, const Strip& strip, const CellList& list,
                         const NodeSearch& node, Scratch& scratch, Finding& best) const {
  const auto entry = [&](int64_t step) { return kBackwards ? list.size - 1 - step : step; };
  const NodeTerms terms = node_terms(node.total, node.limits.steps, tree.rules);
  const float enough =
      tree.columns.retires ? retiring_score(terms, tree.rules) : std::numeric_limits<float>::max();
  const Cell* sums = sums_of<Cell>(list);
  const uint32_t* runs = strip.runs.data();
  alignas(64) std::array<Cell, kPromisingGroup> parts;
  Cell running{};
  uint32_t last_run = UINT32_MAX;
  uint32_t last_searched = UINT32_MAX;
  for (int64_t first = 0; first < list.size; first += kPromisingGroup) {
    const int64_t size = std::min<int64_t>(kPromisingGroup, list.size - first);
    uint32_t kinds = 0;
    for (int64_t i = 0; i < size; ++i) {
      const uint32_t run = runs[list.cells[entry(first + i)]];
      running = (running & -static_cast<int64_t>(run == last_run)) + sums[entry(first + i)];
      parts[i] = running;
      last_run = run;
      kinds |= run;
    }
    std::fill(parts.begin() + size, parts.end(), Cell{});
    const float least =
        std::max(std::min(best.split.score, enough), std::numeric_limits<float>::denorm_min());
    uint64_t marks = kernels_.mark_promising(reinterpret_cast<const int64_t*>(parts.data()), terms,
                                             tree.rules, least);
    constexpr auto kMissingBit = static_cast<uint32_t>(Run::kMissing);
    for (int64_t i = 0; (kinds & kMissingBit) != 0 && i < size; ++i) {
      if ((runs[list.cells[entry(first + i)]] & kMissingBit) != 0) marks |= uint64_t{1} << i;
    }
    for (; marks != 0; marks &= marks - 1) {
      const int64_t index = entry(first + std::countr_zero(marks));
      const uint32_t feature = runs[list.cells[index]] / 4;
      if (std::exchange(last_searched, feature) == feature) continue;
      search_feature<Cell>(tree, strip, list, index, node, scratch, best);
    }
  }
}

template <class Cell>
void SparseSearch::scan(const TreeSearch& tree, const Strip& strip, const CellList& list,
                        const NodeSearch& node, Scratch& scratch, Finding& best) const {
  sweep<Cell, false>(tree, strip, list, node, scratch, best);
  if (strip.has_two_ended_runs) sweep<Cell, true>(tree, strip, list, node, scratch, best);
}

template <class Cell>
void SparseSearch::run_task(const TreeSearch& tree, const SearchRequest& request, size_t strip,
                            int worker, Finding* best) {
  Scratch& scratch = scratch_[worker];
  SearchMeter::Task timed(meter_, worker);
  const CellList list = build<Cell>(strips_[strip], request, scratch);
  if (layout_ != nullptr) return lay_out<Cell>(strips_[strip], list, request);
  if (request.histogram != nullptr) {
    request.histogram->strips[strip] = list;
    const auto* end = reinterpret_cast<const int64_t*>(sums_of<Cell>(list) + list.size);
    scratch.used_words = round_up(end - scratch.blocks[scratch.block].data(), kWideWords);
  }
  timed.start_scan();
  if (request.own.wanted) scan<Cell>(tree, strips_[strip], list, request.own, scratch, best[0]);
  if (request.parent == nullptr) return;
  CellList& rest = request.parent->strips[strip];
  subtract<Cell>(list, rest);
  scan<Cell>(tree, strips_[strip], rest, request.sibling, scratch, best[1]);
}

void SparseSearch::run(const TreeSearch& tree, const HistogramLayout* layout,
                       std::span<SearchRequest> requests, Workers& workers) {
  if (strips_.empty()) return;
  layout_ = layout;
  if (std::ssize(scratch_) < workers.size()) scratch_.resize(workers.size());
  findings_.clear();
  for (const SearchRequest& request : requests) {
    for (size_t strip = 0; strip < strips_.size(); ++strip) {
      findings_.insert(findings_.end(), {request.own_best, request.sibling_best});
    }
  }
  int64_t work = 0;
  for (const SearchRequest& request : requests) {
    work += all_cells_ + request.rows * divide_up(all_entries_, bins_.rows);
  }
  workers.run_if(
      work >= kWorkWorthSharing, std::ssize(findings_) / 2, [&](int64_t task, int worker) {
        Scratch& scratch = scratch_[worker];
        if (scratch.tally.empty()) {
          scratch.tally = Buffer<int64_t>(most_cells_ * kWideWords);
          scratch.touched = Buffer<uint64_t>(divide_up(most_cells_, 64));
          scratch.histogram = Buffer<int64_t>(round_up(kMaxBins, kCellGroup) * kWideWords);
          std::ranges::fill(scratch.tally.span(), 0);
          std::ranges::fill(scratch.touched.span(), 0);
        }
        const SearchRequest& request = requests[task / strips_.size()];
        const size_t strip = task % strips_.size();
        if (cells_.is_wide()) {
          run_task<WideCell>(tree, request, strip, worker, &findings_[2 * task]);
        } else {
          run_task<NarrowCell>(tree, request, strip, worker, &findings_[2 * task]);
        }
      });
  for (size_t index = 0; index < findings_.size(); ++index) {
    SearchRequest& request = requests[index / 2 / strips_.size()];
    (index % 2 == 0 ? request.own_best : request.sibling_best).consider(findings_[index]);
  }
}

}  // namespace hornbeam::cpu
