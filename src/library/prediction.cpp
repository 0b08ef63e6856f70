#include "library/prediction.h"

#include <utility>

#include "library/matrix.h"

namespace hornbeam::v0 {
namespace {

// Categories are looked up a block at a time, so that memory does not grow with the rows.
constexpr int64_t kCellsPerBlock = int64_t{1} << 22;
constexpr int64_t kFewestBlockRows = 4096;
constexpr int64_t kMostCopiedRows = 8;  // Copying more takes longer than making a Table.
constexpr int64_t kRowsPerTask = 1024;
constexpr int64_t kCellsWorthSharing = 20000;

using Vocabularies = std::map<int64_t, Vocabulary>;

// Fills `positions` by vocabulary, then by row.
void look_up(const Vocabularies& vocabularies, const Matrix& matrix, const Params& params,
             std::span<int32_t> positions) {
  const auto look_up_rows = [&](int64_t first, int64_t end, int /*worker*/) {
    const auto read = [&](const auto* data) {
      int32_t* found = positions.data();
      for (const auto& [column, vocabulary] : vocabularies) {
        const auto* cells = data + column * matrix.column_stride;
        for (int64_t row = first; row < end; ++row) {
          found[row] = vocabulary.read(cells[row * matrix.row_stride]);
        }
        found += matrix.rows;
      }
    };
    std::visit(read, matrix.data);
  };
  if (std::ssize(positions) < kCellsWorthSharing) return look_up_rows(0, matrix.rows, 0);
  Workers(thread_count(params)).run_ranges(matrix.rows, kRowsPerTask, look_up_rows);
}

// By row, with each category's position in its place.
std::vector<double> copy_with_positions(const Vocabularies& vocabularies, const Matrix& matrix) {
  std::vector<double> copy(matrix.rows * matrix.columns);
  const auto read = [&](const auto* data) {
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const auto* cells = data + row * matrix.row_stride;
      double* own = &copy[row * matrix.columns];
      for (int64_t column = 0; column < matrix.columns; ++column) {
        own[column] = cells[column * matrix.column_stride];
      }
      for (const auto& [column, vocabulary] : vocabularies) {
        own[column] = vocabulary.read(cells[column * matrix.column_stride]);
      }
    }
  };
  std::visit(read, matrix.data);
  return copy;
}

}  // namespace

void predict_matrix(const Ensemble& ensemble, const Description& description, const Matrix& matrix,
                    Scale scale, const Params& params, std::span<double> predictions,
                    std::span<const double> margins) {
  check_shape(matrix);
  description.check(matrix);
  const int64_t outputs = ensemble.model().outputs();
  const auto require_size = [&](const char* name, size_t size) {
    if (std::cmp_equal(size, matrix.rows * outputs)) return;
    refuse(name, " must have ", outputs, " for each of ", matrix.rows, " rows; got ", size);
  };
  require_size("predictions", predictions.size());
  if (!margins.empty()) require_size("base_margin", margins.size());
  const auto own_scale = scale == Scale::kRaw ? hornbeam::Scale::kRaw : hornbeam::Scale::kResponse;
  const Vocabularies& vocabularies = description.vocabularies();
  if (vocabularies.empty()) {
    ensemble.predict(view_of(matrix), own_scale, params, predictions, margins);
    return;
  }
  if (matrix.rows <= kMostCopiedRows) {
    const std::vector<double> copy = copy_with_positions(vocabularies, matrix);
    ensemble.predict(view_of({copy.data(), matrix.rows, matrix.columns}), own_scale, params,
                     predictions, margins);
    return;
  }

  const int64_t block_rows = std::max(kFewestBlockRows, kCellsPerBlock / std::ssize(vocabularies));
  std::vector<int32_t> positions;
  for (int64_t first = 0; first < matrix.rows; first += block_rows) {
    const Matrix block = rows_of(matrix, first, std::min(block_rows, matrix.rows - first));
    positions.resize(block.rows * vocabularies.size());
    look_up(vocabularies, block, params, positions);
    Table table = view_of(block).table();
    const int32_t* found = positions.data();
    for (const auto& entry : vocabularies) {
      table.columns[entry.first] = {reinterpret_cast<const std::byte*>(found), sizeof *found,
                                    ElementType::kInt32};
      found += block.rows;
    }
    const auto part = [&](auto all) {
      return all.empty() ? all : all.subspan(first * outputs, block.rows * outputs);
    };
    ensemble.predict(table, own_scale, params, part(predictions), part(margins));
  }
}

}  // namespace hornbeam::v0
