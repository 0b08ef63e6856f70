#include "data/cuts.h"

#include <algorithm>
#include <numeric>

#include "data/rare_values.h"
#include "data/thresholds.h"
#include "data/value_counts.h"
#include "math/random.h"

namespace hornbeam {
namespace {

// Enough that a bin's share of the rows is within a tenth of what was meant.
constexpr int64_t kSampledRowsPerBin = 128;
constexpr int64_t kFewestSampledRows = 32768;
constexpr size_t kRareValuesPerBin = 16;

struct Sample {
  std::vector<uint32_t> rows;
  bool complete = true;
};

Sample sample_rows(int64_t rows, std::span<const float> weights, RowNumbers numbers, int32_t bins,
                   Workers& workers) {
  constexpr int64_t kRowsPerTask = 1 << 14;
  const int64_t usable = workers.cluster().sum(rows - std::ranges::count(weights, 0.0F));
  const int64_t wanted = std::max(kFewestSampledRows, kSampledRowsPerBin * bins);
  const RowSample draw = make_row_sample(random_key(0, Purpose::kBinningSample, 0),
                                         static_cast<double>(wanted) / static_cast<double>(usable));
  std::vector<std::vector<uint32_t>> parts(divide_up(rows, kRowsPerTask));
  workers.run_ranges(rows, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    std::vector<uint32_t> part;
    for (auto row = static_cast<uint32_t>(begin); row < end; ++row) {
      if (draw.keeps(numbers[row]) && (weights.empty() || weights[row] > 0)) part.push_back(row);
    }
    parts[begin / kRowsPerTask] = std::move(part);
  });
  Sample sample{{}, draw.keeps_all()};
  for (const auto& part : parts) sample.rows.insert(sample.rows.end(), part.begin(), part.end());
  return sample;
}

// Reads a few neighbouring columns together, so that a row-major table's cache lines serve all.
template <class T, class Use>
void count_columns(const Table& table, std::span<const uint32_t> rows,
                   std::span<const int32_t> features, std::vector<T>& values, ValueCounter& counter,
                   Use use) {
  constexpr size_t kTile = 128;
  values.resize(rows.size() * features.size());
  for (size_t first = 0; first < rows.size(); first += kTile) {
    const auto tile = rows.subspan(first, std::min(kTile, rows.size() - first));
    for (size_t i = 0; i < features.size(); ++i) {
      table.columns[features[i]].read_rows(tile, values.data() + i * rows.size() + first);
    }
  }
  for (size_t i = 0; i < features.size(); ++i) {
    use(features[i],
        counter.count(std::span<const T>(values).subspan(i * rows.size(), rows.size())));
  }
}

class Cutter {
 public:
  Cutter(const Table& table, std::span<const float> weights, RowNumbers numbers,
         const CutRules& rules, Workers& workers)
      : table_(table),
        weights_(weights),
        rules_(rules),
        workers_(workers),
        sample_(sample_rows(table.rows, weights, numbers, rules.max_value_bins, workers)),
        scratch_(workers.size()),
        cuts_(table.columns.size()) {
    // A sample cannot tell how rare a rare value is.
    if (!sample_.complete) rules_.min_bin_rows = 1;
  }

  Cuts run() && {
    if (workers_.cluster().is_alone()) {
      count(0, table_.features(), [&](int32_t feature, const ValueCounts& seen, int worker) {
        settle(feature, seen, worker);
      });
    } else {
      count_with_cluster();
    }
    settle_unsure();
    return std::move(cuts_);
  }

 private:
  struct alignas(128) Scratch {
    std::vector<float> floats;
    std::vector<double> doubles;
    ValueCounter counter;
    std::vector<SampledFeature> unsure;
  };

  // Calls use(feature, seen, worker) with this member's part of the sample.
  template <class Use>
  void count(int32_t first, int32_t end, Use use) {
    constexpr int64_t kSparseColumnsPerTask = 32;
    std::vector<int32_t> sparse;
    std::vector<int32_t> dense;
    for (int32_t f = first; f < end; ++f) {
      (table_.columns[f].is_mostly_absent() ? sparse : dense).push_back(f);
    }
    if (!sparse.empty() && in_sample_.empty()) {
      in_sample_.resize(table_.rows);
      for (const uint32_t row : sample_.rows) in_sample_[row] = true;
    }
    workers_.run_ranges(std::ssize(sparse), kSparseColumnsPerTask,
                        [&](int64_t begin, int64_t stop, int worker) {
                          for (const int32_t f : std::span(sparse).subspan(begin, stop - begin)) {
                            use(f, count_sparse(table_.columns[f], scratch_[worker]), worker);
                          }
                        });
    const int64_t group = std::clamp<int64_t>(std::ssize(dense) / (2 * workers_.size()), 1, 8);
    workers_.run_ranges(std::ssize(dense), group, [&](int64_t begin, int64_t stop, int worker) {
      Scratch& own = scratch_[worker];
      const auto together = std::span(dense).subspan(begin, stop - begin);
      const auto pass_on = [&](int32_t f, const ValueCounts& seen) { use(f, seen, worker); };
      if (std::ranges::all_of(together,
                              [&](int32_t f) { return table_.columns[f].fits_float(); })) {
        count_columns(table_, sample_.rows, together, own.floats, own.counter, pass_on);
      } else {
        count_columns(table_, sample_.rows, together, own.doubles, own.counter, pass_on);
      }
    });
  }

