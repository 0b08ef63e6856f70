// Parses the lines of a LibSVM file.
#include <charconv>

#include "../arrays.h"
#include "../released_gil.h"
#include "../topics.h"
#include "spelling.h"

namespace hornbeam::bindings {
namespace {

constexpr int64_t kBytesPerTask = 1 << 18;
constexpr size_t kLongestShownField = 60;

// Whether that is the whole text.
template <class Number>
bool parse(std::string_view text, Number& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if constexpr (std::is_floating_point_v<Number>) {
    if (error == std::errc::result_out_of_range && end == text.end()) {
      number = Speller({}).read(text, '.').value;  // Zero or infinity.
      return true;
    }
  }
  return error == std::errc() && end == text.end();
}

std::string_view take_field(Cursor& cursor) {
  const auto is_space = [](char each) { return each == ' ' || (each >= '\t' && each <= '\r'); };
  cursor.take_while(is_space);
  return cursor.take_while([&](char each) { return !is_space(each); });
}

// Consecutive lines.
struct Rows {
  std::vector<double> values, targets;
  std::vector<int32_t> indices, sizes;
  std::vector<int64_t> queries;
  int64_t lines = 0;  // Before any fault.
  std::string fault;

  void add_lines(std::string_view text) {
    for (size_t at = 0, end = 0; at < text.size(); at = end + 1, ++lines) {
      end = std::min(text.find('\n', at), text.size());
      const std::string_view line = text.substr(at, end - at);
      if (!add_line({line.substr(0, line.find('#'))})) return;
    }
  }

  bool add_line(Cursor cursor) {
    std::string_view field = take_field(cursor);
    if (field.empty()) return true;
    if (!parse(field, targets.emplace_back())) return fail(field, "is no number");
    if (field = take_field(cursor); field.starts_with("qid:")) {
      if (!parse(field.substr(4), queries.emplace_back())) return fail(field, "is no whole qid");
      field = take_field(cursor);
    }
    int32_t size = 0;
    for (int32_t before = -1; !field.empty(); field = take_field(cursor), ++size) {
      Cursor entry{field};
      const std::string_view place = entry.take_while([](char each) { return each != ':'; });
      int32_t index = 0;
      if (!parse(place, index) || index < 0 || !entry.take(':') ||
          !parse(entry.rest, values.emplace_back())) {
        return fail(field, "is not INDEX:NUMBER, with an index from 0 and below 2^31");
      }
      if (index <= before) return fail(field, "is out of order: indices must rise");
      indices.push_back(before = index);
    }
    sizes.push_back(size);
    return true;
  }

  bool fail(std::string_view field, std::string_view reason) {
    std::string shown(field.substr(0, kLongestShownField));
    std::ranges::replace_if(
        shown, [](char each) { return each < ' ' || each > '~'; }, '?');
    fault = message('\'', shown, "' ", reason);
    return false;
  }
};

template <class T>
nb::object as_numpy(std::vector<T> values) {
  return copy_to_numpy<T>(values, {values.size()});
}

nb::tuple parse_libsvm(const nb::bytes& content, int64_t line, int threads) {
  const std::string_view text(content.c_str(), content.size());
  std::vector<Rows> parts(divide_up(std::ssize(text), kBytesPerTask));
  const auto start_of = [&](int64_t part) {
    return part == 0 ? 0 : std::min(text.find('\n', part * kBytesPerTask - 1), text.size() - 1) + 1;
  };
  {
    const ReleasedGil released;
    Workers workers(threads, released.interrupt_check());
    workers.run(std::ssize(parts), [&](int64_t part, int) {
      const size_t start = start_of(part);
      Rows own;  // Neighbours would share cache lines.
      own.add_lines(text.substr(start, start_of(part + 1) - start));
      parts[part] = std::move(own);
    });
  }
  nb::list arrays;
  for (Rows& part : parts) {
    line += part.lines;
    if (!part.fault.empty()) refuse("it is not sound LibSVM: in line ", line, ", ", part.fault);
    arrays.append(nb::make_tuple(as_numpy(std::move(part.values)),
                                 as_numpy(std::move(part.indices)), as_numpy(std::move(part.sizes)),
                                 as_numpy(std::move(part.targets)),
                                 as_numpy(std::move(part.queries))));
  }
  return nb::make_tuple(arrays, line);
}

}  // namespace

void bind_libsvm(nb::module_& module) { module.def("parse_libsvm", parse_libsvm); }

}  // namespace hornbeam::bindings
