#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/hornbeam.h"
#include "released_gil.h"
#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

using Vector = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using BorrowedSet = std::tuple<const BorrowedTable*, Vector, std::optional<Vector>>;

std::span<const double> as_span(const Vector& vector) { return {vector.data(), vector.size()}; }

LabelledTable as_labelled_table(const BorrowedSet& set) {
  const auto& [features, targets, weights] = set;
  if (!weights) return {features->table(), as_span(targets), {}};
  // The engine would read an empty span as no weights at all.
  if (weights->size() == 0) refuse("sample_weight is empty");
  return {features->table(), as_span(targets), as_span(*weights)};
}

std::pair<std::unique_ptr<Ensemble>, History> train_ensemble(Objective objective, int32_t outputs,
                                                             const std::vector<BorrowedSet>& sets,
                                                             const Params& params) {
  std::vector<LabelledTable> tables(sets.size());
  std::transform(sets.begin(), sets.end(), tables.begin(), as_labelled_table);
  const ReleasedGil released;
  Fit fit = train(objective, outputs, std::move(tables), params, released.interrupt_check());
  return {std::make_unique<Ensemble>(std::move(fit.model)), std::move(fit.history)};
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<History>(module, "History")
      .def_ro("metric", &History::metric)
      .def_ro("losses", &History::losses)
      .def_ro("best_round", &History::best_round);

  module.def("train", train_ensemble, nb::arg("objective"), nb::arg("outputs"), nb::arg("sets"),
             nb::arg("params"));
}

}  // namespace hornbeam::bindings
