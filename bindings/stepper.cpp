// A Trainer that Python drives a round at a time, as the drop-ins' boosters need.
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/derivatives.h"
#include "released_gil.h"
#include "topics.h"
#include "training.h"

namespace hornbeam::bindings {
namespace {

using Matrix = BorrowedArray<double, 2>;
using Readings = std::vector<std::vector<double>>;

class Stepper {
 public:
  Stepper(PythonData data, const Params& params, const Ensemble* start) : data_(std::move(data)) {
    params.validate();
    const ReleasedGil released;
    Workers workers(thread_count(params), released.interrupt_check());
    const TrainerTools tools = tools_for(params);
    arranged_ = data_.data->arranged(params, false, workers);
    prepared_ = arranged_->prepared(tools, workers);
    trainer_ = std::make_unique<Trainer>(prepared_, params, tools, workers);
    if (start == nullptr) return;
    // The peers go on from a model of any objective.
    Model model = start->model();
    model.task = trainer_->model().task;
    model.objective = trainer_->model().objective;
    model.link_function = trainer_->model().link();
    trainer_->resume(std::move(model), workers);
  }

  const Prepared& prepared() const { return *prepared_; }

  std::vector<double> thresholds(int32_t column) const {
    const Features& features = prepared_->features();
    const auto& sources = features.sources();
    const auto own = std::ranges::lower_bound(sources, column, {}, &Features::Source::column);
    return features.cuts().at(own - sources.begin());
  }

  Trainer& idle() const {
    if (is_busy_) refuse("another thread is training this model");
    return *trainer_;
  }

  template <class Work>
  auto without_gil(Work work) {
    Trainer& trainer = idle();
    is_busy_ = true;
    const auto free = [](bool* is_busy) { *is_busy = false; };
    const std::unique_ptr<bool, decltype(free)> guard(&is_busy_, free);
    const ReleasedGil released;
    Workers workers(thread_count(trainer.params()), released.interrupt_check());
    return work(trainer, workers);
  }

 private:
  PythonData data_;
  std::shared_ptr<Arrangement> arranged_;
  std::shared_ptr<const Prepared> prepared_;
  std::unique_ptr<Trainer> trainer_;
  bool is_busy_ = false;  // Guarded by the GIL.
};

void step(Stepper& stepper, int64_t rounds_left) {
  stepper.without_gil([&](Trainer& trainer, Workers& workers) {
    trainer.expect_later_rounds(0);
    trainer.step(std::max<int64_t>(rounds_left, 1), workers);
  });
}

void step_with(Stepper& stepper, const Matrix& gradients, const Matrix& hessians,
               int64_t rounds_left) {
  stepper.without_gil([&](Trainer& trainer, Workers& workers) {
    trainer.expect_later_rounds(std::max<int64_t>(rounds_left - 1, 0));
    trainer.run_with(as_span(gradients), as_span(hessians), workers);
  });
}

Readings measure(Stepper& stepper) {
  return stepper.without_gil(
      [](Trainer& trainer, Workers& workers) { return trainer.measure(workers); });
}

nb::object by_output(const std::vector<double>& scores, const Stepper& stepper) {
  const auto outputs = static_cast<size_t>(stepper.idle().model().outputs());
  return copy_to_numpy<double>(scores, {outputs, scores.size() / outputs});
}

nb::object scores(Stepper& stepper, size_t set) {
  const auto read = [&](Trainer& trainer, Workers& workers) {
    return trainer.scores(set, workers);
  };
  return by_output(stepper.without_gil(read), stepper);
}

nb::object scores_to_learn_from(Stepper& stepper) {
  const auto read = [](Trainer& trainer, Workers& workers) {
    return trainer.scores_to_learn_from(workers);
  };
  return by_output(stepper.without_gil(read), stepper);
}

nb::tuple derivatives(Stepper& stepper, const Matrix& scores) {
  std::vector<double> gradients(scores.size());
  std::vector<double> hessians(scores.size());
  stepper.without_gil([&](Trainer& /*trainer*/, Workers& workers) {
    derivatives_at(stepper.prepared(), as_span(scores), gradients, hessians, workers);
  });
  return nb::make_tuple(by_output(gradients, stepper), by_output(hessians, stepper));
}

bool last_round_splits(const Stepper& stepper) {
  const Model& model = stepper.idle().model();
  if (model.trees() == 0) return false;
  const int64_t first_node = model.tree_starts[model.trees() - model.outputs()];
  return model.tree_starts.back() - first_node > model.outputs();
}

}  // namespace

void bind_stepper(nb::module_& module) {
  using Self = const Stepper&;
  nb::class_<Stepper>(module, "Stepper")
      .def(nb::init<PythonData, const Params&, const Ensemble*>(), nb::arg("data"),
           nb::arg("params"), nb::arg("start").none())
      .def("step", step, nb::arg("rounds_left"))
      .def("step_with", step_with, nb::arg("gradients"), nb::arg("hessians"),
           nb::arg("rounds_left"))
      .def("measure", measure)
      .def("thresholds", &Stepper::thresholds, nb::arg("column"))
      .def("scores", scores, nb::arg("set"))
      .def("scores_to_learn_from", scores_to_learn_from)
      .def("derivatives", derivatives, nb::arg("scores"))
      .def("last_round_splits", last_round_splits)
      .def("set_params", [](Self self, const Params& params) { self.idle().set_params(params); })
      .def("ensemble", [](Self self) { return std::make_unique<Ensemble>(self.idle().model()); })
      .def("report", [](Self self) { return self.idle().report(); })
      .def_prop_ro("rounds", [](Self self) { return self.idle().model().rounds(); })
      .def_prop_ro("outputs", [](Self self) { return self.idle().model().outputs(); });
}

}  // namespace hornbeam::bindings
