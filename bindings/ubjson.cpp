// UBJSON, as far as XGBoost uses it, to Python's values. Typed arrays become views of the bytes.
#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "base/error.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

constexpr int kMostDepth = 64;
constexpr std::string_view kIntegerMarkers = "iUIlL";

class Parser {
 public:
  Parser(const nb::bytes& data, nb::dict dtypes)
      : data_(data), bytes_(data.c_str(), data.size()), dtypes_(std::move(dtypes)) {}

  nb::object value(int depth) {
    if (depth > kMostDepth) refuse("it is nested too deeply");
    const char marker = number<char>();
    if (kIntegerMarkers.find(marker) != std::string_view::npos) return nb::int_(integer(marker));
    switch (marker) {
      case '{':
        return object(depth);
      case '[':
        return skip('$') ? typed_array() : array(depth);
      case 'S':
        return string();
      case 'd':
        return nb::float_(number<float>());
      case 'D':
        return nb::float_(number<double>());
      case 'T':
      case 'F':
        return nb::bool_(marker == 'T');
      case 'Z':
        return nb::none();
      default:
        refuse("byte ", at_ - 1, " does not start a value");
    }
  }

 private:
  // Big-endian.
  template <class T>
  T number() {
    std::array<char, sizeof(T)> stored{};
    if (bytes_.size() - at_ < stored.size()) refuse("it is truncated");
    std::ranges::reverse_copy(bytes_.substr(at_, stored.size()), stored.begin());
    at_ += stored.size();
    return std::bit_cast<T>(stored);
  }

  bool skip(char marker) {
    const bool is_next = bytes_.substr(at_).starts_with(marker);
    if (is_next) ++at_;
    return is_next;
  }

  int64_t integer(char marker) {
    switch (marker) {
      case 'i':
        return number<int8_t>();
      case 'U':
        return number<uint8_t>();
      case 'I':
        return number<int16_t>();
      case 'l':
        return number<int32_t>();
      case 'L':
        return number<int64_t>();
      default:
        refuse("byte ", at_ - 1, " does not start a length");
    }
  }

  size_t length(size_t item_bytes) {
    const size_t start = at_;
    const auto count = static_cast<size_t>(integer(number<char>()));
    if (count > (bytes_.size() - at_) / item_bytes) {
      refuse("it is truncated, or the length at byte ", start, " is wrong");
    }
    return count;
  }

  nb::object string() {
    const size_t size = length(1);
    at_ += size;
    PyObject* text =
        PyUnicode_FromStringAndSize(bytes_.data() + at_ - size, static_cast<Py_ssize_t>(size));
    if (text == nullptr) throw nb::python_error();
    return nb::steal(text);
  }

  nb::object object(int depth) {
    nb::dict members;
    while (!skip('}')) {
      const nb::object name = string();
      members[name] = value(depth + 1);
    }
    return members;
  }

  nb::object array(int depth) {
    nb::list items;
    if (skip('#')) {
      for (size_t left = length(1); left > 0; --left) items.append(value(depth + 1));
    } else {
      while (!skip(']')) items.append(value(depth + 1));
    }
    return items;
  }

  nb::object typed_array() {
    const nb::int_ marker(number<uint8_t>());
    if (!dtypes_.contains(marker) || !skip('#')) {
      refuse("the array before byte ", at_, " has an unknown type");
    }
    const nb::object dtype = dtypes_[marker];
    const auto item_bytes = nb::cast<size_t>(dtype.attr(item_size_));
    const size_t count = length(item_bytes);
    at_ += count * item_bytes;
    return from_buffer_(data_, dtype, count, at_ - count * item_bytes);
  }

  nb::bytes data_;
  std::string_view bytes_;
  size_t at_ = 0;
  nb::dict dtypes_;
  nb::object from_buffer_ = nb::module_::import_("numpy").attr("frombuffer");
  nb::str item_size_{"itemsize"};
};

}  // namespace

void bind_ubjson(nb::module_& module) {
  module.def("parse_ubjson", [](const nb::bytes& data, nb::dict dtypes) {
    return Parser(data, std::move(dtypes)).value(0);
  });
}

}  // namespace hornbeam::bindings
