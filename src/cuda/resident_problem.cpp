#include "cuda/resident_problem.h"

#include <algorithm>

#include "cuda/feature_groups.h"
#include "cuda/sparse_runs.h"

namespace hornbeam::cuda {
namespace {

bool has_every_column_dense(const Dataset& set) {
  int32_t column = 0;
  return std::ranges::all_of(
      set.bins.features, [&](const FeatureCodes& codes) { return codes.dense_column == column++; });
}

std::vector<FeaturePlace> places_of(const BinnedMatrix& bins) {
  const std::vector<int64_t>& starts = bins.sparse.starts;
  std::vector<FeaturePlace> places;
  places.reserve(bins.features.size());
  for (const FeatureCodes& codes : bins.features) {
    const size_t feature = places.size();
    const int64_t first = codes.is_sparse() ? starts[feature] : 0;
    const int64_t end = codes.is_sparse() ? starts[feature + 1] : 0;
    places.push_back({first, static_cast<int32_t>(end - first), codes.dense_column, codes.zero_code,
                      codes.missing_code()});
  }
  return places;
}

}  // namespace

// Queues the copies, and fills in the view and the demand.
class ResidentProblem::Builder {
 public:
  Builder(ResidentProblem& resident, Use use, const Tuning& tuning, Workers& workers)
      : resident_(resident),
        view_(resident.view_),
        extras_(resident.demand_.extras),
        sizes_(resident.demand_.sizes),
        problem_(resident.source_),
        use_(use),
        tuning_(tuning),
        workers_(workers) {}

  void build() {
    const BinnedMatrix& bins = problem_.training_set().bins;
    resident_.demand_.kind = {problem_.loss.objective, problem_.loss.outputs, bins.code_bytes,
                              problem_.loss.interpolates, problem_.loss.shares_out_pairs};
    sizes_.padded_rows = bins.padded_rows;
    view_.loss = problem_.loss;
    view_.loss.levels = upload(problem_.levels);
    view_.intercepts = upload(problem_.intercepts);
    view_.row_numbers = upload(problem_.training_set().row_numbers.listed);
    add_features();
    add_metrics();
    add_ranking();
    for (const Dataset& data : problem_.sets) add_set(data, !resident_.sets_.empty());
  }

 private:
  template <class T>
  const T* upload(const T* values, int64_t count) {
    T* array = resident_.arrays_.add<T>(count);
    resident_.stream_.upload(array, values, count, tuning_.upload_bytes, workers_);
    return array;
  }

  template <class Values>
  auto upload(const Values& values) -> const std::remove_cvref_t<decltype(values[0])>* {
    return upload(values.data(), static_cast<int64_t>(values.size()));
  }

  template <class T>
  T& keep(T source) {
    const auto owner = std::make_shared<T>(std::move(source));
    resident_.sources_.push_back(owner);
    return *owner;
  }

  void add_features() {
    view_.constraints = {upload(problem_.feature_rules), upload(problem_.interaction_groups)};
    view_.categorical = std::ranges::any_of(
        problem_.feature_rules, [](const FeatureRule& rule) { return rule.categorical != 0; });
    const SparseRuns& runs =
        keep(use_ == Use::kRounds ? sort_into_runs(problem_.training_set().bins, workers_)
                                  : SparseRuns());
    view_.sparse = {static_cast<int32_t>(runs.features.size()), upload(runs.features),
                    upload(runs.rows), upload(runs.codes)};
    sizes_.sparse_features = view_.sparse.count;
    extras_.categorical = view_.categorical;
    extras_.sparse = view_.sparse.count > 0;
    extras_.detailed =
        extras_.categorical || extras_.sparse || !problem_.interaction_groups.empty() ||
        std::ranges::any_of(problem_.feature_rules,
                            [](const FeatureRule& rule) { return rule.missing_as != kNoBin; });
    extras_.general_routing =
        view_.categorical || !std::ranges::all_of(problem_.sets, has_every_column_dense);
  }

