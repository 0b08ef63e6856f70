#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/hornbeam.h"
#include "arrays.h"
#include "buffers.h"
#include "long_values.h"
#include "released_gil.h"
#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

using Margins = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using Leaves = nb::ndarray<int32_t, nb::c_contig, nb::device::cpu>;
using WithoutGil = nb::call_guard<ReleasedGil>;

template <auto field>
auto model_field(const Ensemble& ensemble) {
  return std::invoke(field, ensemble.model());
}

template <class Field>
nb::object node_field(const Model& model, Field field) {
  using T = std::remove_cvref_t<std::invoke_result_t<Field, const Node&>>;
  const size_t count = model.nodes.size();
  const auto values = std::make_unique<T[]>(count);
  for (size_t node = 0; node < count; ++node) values[node] = std::invoke(field, model.nodes[node]);
  return copy_to_numpy<T>({values.get(), count}, {count});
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
  arrays["categorical"] =
      node_field(model, [&](const Node& node) { return model.tests_categories(node); });
  return arrays;
}

nb::tuple left_categories(const Ensemble& ensemble, size_t index, int32_t levels) {
  const Model& model = ensemble.model();
  const Node& node = model.nodes.at(index);
  const Encoding& encoding = model.encodings.at(node.encoding);
  std::vector<int32_t> left;
  for (int32_t number = 0; number < levels; ++number) {
    if (model.goes_left(node, encoding.value_of(number))) left.push_back(number);
  }
  return nb::make_tuple(copy_to_numpy<int32_t>(left, {left.size()}),
                        model.goes_left(node, encoding.values.back()));
}

void predict(const Ensemble& ensemble, const BorrowedTable& rows, Scale scale, const Params& params,
             nb::handle out, const std::optional<Margins>& margins) {
  const WritableArray predictions(out);
  if (margins && margins->size() == 0 && !predictions.span().empty())
    refuse("base_margin is empty");
  const std::span<const double> given = margins ? as_span(*margins) : std::span<const double>();
  const std::optional<DenseMatrix>& matrix = rows.matrix();
  const bool is_brief = matrix && ensemble.is_brief(matrix->rows, params);
  warn_of_card(with_gil_if(is_brief, [&](const InterruptCheck& interrupt) {
    return matrix ? ensemble.predict(*matrix, scale, params, predictions.span(), given, interrupt)
                  : ensemble.predict(rows.table(), scale, params, predictions.span(), given,
                                     interrupt);
  }));
}

void respond(Link link, int32_t outputs, nb::handle scores) {
  if (outputs < 1) refuse("there must be an output");
  to_responses(link, outputs, WritableArray(scores).span());
}

void find_leaves(const Ensemble& ensemble, const BorrowedTable& rows, const Params& params,
                 const Leaves& out) {
  const ReleasedGil released;
  ensemble.find_leaves(rows.table(), params, {out.data(), out.size()}, released.interrupt_check());
}

std::unique_ptr<Ensemble> slice(const Ensemble& ensemble, int64_t first_round, int64_t end_round,
                                const nb::dict& attributes) {
  Model model = ensemble.model().slice(first_round, end_round);
  model.attributes = attributes_of(attributes);
  return std::make_unique<Ensemble>(std::move(model));
}

std::unique_ptr<Ensemble> with_rounds(const Ensemble& ensemble,
                                      const std::vector<int64_t>& rounds) {
  const Model& model = ensemble.model();
  std::vector<int64_t> trees;
  for (const int64_t round : rounds) {
    if (round < 0 || round >= model.rounds()) refuse("the model has no round ", round);
    for (int32_t output = 0; output < model.outputs(); ++output) {
      trees.push_back(round * model.outputs() + output);
    }
  }
  return std::make_unique<Ensemble>(model.with_trees(trees));
}

std::unique_ptr<Ensemble> with_values(const Ensemble& ensemble,
                                      const BorrowedArray<double, 1>& values,
                                      nb::handle intercepts) {
  Model model = ensemble.model();
  if (values.size() != model.nodes.size() || nb::len(intercepts) != model.intercepts.size()) {
    refuse("there must be a value for each node, and an intercept for each output");
  }
  for (size_t node = 0; node < values.size(); ++node) model.nodes[node].value = values(node);
  model.intercepts = items_of<double>(intercepts);
  model.validate();
  return std::make_unique<Ensemble>(std::move(model));
}

std::unique_ptr<Ensemble> with_link(const Ensemble& ensemble, Link link) {
  Model model = ensemble.model();
  model.link_function = link;
  model.validate();
  return std::make_unique<Ensemble>(std::move(model));
}

const char* objective_name(const Ensemble& ensemble) {
  return facts_of(ensemble.model().objective).name;
}

void save(const Ensemble& ensemble, const std::filesystem::path& path, const nb::dict& given) {
  auto attributes = attributes_of(given);
  const ReleasedGil released;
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
  nb::enum_<Task>(module, "Task")
      .value("REGRESSION", Task::kRegression)
      .value("CLASSIFICATION", Task::kClassification)
      .value("RANKING", Task::kRanking);

  nb::enum_<Scale>(module, "Scale").value("RAW", Scale::kRaw).value("RESPONSE", Scale::kResponse);

  nb::enum_<Link>(module, "Link")
      .value("IDENTITY", Link::kIdentity)
      .value("LOGIT", Link::kLogit)
      .value("SOFTMAX", Link::kSoftmax)
      .value("LOG", Link::kLog)
      .value("SORTED", Link::kSorted)
      .value("SOFTPLUS", Link::kSoftplus)
      .value("STEP", Link::kStep)
      .value("SIGNED_SQUARE", Link::kSignedSquare)
      .value("STACKED", Link::kStacked);

  module.def("respond", respond, nb::arg("link"), nb::arg("outputs"), nb::arg("scores"));

  nb::class_<Ensemble>(module, "Ensemble")
      .def("__init__", construct_from_bytes, nb::arg("data"))
      .def("__reduce__", reduce)
      .def_static("load", load, nb::arg("path"), WithoutGil())
      .def("save", save, nb::arg("path"), nb::arg("attributes"))
      .def("predict", predict, nb::arg("table"), nb::arg("scale"), nb::arg("params"),
           nb::arg("out"), nb::arg("margins").none())
      .def("find_leaves", find_leaves, nb::arg("table"), nb::arg("params"),
           nb::arg("out").noconvert())
      .def("slice", slice, nb::arg("first_round"), nb::arg("end_round"), nb::arg("attributes"))
      .def("with_rounds", with_rounds, nb::arg("rounds"))
      .def("with_values", with_values, nb::arg("values"), nb::arg("intercepts"))
      .def("with_link", with_link, nb::arg("link"))
      .def("node_values",
           [](const Ensemble& self) { return node_field(self.model(), &Node::value); })
      .def("left_categories", left_categories, nb::arg("node"), nb::arg("levels"))
      .def("node_arrays", node_arrays)
      .def_prop_ro("task", model_field<&Model::task>)
      .def_prop_ro("link", model_field<&Model::link_function>)
      .def_prop_ro("objective", objective_name)
      .def_prop_ro("features", model_field<&Model::features>)
      .def_prop_ro("outputs", model_field<&Model::outputs>)
      .def_prop_ro("rounds", model_field<&Model::rounds>)
      .def_prop_ro("intercepts", model_field<&Model::intercepts>)
      .def_prop_ro("tree_starts", model_field<&Model::tree_starts>)
      .def_prop_ro("attributes", model_field<&Model::attributes>);
}

}  // namespace hornbeam::bindings
