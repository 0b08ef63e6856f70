// Python's view of the reading of a data file's cells.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include "../arrays.h"
#include "../long_values.h"
#include "../released_gil.h"
#include "../topics.h"
#include "arrow_rows.h"
#include "dates.h"
#include "separated_text.h"

namespace hornbeam::bindings {
namespace {

using Vector = nb::ndarray<nb::ndim<1>, nb::c_contig, nb::device::cpu>;

nb::str to_python(std::string_view text) {
  PyObject* made = PyUnicode_FromStringAndSize(text.data(), std::ssize(text));
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

Destination destination_of(nb::handle wanted, size_t rows) {
  const auto [position, mark, out] = nb::cast<std::tuple<size_t, char, Vector>>(wanted);
  const bool has_values = out.dtype() == nb::dtype<double>();
  if (out.size() != rows || (!has_values && out.dtype() != nb::dtype<int64_t>())) {
    refuse("expected a float64 or an int64 for each row");
  }
  return {position, mark, has_values ? static_cast<double*>(out.data()) : nullptr,
          has_values ? nullptr : static_cast<int64_t*>(out.data())};
}

nb::object describe(const Destination& column, const Findings& found) {
  if (column.codes != nullptr) {
    nb::list words;
    for (int64_t code = 0; code < found.words.size(); ++code)
      words.append(to_python(found.words[code]));
    return words;
  }
  nb::dict examples;
  for (size_t spelling = 0; spelling < kSpellingNames.size(); ++spelling) {
    if (found.first_rows[spelling] == Findings::kNever) continue;
    examples[kSpellingNames[spelling]] = to_python(found.examples[spelling]);
  }
  return examples;
}

class RowReader {
 public:
  explicit RowReader(const TextIndex& index)
      : origin_(nb::find(index)), source_(std::make_unique<SeparatedText>(index)) {}

  explicit RowReader(const nb::capsule& stream)
      : origin_(stream),
        source_(std::make_unique<ArrowRows>(
            *static_cast<ArrowArrayStream*>(stream.data("arrow_array_stream")))) {}

  // DuckDB runs no other query while its stream is open.
  void close() {
    source_.reset();
    origin_.reset();
  }

  nb::list read(const nb::list& wanted, int64_t rows, const Speller& speller, int threads) {
    std::vector<Destination> columns;
    for (const nb::handle each : wanted) columns.push_back(destination_of(each, rows));
    std::vector<Findings> found;
    {
      const ReleasedGil released;
      Workers workers(threads, released.interrupt_check());
      Block block(columns, rows, speller, workers);
      if (!source().fill(block)) refuse("it changed while it was read");
      found = block.finish();
    }
    nb::list described;
    for (size_t column = 0; column < columns.size(); ++column) {
      described.append(describe(columns[column], std::exchange(found[column], {})));
    }
    return described;
  }

 private:
  RowSource& source() const {
    if (source_ == nullptr) refuse("the reader is closed");
    return *source_;
  }

  nb::object origin_;
  std::unique_ptr<RowSource> source_;
};

void index_text(TextIndex* self, const nb::bytes& path, int64_t start, char separator, size_t width,
                int64_t skipped, bool keeps_empty_rows, int64_t stretch_bytes, int threads) {
  const std::string name(path.c_str(), path.size());
  const ReleasedGil released;
  Workers workers(threads, released.interrupt_check());
  new (self)
      TextIndex(name, {separator, width, skipped, keeps_empty_rows}, start, stretch_bytes, workers);
}

nb::tuple spell(const Speller& speller, const nb::list& cells, char mark) {
  std::vector<uint8_t> spellings;
  std::vector<double> values;
  for (const nb::handle cell : cells) {
    const auto [spelling, value] = speller.read(nb::cast<std::string_view>(cell), mark);
    spellings.push_back(static_cast<uint8_t>(spelling));
    values.push_back(value);
  }
  return nb::make_tuple(copy_to_numpy<uint8_t>(spellings, {spellings.size()}),
                        copy_to_numpy<double>(values, {values.size()}));
}

nb::object read_local_dates(const nb::list& cells) {
  constexpr std::array kOrders{DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst};
  std::vector<double> seconds;
  for (const nb::handle cell : cells) {
    const std::optional date = LocalDate::read(nb::cast<std::string_view>(cell));
    for (const DateOrder order : kOrders) {
      seconds.push_back((date ? date->seconds(order) : std::nullopt).value_or(NAN));
    }
  }
  return copy_to_numpy<double>(seconds, {cells.size(), kOrders.size()});
}

nb::object hash_cells(const nb::list& cells) {
  std::vector<uint64_t> hashes;
  for (const nb::handle cell : cells) {
    hashes.push_back(std::hash<std::string_view>()(nb::cast<std::string_view>(cell)));
  }
  return copy_to_numpy<uint64_t>(hashes, {hashes.size()});
}

}  // namespace

void bind_cell_reading(nb::module_& module) {
  nb::list names;
  for (const char* name : kSpellingNames) names.append(name);
  module.attr("SPELLINGS") = names;
  nb::class_<Speller>(module, "Speller")
      .def("__init__",
           [](Speller* self, const nb::list& missing) {
             new (self) Speller(items_of<std::string>(missing));
           })
      .def("read", spell);
  nb::class_<TextIndex>(module, "TextIndex")
      .def("__init__", index_text)
      .def_prop_ro("is_utf8", &TextIndex::is_utf8)
      .def_prop_ro("counts", [](const TextIndex& index) {
        const auto [kept, empty, joined] = index.counts();
        return std::tuple(kept, empty, joined);
      });
  nb::class_<RowReader>(module, "RowReader")
      .def(nb::init<const nb::capsule&>())
      .def(nb::init<const TextIndex&>())
      .def("close", &RowReader::close)
      .def("read", &RowReader::read);
  module.def("read_local_dates", read_local_dates);
  module.def("hash_cells", hash_cells);
}

}  // namespace hornbeam::bindings
