// Partial dependence. A row goes down each tree once for the whole grid: both ways at a split on a
// feature of the grid, and its own way at any other. A leaf is added where its part of the grid
// begins and taken off where that ends, and running sums along the axes then give the scores.
#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/explanation.h"
#include "cpu/kernels.h"
#include "cpu/node_routing.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kMostTileRows = 1024;
constexpr int64_t kTileBytes = 1 << 20;
constexpr int64_t kTileRowGroup = 8;
constexpr int64_t kTilesPerWorker = 8;
constexpr int64_t kWorkingBytes = 256 << 20;  // A huge grid gets fewer threads, and at least one.

// Points of an axis, as the places where they begin and end in turn. An end at the axis's own is
// left out.
using Stretches = std::vector<int32_t>;

// For each node, the points of each axis that can reach it.
class GridParts {
 public:
  GridParts(const Model& model, std::span<const GridAxis> axes, Workers& workers)
      : model_(model), axes_(axes), parts_(model.nodes.size()) {
    for (int64_t tree = 0; tree < model.trees(); ++tree) {
      workers.check_interrupt();
      const int64_t root = model.tree_starts[tree];
      for (int64_t index = root; index < model.tree_starts[tree + 1]; ++index) {
        const Node& node = model.nodes[index];
        if (node.is_leaf()) continue;
        const int axis = axis_of(node);
        for (int side = 0; side < 2; ++side) {
          auto& part = parts_[root + node.left + side] = parts_[index];
          if (axis < 0) continue;
          stretches_.push_back(narrowed(along(index, axis), axis, node, side == 0));
          part[axis] = stretches_.size() - 1;
        }
      }
    }
  }

  // Negative if the split is on no feature of the grid.
  int axis_of(const Node& node) const {
    const auto found = std::ranges::find(axes_, node.feature, &GridAxis::feature);
    return found == axes_.end() ? -1 : static_cast<int>(found - axes_.begin());
  }

  const Stretches& along(int64_t node, int axis) const { return stretches_[parts_[node][axis]]; }

 private:
  Stretches narrowed(const Stretches& wider, int axis, const Node& node, bool left) const {
    const std::span<const double> grid = axes_[axis].values;
    Stretches kept;
    size_t passed = 0;
    for (int32_t point = 0; point < std::ssize(grid); ++point) {
      if (passed < wider.size() && wider[passed] == point) ++passed;
      double value = grid[point];
      if (node.encoding >= 0) value = model_.encodings[node.encoding].value_of(value);
      const bool is_in = passed % 2 == 1 && model_.goes_left(node, value) == left;
      if (is_in != (kept.size() % 2 == 1)) kept.push_back(point);
    }
    return kept;
  }

  const Model& model_;
  std::span<const GridAxis> axes_;
  std::vector<Stretches> stretches_{{0}};
  std::vector<std::array<size_t, 2>> parts_;
};

struct Layout {
  const Model& model;
  const DependenceJob& job;
  GridParts parts;
  UsedSet inputs;
  int64_t points = 0;
  int64_t line = 0;  // The points of the second axis, or one.
  int64_t tile_rows = 0;
};