  void add_metrics() {
    sizes_.evaluation_sets = view_.evaluation_sets = static_cast<int32_t>(problem_.sets.size()) - 1;
    if (view_.evaluation_sets == 0) return;
    const std::vector<Metric>& metrics = problem_.metrics;
    extras_.row_metrics = std::ranges::any_of(metrics, &Metric::is_of_rows_alone);
    extras_.ordered_metrics =
        use_ == Use::kRounds && std::ranges::any_of(metrics, &Metric::is_ordered);
    extras_.query_metrics = std::ranges::any_of(metrics, &Metric::is_of_queries);
    for (const Metric& metric : metrics) {
      sizes_.orderings = std::max<int64_t>(sizes_.orderings, metric.ordering + 1);
    }
    view_.metrics = {upload(metrics), static_cast<int32_t>(metrics.size()), extras_.ordered_metrics,
                     extras_.query_metrics};
    sizes_.round_losses = sizes_.evaluation_sets * view_.metrics.count;
    for (const Dataset& set : std::span(problem_.sets).subspan(1)) {
      sizes_.evaluation_rows = std::max(sizes_.evaluation_rows, set.rows());
      sizes_.evaluation_queries = std::max(sizes_.evaluation_queries, set.queries.count());
    }
  }

  void add_ranking() {
    view_.discounts = upload(problem_.discounts);
    int32_t longest = 0;
    for (const Dataset& set : problem_.sets) longest = std::max(longest, set.queries.longest);
    sizes_.shared_query_rows = view_.shared_query_rows =
        std::min(longest, tuning_.shared_query_rows);
    const Dataset& training = problem_.training_set();
    sizes_.queries = training.queries.count();
    sizes_.ranked_rows = has_long_query(training) ? training.rows() : 0;
  }

  bool has_long_query(const Dataset& set) const {
    return set.queries.longest > view_.shared_query_rows;
  }

  void add_set(const Dataset& data, bool evaluates) {
    resident_.sets_.push_back({upload_set(data, evaluates), sizes_.row_losses, sizes_.scored_rows,
                               sizes_.weights_before});
    const int64_t rows = data.rows();
    if (evaluates) sizes_.row_losses += view_.metrics.count * rows;
    if (evaluates && view_.metrics.ordered) {
      sizes_.scored_rows += 2 * rows;
      sizes_.weights_before += rows + divide_up(rows, kRowThreads) + 1;
    } else if (has_long_query(data)) {
      sizes_.scored_rows += rows;
    }
  }

  Set upload_set(const Dataset& data, bool evaluates) {
    const BinnedMatrix& bins = data.bins;
    const Queries& queries = data.queries;
    const int64_t stored = bins.sparse.starts.empty() ? 0 : bins.sparse.starts.back();
    // Then routing finds the columns by the training set's places, if it looks at all.
    const bool borrows_places = evaluates && !extras_.general_routing;
    return {
        .codes = upload(bins.codes.data(), bins.dense_columns * bins.padded_rows * bins.code_bytes),
        .padded_rows = bins.padded_rows,
        .rows = static_cast<int32_t>(bins.rows),
        .code_bytes = bins.code_bytes,
        .places =
            borrows_places ? resident_.sets_.front().view.places : upload(keep(places_of(bins))),
        .stored_rows = upload(bins.sparse.rows.data(), stored),
        .stored_codes = upload(bins.sparse.codes.data(), stored),
        .targets = upload(data.targets),
        .weights = upload(data.weights),
        .queries = {static_cast<int32_t>(queries.count()), upload(queries.starts),
                    upload(queries.rows), upload(queries.gains), upload(queries.shares),
                    upload(queries.weights), upload(queries.scales)}};
  }

  ResidentProblem& resident_;
  Problem& view_;
  Extras& extras_;
  Sizes& sizes_;
  const TrainingProblem& problem_;
  Use use_;
  const Tuning& tuning_;
  Workers& workers_;
};

ResidentProblem::ResidentProblem(const TrainingProblem& problem, Use use, const Tuning& tuning,
                                 Workers& workers)
    : source_(problem),
      falling_codes_(codes_by_falling_number(problem.training_set().bins.features)) {
  Builder(*this, use, tuning, workers).build();
  stream_.wait(workers);
  sources_.clear();
}

Problem ResidentProblem::view(const Arrays& arrays, uint32_t place) const {
  Problem view = view_;
  view.ranked = arrays.ranked[place];
  return view;
}

Set ResidentProblem::view_of_set(size_t set, const Arrays& arrays, uint32_t place) const {
  const ResidentSet& resident = sets_[set];
  Set view = resident.view;
  view.losses = arrays.row_losses[place] + resident.first_row_loss;
  view.orders = arrays.scored_rows[place] + resident.first_scored_row;
  view.weights_before = arrays.weights_before[place] + resident.first_weight_before;
  return view;
}

}  // namespace hornbeam::cuda
