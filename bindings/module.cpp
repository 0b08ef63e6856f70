#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "api/hornbeam.h"
#include "numpy_arrays.h"
#include "topics.h"

NB_MODULE(_core, module) {
  using namespace hornbeam::bindings;
  // A daemon thread may still hold a model at exit, which is no leak worth a warning.
  nb::set_leak_warnings(false);
  Py_AtExit(hornbeam::finish_background_work);
  import_numpy();
  bind_errors(module);
  bind_params(module);
  bind_scratch(module);
  bind_table(module);
  bind_ensemble(module);
  bind_plain_arrays(module);
  bind_plain_trees(module);
  bind_file_text(module);
  bind_cell_reading(module);
  bind_cell_writing(module);
  bind_libsvm(module);
  bind_ubjson(module);
  bind_explain(module);
  bind_hooks(module);
  bind_card_arrays(module);
  bind_report(module);
  bind_training(module);
  bind_stepper(module);
  bind_batch(module);
  module.attr("MAX_FEATURES") = hornbeam::kMaxFeatures;
  module.attr("MAX_CLASSES") = hornbeam::kMaxClasses;
  module.attr("MAX_CATEGORIES") = hornbeam::kMaxCategories;
  module.attr("MAX_DEPTH") = hornbeam::kMaxDepth;
  module.def("check_limit", &hornbeam::check_limit);
  module.def("check_table_size", &hornbeam::check_table_size);
  module.def("thread_count", &hornbeam::thread_count, nb::arg("params"));
  module.def("instruction_set", &hornbeam::instruction_set_name,
             "The vector instructions in use: \"baseline\", \"avx2\" or \"avx512\".");
}
