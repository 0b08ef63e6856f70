#include "long_values.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "topics.h"

namespace hornbeam::bindings {
namespace {

std::string text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

}  // namespace

std::map<std::string, std::string> attributes_of(const nb::dict& given) {
  std::map<std::string, std::string> attributes;
  for (const auto [name, value] : given) attributes.emplace(text_of(name), text_of(value));
  return attributes;
}

Value value_of(nb::handle given) {
  if (nb::isinstance<nb::list>(given) && nb::len(given) > 0) {
    const nb::object first = given[0];
    if (nb::isinstance<nb::list>(first)) {
      Groups groups;
      for (const nb::handle group : given) groups.push_back(items_of<double>(group));
      return groups;
    }
    if (!nb::isinstance<nb::str>(first)) return items_of<double>(given);
  }
  Value value;
  if (!nb::try_cast(given, value)) throw nb::type_error("no parameter takes such a value");
  return value;
}

}  // namespace hornbeam::bindings
