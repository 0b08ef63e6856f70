// Each topic adds its names to the module. python/hornbeam/_core.pyi describes them.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace hornbeam::bindings {

namespace nb = nanobind;

// Does nothing for an empty text. It needs the GIL.
void warn_of_card(const std::string& failure);

void bind_errors(nb::module_& module);
void bind_params(nb::module_& module);
void bind_scratch(nb::module_& module);
void bind_table(nb::module_& module);
void bind_ensemble(nb::module_& module);
void bind_plain_arrays(nb::module_& module);
void bind_plain_trees(nb::module_& module);
void bind_file_text(nb::module_& module);
void bind_cell_reading(nb::module_& module);
void bind_cell_writing(nb::module_& module);
void bind_libsvm(nb::module_& module);
void bind_ubjson(nb::module_& module);
void bind_explain(nb::module_& module);
void bind_hooks(nb::module_& module);
void bind_card_arrays(nb::module_& module);
void bind_report(nb::module_& module);
void bind_training(nb::module_& module);
void bind_stepper(nb::module_& module);
void bind_batch(nb::module_& module);

}  // namespace hornbeam::bindings
