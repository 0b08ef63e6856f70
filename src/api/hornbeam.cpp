#include "api/hornbeam.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "cpu/binning.h"
#include "cpu/cpu_backend.h"
#include "cpu/predict.h"
#include "cuda/cuda_backend.h"
#include "devices/auto_backend.h"
#include "train/layouts.h"

namespace hornbeam {
namespace {

int32_t walk_to_leaf(const Model& model, int64_t tree, const Table& inputs, int64_t row) {
  const std::span<const Node> nodes = model.tree(tree);
  int32_t index = 0;
  while (!nodes[index].is_leaf()) {
    const Node& node = nodes[index];
    double value = 0;
    inputs.columns[model.input_of(node)].read(row, std::span(&value, 1));
    index = node.left + (model.goes_left(node, value) ? 0 : 1);
  }
  return index;
}

void check_room(const Model& model, int64_t rows, std::span<double> predictions) {
  if (std::ssize(predictions) != rows * model.outputs()) {
    refuse("there must be room for ", rows * model.outputs(), " predictions");
  }
}

double least_row_seconds(const Model& model) {
  constexpr double kLeastSecondsPerTree = 2e-10;
  return kLeastSecondsPerTree * static_cast<double>(model.trees());
}

// Threads share rows, so one row is a small job for any model.
Device predicting_device(const Model& model, int64_t rows, const Params& params) {
  return device_for(rows > 1 ? rows : 0, least_row_seconds(model), params);
}

TrainerTools tools_on(const Device& device, const Params& params) {
  TrainerTools tools;
  tools.bin = cpu::bin_table;
  tools.make_host_backend = [](const TrainingProblem& problem, Workers& team) {
    return team.cluster().is_alone()
               ? cpu::make_training_backend(problem, team)
               : cpu::make_member_backend(problem, cpu::make_row_passes(problem, team));
  };
  tools.make_backend = tools.make_host_backend;
  tools.make_predictor = cpu::make_predictor;
  tools.placement = {"cpu", "device is \"" + params.device + '"'};
  if (device.kind == Device::Kind::kCard) {
    tools.placement.device = card_name(device.card);
    tools.make_backend = [device](const TrainingProblem& problem, Workers& team) {
      return team.cluster().is_alone()
                 ? cuda::make_training_backend(problem, device.card, team)
                 : cpu::make_member_backend(problem,
                                            cuda::make_row_passes(problem, device.card, team));
    };
  } else if (device.kind == Device::Kind::kAuto) {
    tools.make_backend = [device](const TrainingProblem& problem, Workers& team) {
      // Members on one machine spread over its cards.
      const AutoOptions options{.device = device,
                                .card_number = static_cast<size_t>(team.cluster().rank()),
                                .is_member = !team.cluster().is_alone()};
      return make_auto_backend(problem, process_fleet(), options);
    };
  }
  return tools;
}

}  // namespace

TrainerTools tools_for(const Params& params) { return tools_on(usable_device(params), params); }

std::unique_ptr<Batch> train_many(std::vector<Batch::Job> jobs, const Params& params) {
  const Device device = usable_device(params);
  return std::make_unique<Batch>(std::move(jobs), device, tools_on(device, params),
                                 process_fleet());
}

Trainer make_trainer(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
                     Workers& workers) {
  return {goal, std::move(sets), params, tools_for(params), workers};
}

Fit train(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
          const Hooks& hooks, const InterruptCheck& interrupt, const Cluster& cluster) {
  Training training(goal, std::move(sets), params, tools_for(params));
  Workers workers(thread_count(params), interrupt, cluster);
  training.run(hooks, workers);
  return std::move(training).finish().value();  // NOLINT(bugprone-unchecked-optional-access)
}

Ensemble::Ensemble(Model model)
    : model_(std::move(model)), on_cpu_(std::make_unique<cpu::CpuPredictor>(model_)) {}

Ensemble::~Ensemble() = default;

std::string Ensemble::predict(const Table& table, Scale scale, const Params& params,
                              std::span<double> predictions, std::span<const double> margins,
                              const InterruptCheck& interrupt) const {
  const Inputs inputs(model_, table, margins);
  check_room(model_, table.rows, predictions);
  const Device device = predicting_device(model_, table.rows, params);
  Workers workers(device.threads, interrupt);
  const auto run = [&](const Predictor& predictor, const RowWork::Rows& rows) {
    predictor.predict({rows.inputs, scale, rows.results, rows.margins}, workers);
  };
  const auto on_card = [&](int card, const RowWork::Rows& rows) {
    run(*cuda::make_predictor(for_cards_.get([&] { return cuda::flatten(model_); }), card), rows);
  };
  return run_rows({{inputs.table(), predictions, margins},
                   [&](const auto& rows) { run(*on_cpu_, rows); },
                   on_card,
                   least_row_seconds(model_)},
                  device, paces_);
}

std::string Ensemble::predict(const DenseMatrix& matrix, Scale scale, const Params& params,
                              std::span<double> predictions, std::span<const double> margins,
                              const InterruptCheck& interrupt) const {
  check_inputs(model_, matrix, margins);
  check_room(model_, matrix.rows, predictions);
  const cpu::CpuPredictor::Job job{{model_, matrix}, scale, predictions, margins};
  if (is_brief(matrix.rows, params) && has_default_arithmetic()) {
    on_cpu_->predict_briefly(job);
    return {};
  }
  const Device device = predicting_device(model_, matrix.rows, params);
  if (device.kind != Device::Kind::kCpu) {
    return predict(matrix.table(), scale, params, predictions, margins, interrupt);
  }
  Workers workers(device.threads, interrupt);
  on_cpu_->predict(job, workers);
  return {};
}

bool Ensemble::is_brief(int64_t rows, const Params& params) const {
  return on_cpu_->is_brief(rows) && allows_cpu(params);
}

void to_responses(Link link, int32_t outputs, std::span<double> scores) {
  const Workers default_arithmetic(1);
  respond_in_place(link, outputs, {outputs, 1}, scores);
}

// Predicts with a few trees at a time, as the outputs of a model whose leaves hold their index.
void Ensemble::find_leaves(const Table& table, const Params& params, std::span<int32_t> leaves,
                           const InterruptCheck& interrupt) const {
  constexpr int64_t kTreesAtOnce = 64;
  constexpr int64_t kTooFewToLayOut = 16;  // Rows.
  const int64_t trees = model_.trees();
  if (std::ssize(leaves) != table.rows * trees) {
    refuse("there must be room for ", table.rows * trees, " leaves");
  }
  if (table.rows <= kTooFewToLayOut && table.card < 0) {
    const Workers default_arithmetic(1);
    const Inputs inputs(model_, table);
    for (int64_t i = 0; i < std::ssize(leaves); ++i) {
      leaves[i] = walk_to_leaf(model_, i % trees, inputs.table(), i / trees);
    }
    return;
  }
  std::vector<double> found;
  for (int64_t first = 0; first < trees; first += kTreesAtOnce) {
    const int64_t count = std::min(kTreesAtOnce, trees - first);
    Model numbered = model_.with_trees(first, first + count);
    numbered.intercepts.assign(count, 0);
    for (int64_t tree = 0; tree < count; ++tree) {
      for (int64_t node = 0; node < std::ssize(numbered.tree(tree)); ++node) {
        numbered.nodes[numbered.tree_starts[tree] + node].value = static_cast<double>(node);
      }
    }
    found.resize(table.rows * count);
    if (interrupt) interrupt();
    Ensemble(std::move(numbered)).predict(table, Scale::kRaw, params, found, {}, interrupt);
    for (int64_t row = 0; row < table.rows; ++row) {
      std::copy_n(&found[row * count], count, &leaves[row * trees + first]);
    }
  }
}

std::string instruction_set_name() { return cpu::name_of(cpu::chosen_instruction_set()); }

}  // namespace hornbeam
