// Predictions for a NumPy matrix that needs no preparation. The checks and the making of the result
// are here, since in Python they would take longer than one row's trees.
#include <algorithm>
#include <array>

#include "released_gil.h"
#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

struct AnswerForm {
  Scale scale = Scale::kRaw;
  bool in_pairs = false;
  bool in_float32 = false;
};

// These are never released.
struct NumPy {
  nb::handle ndarray, empty, float32;
} numpy;

// Nothing unless the engine can read the array in place as the model's columns.
std::optional<DenseMatrix> plain_matrix(const Py_buffer& buffer, const Model& model) {
  if (buffer.ndim != 2 || buffer.shape[1] != model.features) return std::nullopt;
  const std::optional<ElementType> type = element_type(buffer);
  if (!type) return std::nullopt;
  return dense_matrix(buffer, *type);
}

nb::object empty_array(int64_t rows, int64_t width, bool in_float32) {
  const nb::object shape = width == 1 ? nb::object(nb::int_(rows)) : nb::make_tuple(rows, width);
  return in_float32 ? numpy.empty(shape, numpy.float32) : numpy.empty(shape);
}

// Turns the chances that start `pairs` into a pair for each, of its complement and itself.
void spread_into_pairs(std::span<double> pairs) {
  for (size_t row = pairs.size() / 2; row-- > 0;) {
    const double chance = pairs[row];
    pairs[2 * row] = 1 - chance;
    pairs[2 * row + 1] = chance;
  }
}

void fill(const Ensemble& ensemble, const DenseMatrix& matrix, Scale scale, const Params& params,
          std::span<double> scores) {
  warn_of_card(with_gil_if(ensemble.is_brief(matrix.rows, params), [&](const auto& interrupt) {
    return ensemble.predict(matrix, scale, params, scores, {}, interrupt);
  }));
}

nb::object answer(const Ensemble& ensemble, const DenseMatrix& matrix, const AnswerForm& form,
                  const Params& params) {
  const int64_t outputs = ensemble.model().outputs();
  const bool in_pairs = form.in_pairs && outputs == 1;
  const auto count = static_cast<size_t>(matrix.rows * outputs);
  nb::object result = empty_array(matrix.rows, in_pairs ? 2 : outputs, form.in_float32);
  const BorrowedBuffer buffer(result, PyBUF_WRITABLE);
  const size_t size = in_pairs ? 2 * count : count;
  std::vector<double> wide(form.in_float32 ? size : 0);
  const std::span scores(form.in_float32 ? wide.data() : static_cast<double*>(buffer.get().buf),
                         size);
  fill(ensemble, matrix, form.scale, params, scores.first(count));
  if (in_pairs) spread_into_pairs(scores);
  std::ranges::transform(wide, static_cast<float*>(buffer.get().buf),
                         [](double score) { return static_cast<float>(score); });
  return result;
}

nb::object predict_plain(const Ensemble& ensemble, nb::handle array, const AnswerForm& form,
                         const Params& params) {
  if (!array.type().is(numpy.ndarray)) return nb::none();
  std::optional<BorrowedBuffer> buffer;
  try {
    buffer.emplace(array, PyBUF_RECORDS_RO);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_ValueError))
      return nb::none();  // Its type has no format, as for dates.
    throw;
  }
  const std::optional<DenseMatrix> matrix = plain_matrix(buffer->get(), ensemble.model());
  return matrix ? answer(ensemble, *matrix, form, params) : nb::none();
}

void pair_chances(nb::handle chances, nb::handle out) {
  const WritableArray given(chances);
  const WritableArray pairs(out);
  if (pairs.span().size() != 2 * given.span().size()) refuse("there must be room for each pair");
  std::ranges::copy(given.span(), pairs.span().begin());
  spread_into_pairs(pairs.span());
}

}  // namespace

void bind_plain_arrays(nb::module_& module) {
  const nb::module_ library = nb::module_::import_("numpy");
  const auto kept = [](nb::object value) { return value.release(); };
  numpy = {kept(library.attr("ndarray")), kept(library.attr("empty")),
           kept(library.attr("dtype")("float32"))};

  nb::class_<AnswerForm>(module, "AnswerForm")
      .def(nb::init<Scale, bool, bool>(), nb::arg("scale"), nb::arg("in_pairs") = false,
           nb::arg("in_float32") = false);
  module.def("predict_plain", predict_plain, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("pair_chances", pair_chances);
}

}  // namespace hornbeam::bindings
