#pragma once

#include <nanobind/nanobind.h>

#include "api/hornbeam.h"
#include "membership.h"
#include "released_gil.h"

namespace hornbeam::bindings {

struct PythonHooks {
  nanobind::object objective = nanobind::none();
  nanobind::object metric = nanobind::none();
  std::string metric_name;
  bool metric_rises = false;
  nanobind::object observer = nanobind::none();
  std::map<std::string, std::string> checkpoint_attributes;
  Membership membership;

  // The result must outlive neither this nor `released`.
  Hooks bridge(const ReleasedGil& released) const;
};

}  // namespace hornbeam::bindings
