// Joins columns of numbers and texts into lines.
#include <nanobind/stl/string_view.h>

#include <charconv>
#include <cmath>

#include "../arrays.h"
#include "../long_values.h"
#include "../released_gil.h"
#include "../topics.h"

namespace hornbeam::bindings {
namespace {

constexpr int64_t kCellsPerTask = 1 << 13;

// As Python writes it: in the fewest digits that read back to the same bits.
void append_number(std::string& text, double value) {
  std::array<char, 32> chars{};
  const double size = std::abs(value);
  const bool is_fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char* end =
      std::to_chars(chars.begin(), chars.end(), std::isnan(value) ? size : value, format).ptr;
  text.append(chars.data(), end);
  if (is_fixed && value == std::trunc(value)) text += ".0";
}

// Numbers, or else codes of texts.
struct Cells {
  explicit Cells(nb::handle column) : before(nb::cast<std::string_view>(column[0])) {
    if (nb::len(column) == 2) {
      numbers = nb::cast<Numbers>(column[1], false);
    } else {
      codes = nb::cast<BorrowedArray<int64_t, 1>>(column[1], false);
      texts = items_of<std::string_view>(column[2]);
    }
  }

  size_t size() const { return numbers.is_valid() ? numbers.size() : codes.size(); }

  using Numbers = nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>;
  std::string_view before;
  Numbers numbers;
  BorrowedArray<int64_t, 1> codes;
  std::vector<std::string_view> texts;
};

nb::list join_cells(const nb::list& given, std::string_view ending, std::string_view not_finite,
                    int threads) {
  std::vector<Cells> columns;
  for (const nb::handle column : given) columns.emplace_back(column);
  const auto rows = static_cast<int64_t>(columns.at(0).size());
  for (const Cells& column : columns) {
    if (std::cmp_not_equal(column.size(), rows)) refuse("the columns differ in length");
  }
  const int64_t step = divide_up(kCellsPerTask, std::ssize(columns));
  std::vector<std::string> pieces(divide_up(rows, step));
  const auto append = [&](std::string& text, const Cells& column, int64_t row) {
    text += column.before;
    if (!column.numbers.is_valid()) {
      text += column.texts.at(column.codes(row));
    } else if (not_finite.empty() || std::isfinite(column.numbers(row))) {
      append_number(text, column.numbers(row));
    } else {
      text += not_finite;
    }
  };
  {
    const ReleasedGil released;
    Workers workers(threads, released.interrupt_check());
    workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int) {
      std::string text;
      for (int64_t row = begin; row < end; ++row) {
        for (const Cells& column : columns) append(text, column, row);
        text += ending;
      }
      pieces[begin / step] = std::move(text);
    });
  }
  nb::list joined;
  for (std::string& piece : pieces) {
    const std::string text = std::move(piece);
    const nb::object bytes = nb::steal(PyBytes_FromStringAndSize(text.data(), std::ssize(text)));
    if (!bytes.is_valid()) throw nb::python_error();
    joined.append(bytes);
  }
  return joined;
}

}  // namespace

void bind_cell_writing(nb::module_& module) { module.def("join_cells", join_cells); }

}  // namespace hornbeam::bindings
