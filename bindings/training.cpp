#include "training.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "hooks.h"
#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

template <class Array>
auto optional_span(const std::optional<Array>& array, int64_t rows, std::string_view name) {
  // The engine would read an empty span as none at all.
  if (array && array->size() == 0 && rows > 0) refuse(name, " is empty");
  return array ? as_span(*array) : decltype(as_span(*array))();
}

nb::object as_matrix(const std::vector<std::vector<double>>& lines) {
  std::vector<double> values;
  for (const auto& line : lines) values.insert(values.end(), line.begin(), line.end());
  return copy_to_numpy<double>(values, {lines.size(), lines.empty() ? 0 : lines[0].size()});
}

class PythonTraining {
 public:
  PythonTraining(PythonData data, const Params& params, const Ensemble* start)
      : data_(std::move(data)),
        training_(std::make_unique<Training>(
            data_.data, params, tools_for(params),
            start == nullptr ? std::nullopt : std::optional(start->model()))) {}

  void run(const PythonHooks& hooks) {
    if (!training_ || std::exchange(has_run_, true)) refuse("a Training runs only once");
    PythonCourier courier;
    const ReleasedGil released;
    Workers workers(thread_count(training_->params()), released.interrupt_check(),
                    courier.join(hooks.membership, released));
    training_->run(hooks.bridge(released), workers);
  }

  std::optional<PythonFit> finish() {
    if (!training_) return {};
    std::optional<Fit> fit = std::move(*std::exchange(training_, nullptr)).finish();
    if (!fit) return {};
    return PythonFit(std::move(*fit));
  }

 private:
  PythonData data_;
  std::unique_ptr<Training> training_;
  bool has_run_ = false;
};

}  // namespace

LabelledTable Examples::view() const {
  const Table& features = nb::cast<const BorrowedTable&>(table).table();
  return {features,
          as_span(targets),
          optional_span(weights, features.rows, "sample_weight"),
          optional_span(margins, features.rows, "base_margin"),
          optional_span(queries, features.rows, "qid"),
          static_cast<int32_t>(std::min<size_t>(targets.shape(0), INT32_MAX)),
          {optional_span(row_numbers, features.rows, "row_numbers")}};
}

PythonData::PythonData(Task task, int32_t classes, std::vector<Examples> examples, bool is_reused)
    : sets(std::move(examples)) {
  std::vector<LabelledTable> views;
  for (const Examples& set : sets) views.push_back(set.view());
  using enum TrainingData::Fits;
  data = std::make_shared<TrainingData>(Goal{task, classes}, std::move(views),
                                        is_reused ? kMany : kOne);
}

PythonFit::PythonFit(Fit fit)
    : ensemble(nb::cast(std::make_unique<Ensemble>(std::move(fit.model)))),
      history(std::move(fit.history)),
      held_out_targets(as_matrix(fit.held_out.targets)),
      held_out_predictions(as_matrix(fit.held_out.predictions)),
      held_out_by_pilot(fit.held_out.by_pilot),
      report(std::move(fit.report)) {}

void bind_training(nb::module_& module) {
  nb::class_<Examples>(module, "Examples")
      .def(nb::init<nb::object, decltype(Examples::targets), decltype(Examples::weights),
                    decltype(Examples::margins), decltype(Examples::queries),
                    decltype(Examples::row_numbers)>(),
           nb::arg("table"), nb::arg("targets"), nb::arg("weights").none(),
           nb::arg("margins").none(), nb::arg("queries").none(),
           nb::arg("row_numbers") = nb::none());

  nb::class_<History>(module, "History")
      .def_ro("metrics", &History::metrics)
      .def_ro("values", &History::values)
      .def_ro("first_round", &History::first_round)
      .def_ro("best_round", &History::best_round)
      .def_ro("best_value", &History::best_value)
      .def_ro("rises", &History::rises);

  nb::class_<PythonFit>(module, "Fit")
      .def_ro("ensemble", &PythonFit::ensemble)
      .def_ro("history", &PythonFit::history)
      .def_ro("held_out_targets", &PythonFit::held_out_targets)
      .def_ro("held_out_predictions", &PythonFit::held_out_predictions)
      .def_ro("held_out_by_pilot", &PythonFit::held_out_by_pilot)
      .def_ro("report", &PythonFit::report);

  nb::class_<PythonData>(module, "TrainingData")
      .def(nb::init<Task, int32_t, std::vector<Examples>, bool>(), nb::arg("task"),
           nb::arg("classes"), nb::arg("sets"), nb::arg("is_reused"));

  nb::class_<PythonTraining>(module, "Training")
      .def(nb::init<PythonData, const Params&, const Ensemble*>(), nb::arg("data"),
           nb::arg("params"), nb::arg("start").none())
      .def("run", &PythonTraining::run, nb::arg("hooks"))
      .def("finish", &PythonTraining::finish);
}

}  // namespace hornbeam::bindings