class Tile {
 public:
  explicit Tile(const Layout& layout)
      : layout_(layout),
        model_(layout.model),
        stride_(layout.tile_rows),
        values_(layout.inputs.size() * stride_),
        scores_(model_.outputs() * layout.points * stride_),
        rows_(stride_) {
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  // Fills the rows' curves, and their `sums` by output, then by point.
  void run(int64_t first_row, double* sums, Workers& workers) {
    const DependenceJob& job = layout_.job;
    const int64_t rows = std::min(stride_, job.inputs.rows - first_row);
    double* values = values_.data();
    for (const int32_t input : layout_.inputs.members()) {
      job.inputs.columns[input].read(first_row, std::span(values, rows));
      values += stride_;
    }
    std::ranges::fill(scores_.span(), 0.0);
    for (int64_t tree = 0; tree < model_.trees(); ++tree) {
      workers.check_interrupt();
      mark_leaves(tree, rows);
    }
    for (int64_t output = 0; output < model_.outputs(); ++output) {
      finish_scores(output, first_row, rows);
    }
    if (job.scale == Scale::kResponse) {
      kernels_for(chosen_instruction_set())
          .respond(model_.link(), model_.outputs(), layout_.points * stride_,
                   layout_.points * stride_, at(0, 0));
    }
    for (int64_t output = 0; output < model_.outputs(); ++output) {
      for (int64_t point = 0; point < layout_.points; ++point) {
        const double* scores = at(output, point);
        *sums++ = std::accumulate(scores, scores + rows, 0.0);
        if (job.curves.empty()) continue;
        double* curves = &job.curves[(output * job.inputs.rows + first_row) * layout_.points];
        for (int64_t row = 0; row < rows; ++row) curves[row * layout_.points + point] = scores[row];
      }
    }
  }

 private:
  // Rows at a node, as a range of rows_. Nothing after `free` is in use once its turn comes.
  struct Visit {
    int64_t node;
    int64_t first;
    int64_t count;
    int64_t free;
  };

  double* at(int64_t output, int64_t point) {
    return &scores_[(output * layout_.points + point) * stride_];
  }

  void mark_leaves(int64_t tree, int64_t rows) {
    const int64_t root = model_.tree_starts[tree];
    waiting_.push_back({root, 0, rows, stride_});
    while (!waiting_.empty()) {
      const Visit visit = waiting_.back();
      waiting_.pop_back();
      const Node& node = model_.nodes[visit.node];
      if (node.is_leaf()) {
        mark_leaf(visit, tree % model_.outputs());
      } else if (const int axis = layout_.parts.axis_of(node); axis < 0) {
        part_rows(visit, root + node.left);
      } else {
        for (const int64_t child : {root + node.left, root + node.left + 1}) {
          if (layout_.parts.along(child, axis).empty()) continue;
          waiting_.push_back({child, visit.first, visit.count, visit.free});
        }
      }
    }
  }

  void part_rows(const Visit& visit, int64_t left_child) {
    const Node& node = model_.nodes[visit.node];
    const int64_t count = visit.count;
    const int64_t free = visit.free + count;
    if (std::ssize(rows_) < free) rows_.resize(free);
    const uint16_t* rows = &rows_[visit.first];
    uint16_t* parted = &rows_[visit.free];
    const double* values = &values_[layout_.inputs.place_of(model_.input_of(node)) * stride_];
    int64_t lefts = 0;
    with_test_of(model_, node, [&](auto goes_left) {
      for (int64_t i = 0; i < count; ++i) {
        const uint16_t row = rows[i];
        parted[lefts] = parted[count - 1 - (i - lefts)] = row;
        lefts += goes_left(values[row]) ? 1 : 0;
      }
    });
    if (lefts > 0) waiting_.push_back({left_child, visit.free, lefts, free});
    if (lefts < count) {
      waiting_.push_back({left_child + 1, visit.free + lefts, count - lefts, free});
    }
  }

  void mark_leaf(const Visit& visit, int64_t output) {
    const std::span rows(&rows_[visit.first], visit.count);
    double outer = model_.nodes[visit.node].value;
    for (const int32_t first : layout_.parts.along(visit.node, 0)) {
      double amount = outer;
      for (const int32_t second : layout_.parts.along(visit.node, 1)) {
        double* marks = at(output, first * layout_.line + second);
        for (const uint16_t row : rows) marks[row] += amount;
        amount = -amount;
      }
      outer = -outer;
    }
  }

  void finish_scores(int64_t output, int64_t first_row, int64_t rows) {
    const auto add = [&](int64_t from, int64_t to) {
      std::transform(at(output, to), at(output, to) + rows, at(output, from), at(output, to),
                     std::plus());
    };
    for (int64_t first = 0; first < layout_.points; first += layout_.line) {
      for (int64_t point = first + 1; point < first + layout_.line; ++point) add(point - 1, point);
    }
    for (int64_t point = layout_.line; point < layout_.points; ++point) {
      add(point - layout_.line, point);
    }
    // Last, so that a large intercept rounds the leaves only once.
    std::vector<double> starts(rows);
    for (int64_t row = 0; row < rows; ++row) {
      starts[row] = starting_score(model_, layout_.job.margins, first_row + row, output);
    }
    for (int64_t point = 0; point < layout_.points; ++point) {
      std::transform(starts.begin(), starts.end(), at(output, point), at(output, point),
                     std::plus());
    }
  }

  const Layout& layout_;
  const Model& model_;
  int64_t stride_;
  Buffer<double> values_;  // By used input, then by row.
  Buffer<double> scores_;  // By output, by point, then by row.
  std::vector<uint16_t> rows_;
  std::vector<Visit> waiting_;
};

}  // namespace

// Tiles do not depend on the threads, and their sums are added in order.
void find_dependence(const Model& model, const DependenceJob& job, Workers& workers) {
  Layout layout{model, job, GridParts(model, job.axes, workers), used_inputs(model)};
  const int64_t size = std::ssize(job.averages);
  layout.points = size / model.outputs();
  layout.line = layout.points / std::ssize(job.axes[0].values);
  const int64_t fitting = divide_up(kTileBytes, (size + layout.inputs.size()) * 8);
  layout.tile_rows = round_up(std::min({kMostTileRows, fitting, job.inputs.rows}), kTileRowGroup);

  const int64_t tiles = divide_up(job.inputs.rows, layout.tile_rows);
  const int64_t affordable = divide_up(kWorkingBytes, (layout.tile_rows + 1) * size * 8);
  const int64_t at_once = std::min({tiles, affordable, kTilesPerWorker * workers.size()});
  std::vector<std::unique_ptr<Tile>> scratch(workers.size());
  Buffer<double> sums(at_once * size);
  std::ranges::fill(job.averages, 0.0);
  for (int64_t first = 0; first < tiles; first += at_once) {
    const int64_t count = std::min(at_once, tiles - first);
    workers.run(count, [&](int64_t task, int worker) {
      std::unique_ptr<Tile>& own = scratch[at_once < workers.size() ? task : worker];
      if (!own) own = std::make_unique<Tile>(layout);
      Workers alone = workers.alone(worker);
      own->run((first + task) * layout.tile_rows, &sums[task * size], alone);
    });
    for (int64_t task = 0; task < count; ++task) {
      for (int64_t i = 0; i < size; ++i) job.averages[i] += sums[task * size + i];
    }
  }
  for (double& average : job.averages) average /= static_cast<double>(job.inputs.rows);
}

}  // namespace hornbeam::cpu