  // Finds what counting the column's dense form would, from its stored values alone.
  const ValueCounts& count_sparse(const Column& column, Scratch& own) const {
    std::vector<double>& values = own.doubles;
    values.resize(column.stored_rows.size());
    column.stored_values().read(0, std::span(values));
    size_t sampled = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      values[sampled] = values[i];
      sampled += in_sample_[column.stored_rows[i]] ? 1 : 0;
    }
    ValueCounts& seen = own.counter.count(std::span<const double>(values).first(sampled));
    if (!column.absent_is_missing)
      seen.add_zeros(static_cast<int32_t>(sample_.rows.size() - sampled));
    return seen;
  }

  // Members take turns to own a feature, and only the owner sees all of its sample. They go through
  // some features at a time, to bound the memory: more of them where they have few values.
  void count_with_cluster() {
    constexpr int32_t kFewestTurns = 8;
    constexpr size_t kFewValues = 1 << 17;
    const Cluster& cluster = workers_.cluster();
    for (int32_t first = 0, turns = kFewestTurns; first < table_.features();) {
      std::vector<ValueCounts> seen(std::min(turns * cluster.size(), table_.features() - first));
      const int32_t end = first + static_cast<int32_t>(seen.size());
      count(first, end, [&](int32_t f, const ValueCounts& own, int) { seen[f - first] = own; });
      size_t values = 0;
      for (const ValueCounts& own : seen) values += own.values.size();
      settle_as_owner(first, seen);
      turns = cluster.max(values) < kFewValues ? 2 * turns : std::max(turns / 2, kFewestTurns);
      first = end;
    }
    share_settled();
  }

  // `seen` is for the features from `first`, which the first member owns.
  void settle_as_owner(int32_t first, std::span<const ValueCounts> seen) {
    const Cluster& cluster = workers_.cluster();
    std::vector<Parcel> parcels(cluster.size());
    for (size_t i = 0; i < seen.size(); ++i) seen[i].pack_into(parcels[i % parcels.size()]);
    std::vector<std::vector<ValueCounts>> parts(  // By owned feature, then by member.
        (seen.size() + cluster.size() - 1 - cluster.rank()) / cluster.size());
    for (const Parcel& parcel : cluster.deal(std::move(parcels))) {
      Unpacker counts(parcel);
      for (std::vector<ValueCounts>& own : parts) own.push_back(ValueCounts::taken_from(counts));
    }
    workers_.run(std::ssize(parts), [&](int64_t index, int worker) {
      std::vector<ValueCounts>& own = parts[index];
      for (size_t step = 1; step < own.size(); step *= 2) {
        for (size_t i = 0; i + step < own.size(); i += 2 * step) own[i].add(own[i + step]);
      }
      settle(first + static_cast<int32_t>(index) * cluster.size() + cluster.rank(), own[0], worker);
    });
  }

  // Gives every member the owners' cuts, and their unsure features.
  void share_settled() {
    const Cluster& cluster = workers_.cluster();
    Parcel cuts;
    for (int32_t feature = cluster.rank(); feature < table_.features(); feature += cluster.size()) {
      pack(feature, cuts);
      pack(cuts_[feature], cuts);
    }
    Parcel unsure;
    for (const SampledFeature& own : take_unsure()) {
      pack(own.feature, unsure);
      own.seen.pack_into(unsure);
    }
    cuts = cluster.gather(std::move(cuts));
    unsure = cluster.gather(std::move(unsure));
    int32_t feature = 0;
    for (Unpacker all(cuts); !all.is_empty();) {
      all.take(feature);
      all.take(cuts_.at(feature));
    }
    for (Unpacker all(unsure); !all.is_empty();) {
      all.take(feature);
      scratch_[0].unsure.push_back({feature, ValueCounts::taken_from(all)});
    }
  }

  void settle(int32_t feature, const ValueCounts& seen, int worker) {
    if (!sample_.complete && std::ssize(seen.values) < rules_.max_value_bins) {
      scratch_[worker].unsure.push_back({feature, seen});
    } else {
      cuts_[feature] = thresholds_for(seen, rules_);
    }
  }

  std::vector<SampledFeature> take_unsure() {
    std::vector<SampledFeature> unsure;
    for (Scratch& own : scratch_) {
      std::ranges::move(own.unsure, std::back_inserter(unsure));
      own.unsure.clear();
    }
    std::ranges::sort(unsure, {}, &SampledFeature::feature);
    return unsure;
  }

  void settle_unsure() {
    constexpr int64_t kFeaturesPerTask = 64;
    std::vector<SampledFeature> unsure = take_unsure();
    if (unsure.empty()) return;
    add_rare_values(table_, weights_, kRareValuesPerBin * rules_.max_value_bins, unsure, workers_);
    workers_.run_ranges(std::ssize(unsure), kFeaturesPerTask, [&](int64_t begin, int64_t end, int) {
      for (const SampledFeature& own : std::span(unsure).subspan(begin, end - begin)) {
        cuts_[own.feature] = thresholds_for(own.seen, rules_);
      }
    });
  }

  const Table& table_;
  std::span<const float> weights_;
  CutRules rules_;
  Workers& workers_;
  Sample sample_;
  std::vector<bool> in_sample_;  // Only if a column is sparse.
  std::vector<Scratch> scratch_;
  Cuts cuts_;
};

}  // namespace

Cuts choose_cuts(const Table& table, std::span<const float> weights, CutRules rules,
                 Workers& workers, RowNumbers numbers) {
  return Cutter(table, weights, numbers, rules, workers).run();
}

}  // namespace hornbeam
