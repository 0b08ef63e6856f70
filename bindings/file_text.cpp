// The parts of reading and writing other libraries' files that Python is too slow for.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "arrays.h"
#include "base/error.h"
#include "base/file.h"
#include "long_values.h"
#include "released_gil.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

using Starts = BorrowedArray<int64_t, 1>;

template <class... Arguments>
void append_chars(std::string& text, Arguments... arguments) {
  std::array<char, 40> chars{};
  text.append(chars.data(), std::to_chars(chars.begin(), chars.end(), arguments...).ptr);
}

// In the fewest digits, and always with an exponent: XGBoost refuses 1 where it wants 1E0.
void append_json_float(std::string& text, float value) {
  if (!std::isfinite(value)) {
    if (value < 0) text += '-';
    text += std::isnan(value) ? "NaN" : "Infinity";
    return;
  }
  std::array<char, 20> chars{};
  const char* end =
      std::to_chars(chars.begin(), chars.end(), value, std::chars_format::scientific).ptr;
  const char* mark = end - std::string_view("e+00").size();
  const int size = (mark[2] - '0') * 10 + (mark[3] - '0');
  text.append(chars.cbegin(), mark).push_back('E');
  append_chars(text, mark[1] == '-' ? -size : size);
}

template <class T, class Append>
std::vector<std::string> join(const BorrowedArray<T, 1>& values, const Starts& starts,
                              std::string_view separator, Append append) {
  const std::span bounds = as_span(starts);
  if (bounds.empty() || bounds.front() < 0 || !std::ranges::is_sorted(bounds) ||
      static_cast<size_t>(bounds.back()) > values.size()) {
    refuse("the starts do not fit the values");
  }
  std::vector<std::string> texts(bounds.size() - 1);
  for (size_t part = 0; part < texts.size(); ++part) {
    for (int64_t index = bounds[part]; index < bounds[part + 1]; ++index) {
      if (index > bounds[part]) texts[part] += separator;
      append(texts[part], values(index));
    }
  }
  return texts;
}

auto join_integers(const BorrowedArray<int64_t, 1>& values, const Starts& starts,
                   std::string_view separator) {
  return join(values, starts, separator, append_chars<int64_t>);
}

auto join_json_floats(const BorrowedArray<float, 1>& values, const Starts& starts) {
  return join(values, starts, ",", append_json_float);
}

auto join_rounded(const BorrowedArray<double, 1>& values, const Starts& starts, int digits) {
  return join(values, starts, " ", [=](std::string& text, double value) {
    append_chars(text, value, std::chars_format::general, digits);
  });
}

nb::tuple split_numbers(const nb::list& given) {
  const auto texts = items_of<std::string_view>(given);
  std::vector<double> values;
  std::vector<int64_t> starts{0};
  for (const std::string_view text : texts) {
    for (size_t at = 0; (at = text.find_first_not_of(' ', at)) != std::string_view::npos;) {
      const std::string_view word = text.substr(at, text.find(' ', at) - at);
      const auto [end, error] = std::from_chars(word.begin(), word.end(), values.emplace_back());
      if (error != std::errc() || end != word.end()) {
        refuse("something in tree ", starts.size() - 1, " is not a number");
      }
      at += word.size();
    }
    starts.push_back(std::ssize(values));
  }
  return nb::make_tuple(copy_to_numpy<double>(values, {values.size()}),
                        copy_to_numpy<int64_t>(starts, {starts.size()}));
}

void write_file(const std::filesystem::path& path, const nb::bytes& data) {
  const std::string_view bytes(data.c_str(), data.size());
  const ReleasedGil released;
  write_file_atomically(path, bytes);
}

}  // namespace

void bind_file_text(nb::module_& module) {
  module.def("join_integers", join_integers);
  module.def("join_json_floats", join_json_floats);
  module.def("join_rounded", join_rounded);
  module.def("split_numbers", split_numbers);
  module.def("write_file", write_file);
}

}  // namespace hornbeam::bindings
