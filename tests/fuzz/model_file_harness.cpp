// A wrong file with a right checksum must be refused, or else be safe for every use of a model.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "api/hornbeam.h"
#include "harness.h"
#include "model/checksum.h"
#include "model/plain_trees.h"

#include "hornbeam/hornbeam.hpp"

namespace hornbeam::fuzz {
namespace {

// The public header has these names too.
using hornbeam::InputError, hornbeam::Model, hornbeam::Scale;

constexpr size_t kSizeField = 16;
constexpr size_t kLeastFile = 32;
// A few bytes may claim millions of columns, which is allowed but slow.
constexpr int64_t kMostColumns = 4096;
constexpr int64_t kMostCellsOfPairs = 1 << 14;
constexpr int64_t kFewRows = 3;
constexpr int64_t kManyRows = 300;  // Enough for the other layout of the trees.
constexpr std::array kCells = {0.0,   1.0,   2.0,  3.0,       -1.0,       0.5,
                               254.0, 255.0, 1e12, -HUGE_VAL, double{NAN}};

int64_t accepted = 0;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

std::string sealed(const uint8_t* data, uint64_t size) {
  std::string bytes(data, data + size);
  if (size < kLeastFile) return bytes;
  std::memcpy(&bytes[kSizeField], &size, sizeof size);
  const uint64_t sum = checksum(std::string_view(bytes).substr(0, size - sizeof sum));
  std::memcpy(&bytes[size - sizeof sum], &sum, sizeof sum);
  return bytes;
}

std::optional<Model> model_in(std::string_view bytes) {
  try {
    return model_from_bytes(bytes);
  } catch (const InputError&) {
    return {};
  }
}

Table table_of(int64_t rows, int32_t columns) {
  static const auto cells = [] {
    std::array<double, kManyRows + kMostColumns> drawn{};
    std::minstd_rand engine(1);
    for (double& cell : drawn) cell = kCells[engine() % kCells.size()];
    return drawn;
  }();
  Table table{rows, {}};
  for (int32_t column = 0; column < columns; ++column) {
    table.columns.push_back({reinterpret_cast<const std::byte*>(&cells[column]), sizeof(double),
                             ElementType::kFloat64});
  }
  return table;
}

Params one_thread() {
  Params params;
  params.n_jobs = 1;
  params.device = "cpu";
  return params;
}

std::vector<double> predictions(const Ensemble& ensemble, int64_t rows, Scale scale) {
  std::vector<double> found(rows * ensemble.model().outputs());
  ensemble.predict(table_of(rows, ensemble.model().features), scale, one_thread(), found);
  return found;
}

void predict(const Ensemble& ensemble) {
  const Model& model = ensemble.model();
  predictions(ensemble, kFewRows, Scale::kResponse);
  require(std::ranges::equal(predictions(ensemble, 1, Scale::kRaw),
                             std::span<const double>(predictions(ensemble, kManyRows, Scale::kRaw))
                                 .first(model.outputs())),
          "a row's score depends on the rows beside it");
  std::vector<int32_t> leaves(kFewRows * model.trees());
  ensemble.find_leaves(table_of(kFewRows, model.features), one_thread(), leaves);
}

void explain(const Ensemble& ensemble) {
  const Model& model = ensemble.model();
  const Explanations& explanations = ensemble.explanations();
  const Params params = one_thread();
  const Table table = table_of(kFewRows, model.features);
  const int64_t width = model.features + 1;
  std::vector<double> values(kFewRows * model.outputs() * width);
  for (const Cover cover : {Cover::kRows, Cover::kHessian}) {
    explanations.shap_values({table}, cover, ColumnChoice::kAll, params, values);
  }
  explanations.interventional_values({table}, table, ColumnChoice::kAll, params, values);
  if (std::ssize(values) * width <= kMostCellsOfPairs) {
    values.resize(values.size() * width);
    explanations.interaction_values({table}, Cover::kRows, params, values);
  }
  values.resize(model.outputs() * kCells.size());
  for (const int32_t column : {0, model.features - 1}) {
    const GridAxis axis{column, kCells};
    explanations.partial_dependence({table}, {&axis, 1}, Scale::kResponse, params, values, {});
  }
}

// Through the form that the files of XGBoost and LightGBM are written from, and read into.
void exchange(const Model& model) {
  PlainTrees trees = plain_trees_of(model);
  number_nodes(trees, Numbering::kLeavesApart);
  Model again{model.task, model.objective, model.link_function, model.features, model.intercepts};
  try {
    add_plain_trees(again, trees, Lookup::kTruncated);
  } catch (const InputError&) {
    return;
  }
  predict(Ensemble(std::move(again)));
}

// Returns whether the library, which reads the attributes too, accepts the file.
bool serve(std::string_view bytes) {
  std::optional<v0::Model> model;
  try {
    model = v0::Model::from_bytes(bytes);
  } catch (const v0::InputError&) {
    return false;
  }
  std::vector<double> row;
  for (const v0::Column& column : model->columns()) {
    const int64_t position = std::ssize(row);
    if (column.name) require(model->find_column(*column.name) == position, "a name is lost");
    for (const auto& [label, code] : column.categories) {
      require(label.number || model->code(position, label.text) == code, "a category is lost");
    }
    row.push_back(column.categories.empty() ? NAN : column.categories.back().code);
  }
  model->predict(v0::Matrix(row.data(), 1, std::ssize(row)));
  return true;
}

template <class Items>
void mutate_items(Items& items) {
  constexpr size_t kItemBytes = sizeof(typename Items::value_type);
  const size_t size = items.size() * kItemBytes;
  items.resize(2 * items.size() + 8);
  auto* data = reinterpret_cast<uint8_t*>(items.data());
  items.resize(LLVMFuzzerMutate(data, size, items.size() * kItemBytes) / kItemBytes);
}

void split_last_leaf(Model& model, const Node& like) {
  const auto size = static_cast<int32_t>(model.tree(model.trees() - 1).size());
  const Node leaf = std::exchange(model.nodes.back(), like);
  model.nodes.back().left = size;
  model.nodes.insert(model.nodes.end(), 2, leaf);
  model.tree_starts.back() += 2;
}

// Changes that move the rest of the file, which changes to its bytes would hardly ever get right.
void reshape(Model& model, std::minstd_rand& engine) {
  const auto any_of = [&](auto& items) -> auto& {
    return *std::next(items.begin(), engine() % items.size());
  };
  const auto choice = engine() % 8;
  if (choice == 0 && !model.encodings.empty()) {
    mutate_items(any_of(model.encodings).values);
  } else if (choice == 1) {
    model.keep_rounds(static_cast<int64_t>(engine() % (model.rounds() + 1)));
  } else if (choice == 2 && model.trees() > 0) {
    for (auto splits = engine() % 80; splits > 0; --splits) {
      if (const Node like = any_of(model.nodes); !like.is_leaf()) split_last_leaf(model, like);
    }
  } else if (choice == 3 && !model.attributes.empty()) {
    model.attributes.erase(std::string(any_of(model.attributes).first));
  } else if (!model.attributes.empty()) {
    mutate_items(any_of(model.attributes).second);
  }
}

}  // namespace

int64_t inputs_accepted() { return accepted; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes = sealed(data, size);
  std::optional<Model> model = model_in(bytes);
  if (!model || int64_t{model->features} * model->outputs() > kMostColumns) return 0;
  const std::string saved = model_to_bytes(*model);
  require(model_to_bytes(model_from_bytes(saved)) == saved, "saving again changes the file");
  exchange(*model);
  const Ensemble ensemble(std::move(*model));
  predict(ensemble);
  explain(ensemble);
  if (serve(bytes)) ++accepted;
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand engine(seed);
  if (std::optional<Model> model =
          engine() % 2 == 0 ? model_in(sealed(data, size)) : std::nullopt) {
    reshape(*model, engine);
    const std::string bytes = model_to_bytes(*model);
    if (bytes.size() <= max_size) return std::ranges::copy(bytes, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

}  // namespace hornbeam::fuzz
