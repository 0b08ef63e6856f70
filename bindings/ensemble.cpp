#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/hornbeam.h"
#include "released_gil.h"
#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

using Attributes = decltype(Model::attributes);
using Predictions = nb::ndarray<double, nb::c_contig, nb::device::cpu>;
using WithoutGil = nb::call_guard<ReleasedGil>;

template <auto field>
auto model_field(const Ensemble& ensemble) {
  return std::invoke(field, ensemble.model());
}

template <class T>
nb::object node_field(const Model& model, T Node::*field) {
  const size_t count = model.nodes.size();
  const auto values = std::make_unique<T[]>(count);
  for (size_t node = 0; node < count; ++node) values[node] = model.nodes[node].*field;
  return nb::ndarray<nb::numpy, T>(values.get(), {count}).cast(nb::rv_policy::copy);
}

nb::dict node_arrays(const Ensemble& ensemble) {
  const Model& model = ensemble.model();
  nb::dict arrays;
  arrays["feature"] = node_field(model, &Node::feature);
  arrays["threshold"] = node_field(model, &Node::threshold);
  arrays["missing_left"] = node_field(model, &Node::missing_left);
  arrays["left"] = node_field(model, &Node::left);
  arrays["value"] = node_field(model, &Node::value);
  arrays["gain"] = node_field(model, &Node::gain);
  arrays["hessian"] = node_field(model, &Node::hessian);
  arrays["rows"] = node_field(model, &Node::rows);
  return arrays;
}

void predict(const Ensemble& ensemble, const BorrowedTable& rows, Scale scale, const Params& params,
             const Predictions& out) {
  const ReleasedGil released;
  ensemble.predict(rows.table(), scale, params, {out.data(), out.size()},
                   released.interrupt_check());
}

void save(const Ensemble& ensemble, const std::filesystem::path& path, Attributes attributes) {
  Model model = ensemble.model();
  attributes.merge(model.attributes);
  model.attributes = std::move(attributes);
  save_model(model, path);
}

std::unique_ptr<Ensemble> load(const std::filesystem::path& path) {
  return std::make_unique<Ensemble>(load_model(path));
}

void construct_from_bytes(Ensemble* ensemble, const nb::bytes& bytes) {
  new (ensemble) Ensemble(model_from_bytes({bytes.c_str(), bytes.size()}));
}

nb::tuple reduce(const Ensemble& ensemble) {
  const std::string bytes = model_to_bytes(ensemble.model());
  return nb::make_tuple(nb::type<Ensemble>(),
                        nb::make_tuple(nb::bytes(bytes.data(), bytes.size())));
}

}  // namespace

void bind_ensemble(nb::module_& module) {
  nb::enum_<Objective>(module, "Objective")
      .value("SQUARED_ERROR", Objective::kSquaredError)
      .value("LOGISTIC", Objective::kLogistic)
      .value("SOFTMAX", Objective::kSoftmax);

  nb::enum_<Scale>(module, "Scale").value("RAW", Scale::kRaw).value("RESPONSE", Scale::kResponse);

  nb::class_<Ensemble>(module, "Ensemble")
      .def("__init__", construct_from_bytes, nb::arg("data"))
      .def("__reduce__", reduce)
      .def_static("load", load, nb::arg("path"), WithoutGil())
      .def("save", save, nb::arg("path"), nb::arg("attributes"), WithoutGil())
      .def("predict", predict, nb::arg("table"), nb::arg("scale"), nb::arg("params"),
           nb::arg("out").noconvert())
      .def("node_arrays", node_arrays)
      .def_prop_ro("objective", model_field<&Model::objective>)
      .def_prop_ro("features", model_field<&Model::features>)
      .def_prop_ro("outputs", model_field<&Model::outputs>)
      .def_prop_ro("rounds", model_field<&Model::rounds>)
      .def_prop_ro("intercepts", model_field<&Model::intercepts>)
      .def_prop_ro("tree_starts", model_field<&Model::tree_starts>)
      .def_prop_ro("attributes", model_field<&Model::attributes>);
}

}  // namespace hornbeam::bindings
