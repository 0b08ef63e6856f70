// Predictions for a NumPy matrix that needs no preparation. The checks and the making of the result
// are here, since in Python they would take longer than one row's trees.
#include <algorithm>
#include <array>

#include "base/stack_buffer.h"
#include "buffers.h"
#include "numpy_arrays.h"
#include "released_gil.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

constexpr int64_t kMostScoresOnStack = 128;

// A drop-in converts the other types first, as its peer does.
enum class PlainTypes { kAll, kFloats, kFloat32 };

bool is_among(ElementType type, PlainTypes types) {
  return types == PlainTypes::kAll || type == ElementType::kFloat32 ||
         (types == PlainTypes::kFloats && type == ElementType::kFloat64);
}

struct AnswerForm {
  Scale scale = Scale::kRaw;
  bool in_pairs = false;
  bool in_float32 = false;
  PlainTypes takes = PlainTypes::kAll;
};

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
  const std::array<Py_ssize_t, 2> shape{matrix.rows, in_pairs ? 2 : outputs};
  NewArray result = new_array(std::span(shape).first(shape[1] == 1 ? 1 : 2), form.in_float32);
  const size_t size = in_pairs ? 2 * count : count;
  StackBuffer<double, kMostScoresOnStack> wide(form.in_float32 ? size : 0);
  const std::span scores(form.in_float32 ? wide.data() : static_cast<double*>(result.data), size);
  fill(ensemble, matrix, form.scale, params, scores.first(count));
  if (in_pairs) spread_into_pairs(scores);
  if (form.in_float32) {
    std::ranges::transform(scores, static_cast<float*>(result.data),
                           [](double score) { return static_cast<float>(score); });
  }
  return std::move(result.array);
}

// None unless the engine can read the array in place as the model's columns.
nb::object predict_plain(const Ensemble& ensemble, nb::handle array, const AnswerForm& form,
                         const Params& params) {
  const std::optional<DenseMatrix> matrix = numpy_matrix(array);
  const bool fits =
      matrix && matrix->columns == ensemble.model().features && is_among(matrix->type, form.takes);
  return fits ? answer(ensemble, *matrix, form, params) : nb::none();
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
  nb::enum_<PlainTypes>(module, "PlainTypes")
      .value("ALL", PlainTypes::kAll)
      .value("FLOATS", PlainTypes::kFloats)
      .value("FLOAT32", PlainTypes::kFloat32);
  nb::class_<AnswerForm>(module, "AnswerForm")
      .def(nb::init<Scale, bool, bool, PlainTypes>(), nb::arg("scale"), nb::arg("in_pairs") = false,
           nb::arg("in_float32") = false, nb::arg("takes") = PlainTypes::kAll);
  module.def("predict_plain", predict_plain, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("pair_chances", pair_chances);
}

}  // namespace hornbeam::bindings
