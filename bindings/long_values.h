// nanobind's conversions to containers are noexcept, so they abort if memory runs out. These are
// for the arguments that grow with the data, and throw.
#pragma once

#include <nanobind/nanobind.h>

#include <map>
#include <string>
#include <vector>

#include "params/params.h"

namespace hornbeam::bindings {

template <class T>
std::vector<T> items_of(nanobind::handle sequence) {
  std::vector<T> items;
  for (const nanobind::handle item : sequence) items.push_back(nanobind::cast<T>(item));
  return items;
}

std::map<std::string, std::string> attributes_of(const nanobind::dict& given);

Value value_of(nanobind::handle given);

}  // namespace hornbeam::bindings
