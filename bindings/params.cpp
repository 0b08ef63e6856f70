#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "api/hornbeam.h"
#include "long_values.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

template <auto setter>
void set_with(Params& params, std::string_view name, nb::handle value) {
  (params.*setter)(name, value_of(value));
}

}  // namespace

void bind_params(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("help", &Parameter::help)
      .def_ro("accepts", &Parameter::accepts)
      .def_prop_ro("default", [](const Parameter& row) { return row.get(Params()); })
      .def_prop_ro("affects_model", &Parameter::affects_model)
      .def_prop_ro("affects_prediction",
                   [](const Parameter& row) { return row.affects == Affects::kSpeed; });

  module.def("parameter_table", [] {
    const auto table = parameter_table();
    return std::vector<Parameter>(table.begin(), table.end());
  });

  nb::class_<Params>(module, "Params")
      .def(nb::init<>())
      .def("set", set_with<&Params::set>, nb::arg("name"), nb::arg("value").none())
      .def("set_any", set_with<&Params::set_any>, nb::arg("name"), nb::arg("value").none())
      .def("fixed_text", fixed_parameters_text);
}

}  // namespace hornbeam::bindings
