#include "hooks.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "long_values.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

using Matrix = BorrowedArray<double, 2>;

struct Labels {
  nb::object targets;
  nb::object weights;
  nb::object queries;
};

nb::object by_output(std::span<const double> values, const LabelledTable& set) {
  const auto rows = static_cast<size_t>(set.table.rows);
  return copy_to_numpy(values, {values.size() / rows, rows});
}

Labels labels_of(const LabelledTable& set) {
  const auto vector = [](auto values) {
    return values.empty() ? nb::none() : copy_to_numpy(values, {values.size()});
  };
  return {by_output(set.targets, set), vector(set.weights), vector(set.queries)};
}

void copy_back(const Matrix& from, std::span<double> to) {
  if (from.size() != to.size()) {
    refuse("the objective must give ", to.size(), " gradients and hessians; got ", from.size());
  }
  std::copy_n(from.data(), from.size(), to.begin());
}

// Python may keep its object after the call, when the engine's is gone.
struct LentProgress {
  const Progress* progress;

  const Progress& get() const {
    if (progress == nullptr) refuse("a fit's progress can be read only during the callback");
    return *progress;
  }
};

bool observe(const nb::object& observer, const Progress& progress) {
  const nb::object lent = nb::cast(LentProgress{&progress});
  const auto take_back = [](LentProgress* own) { own->progress = nullptr; };
  const std::unique_ptr<LentProgress, decltype(take_back)> guard(nb::inst_ptr<LentProgress>(lent));
  return static_cast<bool>(nb::bool_(observer(lent)));
}

std::vector<std::vector<double>> latest_values(const LentProgress& lent) {
  std::vector<std::vector<double>> latest;
  if (lent.get().history == nullptr) return latest;
  for (const auto& set : lent.get().history->values) {
    std::vector<double>& own = latest.emplace_back();
    for (const auto& curve : set) own.push_back(curve.back());
  }
  return latest;
}

}  // namespace

Hooks PythonHooks::bridge(const ReleasedGil& released) const {
  Hooks hooks{{{}, {}, metric_name, metric_rises}, {}, checkpoint_attributes};
  if (!objective.is_none()) {
    hooks.objective = [&](const LabelledTable& set, auto scores, auto gradients, auto hessians) {
      released.holding_gil([&] {
        const auto [first, second] =
            nb::cast<std::pair<Matrix, Matrix>>(objective(labels_of(set), by_output(scores, set)));
        copy_back(first, gradients);
        copy_back(second, hessians);
      });
    };
  }
  if (!metric.is_none()) {
    hooks.metric = [&](const LabelledTable& set, std::span<const double> predictions) {
      return released.holding_gil(
          [&] { return nb::cast<double>(metric(labels_of(set), by_output(predictions, set))); });
    };
  }
  if (!observer.is_none()) {
    hooks.observer = [&](const Progress& progress) {
      return released.holding_gil([&] { return observe(observer, progress); });
    };
  }
  return hooks;
}

void bind_hooks(nb::module_& module) {
  nb::class_<Labels>(module, "Labels")
      .def_ro("targets", &Labels::targets)
      .def_ro("weights", &Labels::weights)
      .def_ro("queries", &Labels::queries);

  using Lent = const LentProgress&;
  nb::class_<LentProgress>(module, "Progress")
      .def_prop_ro("is_pilot", [](Lent lent) { return lent.get().history == nullptr; })
      .def_prop_ro("rounds", [](Lent lent) { return lent.get().rounds; })
      .def_prop_ro("planned_rounds", [](Lent lent) { return lent.get().planned_rounds; })
      .def_prop_ro(
          "metrics",
          [](Lent lent) { return lent.get().history ? lent.get().history->metrics : Names(); })
      .def_prop_ro("latest", latest_values)
      .def("history",
           [](Lent lent) { return lent.get().history ? *lent.get().history : History(); })
      .def("ensemble",
           [](Lent lent) { return std::make_unique<Ensemble>(lent.get().training.model_so_far()); })
      .def(
          "set",
          [](Lent lent, std::string_view name, nb::handle value) {
            lent.get().training.set(name, value_of(value));
          },
          nb::arg("name"), nb::arg("value").none());

  nb::class_<Membership>(module, "Membership")
      .def(nb::init<int, int, nb::object, nb::object>(), nb::arg("rank"), nb::arg("size"),
           nb::arg("send"), nb::arg("receive"));

  nb::class_<PythonHooks>(module, "Hooks")
      .def(nb::init<>())
      .def_rw("objective", &PythonHooks::objective, nb::arg().none())
      .def_rw("metric", &PythonHooks::metric, nb::arg().none())
      .def_rw("metric_name", &PythonHooks::metric_name)
      .def_rw("metric_rises", &PythonHooks::metric_rises)
      .def_rw("observer", &PythonHooks::observer, nb::arg().none())
      .def_rw("membership", &PythonHooks::membership)
      .def_prop_rw(
          "checkpoint_attributes",
          [](const PythonHooks& hooks) { return hooks.checkpoint_attributes; },
          [](PythonHooks& hooks, const nb::dict& given) {
            hooks.checkpoint_attributes = attributes_of(given);
          });
}

}  // namespace hornbeam::bindings
