#include "model/plain_trees.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/hornbeam.h"
#include "arrays.h"
#include "long_values.h"
#include "released_gil.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

template <class Visit>
void for_each_array(PlainTrees& trees, Visit visit) {
  visit("starts", trees.starts);
  visit("left", trees.left);
  visit("right", trees.right);
  visit("feature", trees.feature);
  visit("number", trees.number);
  visit("test", trees.test);
  visit("missing_left", trees.missing_left);
  visit("threshold", trees.threshold);
  visit("value", trees.value);
  visit("gain", trees.gain);
  visit("hessian", trees.hessian);
  visit("rows", trees.rows);
  visit("list_starts", trees.list_starts);
  visit("listed", trees.listed);
}

PlainTrees from_arrays(const nb::dict& arrays) {
  PlainTrees trees;
  for_each_array(trees, [&]<class T>(const char* name, std::vector<T>& items) {
    const auto array = nb::cast<BorrowedArray<T, 1>>(arrays[name]);
    items.assign(array.data(), array.data() + array.size());
  });
  return trees;
}

nb::dict arrays_of(const Ensemble& ensemble) {
  PlainTrees trees = plain_trees_of(ensemble.model());
  nb::dict arrays;
  for_each_array(trees, [&]<class T>(const char* name, const std::vector<T>& items) {
    arrays[name] = copy_to_numpy<T>(items, {items.size()});
  });
  return arrays;
}

nb::object node_numbers(const nb::dict& arrays, Numbering numbering) {
  PlainTrees trees = from_arrays(arrays);
  number_nodes(trees, numbering);
  return copy_to_numpy<int32_t>(trees.number, {trees.number.size()});
}

Objective objective_called(std::string_view name) {
  for (size_t index = 0; index < std::size(kObjectives); ++index) {
    if (kObjectives[index].name == name) return static_cast<Objective>(index);
  }
  refuse("the objective \"", name, "\" is unknown");
}

std::unique_ptr<Ensemble> build_ensemble(const nb::dict& arrays, Lookup categories, Task task,
                                         std::string_view objective, int32_t features,
                                         nb::handle given_intercepts) {
  std::vector<double> intercepts = items_of<double>(given_intercepts);
  const PlainTrees trees = from_arrays(arrays);
  const ReleasedGil released;
  const Objective own = objective_called(objective);
  const bool has_one_quantile = facts_of(own).link == Link::kSorted && intercepts.size() == 1;
  Model model{task, own, has_one_quantile ? Link::kIdentity : facts_of(own).link, features,
              std::move(intercepts)};
  add_plain_trees(model, trees, categories);
  return std::make_unique<Ensemble>(std::move(model));
}

}  // namespace

void bind_plain_trees(nb::module_& module) {
  nb::enum_<Lookup>(module, "Lookup")
      .value("FLOAT32_FLOOR", Lookup::kFloat32Floor)
      .value("TRUNCATED", Lookup::kTruncated);
  nb::enum_<Numbering>(module, "Numbering")
      .value("BY_LEVEL", Numbering::kByLevel)
      .value("BY_GAIN", Numbering::kByGain)
      .value("LEAVES_APART", Numbering::kLeavesApart);
  module.def("plain_trees", arrays_of);
  module.def("node_numbers", node_numbers);
  module.def("build_ensemble", build_ensemble);
}

}  // namespace hornbeam::bindings
