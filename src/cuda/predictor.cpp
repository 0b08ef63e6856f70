// Predictions on a card.
#include <algorithm>
#include <bit>

#include "cuda/forest.h"
#include "cuda/row_stream.h"
#include "cuda/tuned.h"
#include "model/used_inputs.h"

namespace hornbeam::cuda {

struct FlatModel {
  const Model& source;
  UsedSet inputs;
  std::vector<ForestNode> nodes;
};

namespace {

ForestNode forest_split(const Node& node, int32_t column) {
  const int32_t test = column << kTestFlagBits;
  if (node.category_set >= 0) {
    return {std::bit_cast<double>(int64_t{node.category_set}), node.left, test | kTestsCategories};
  }
  return {node.threshold, node.left, test | (node.missing_left ? kMissingGoesLeft : 0)};
}

class CudaPredictor final : public Predictor {
 public:
  CudaPredictor(std::shared_ptr<const FlatModel> flat, int ordinal, const Tuning& tuning)
      : flat_(std::move(flat)),
        model_(flat_->source),
        ordinal_(ordinal),
        card_(describe_card(ordinal)),
        tuning_(tuning) {}

  void predict(const PredictionJob& job, Workers& workers) const override {
    if (job.inputs.rows == 0) return;
    const DeviceScope scope(ordinal_);
    const DeviceArray<double> intercepts(model_.outputs());
    const DeviceArray<int64_t> tree_starts(model_.trees());
    const DeviceArray<ForestNode> nodes(std::ssize(flat_->nodes));
    const DeviceArray<SmallSet> category_sets(std::ssize(model_.category_sets));
    Stream stream;
    stream.upload(category_sets.data(), model_.category_sets.data(), category_sets.size());
    stream.upload(intercepts.data(), model_.intercepts.data(), intercepts.size());
    stream.upload(tree_starts.data(), model_.tree_starts.data(), tree_starts.size());
    stream.upload(nodes.data(), flat_->nodes.data(), nodes.size(), tuning_.upload_bytes, workers);
    stream.wait(workers);
    const Forest forest{.outputs = model_.outputs(),
                        .rounds = model_.rounds(),
                        .columns = flat_->inputs.size(),
                        .intercepts = intercepts.data(),
                        .tree_starts = tree_starts.data(),
                        .nodes = nodes.data(),
                        .category_sets = category_sets.data()};
    predict_chunks(forest, job, workers);
  }

 private:
  void predict_chunks(const Forest& forest, const PredictionJob& job, Workers& workers) const {
    const bool is_resident = job.inputs.card >= 0;
    const Link link = job.scale == Scale::kResponse ? model_.link() : Link::kIdentity;
    const int64_t outputs = model_.outputs();
    const StreamShape shape{.inputs = flat_->inputs.members(),
                            .results = is_resident ? 0 : outputs,
                            .most_bytes = tuning_.predict_chunk_bytes,
                            .most_rows = tuning_.predict_chunk_walks / (model_.trees() + 1)};
    const auto enqueue = [&]<class Value>(Lane<Value>& lane) {
      const int64_t first = lane.first_row * outputs;
      double* predictions = is_resident ? job.predictions.data() + first : lane.results.data();
      const double* margins = job.margins.empty() ? nullptr : job.margins.data() + first;
      if (margins != nullptr && !is_resident) {
        std::copy_n(margins, lane.rows * outputs, lane.host_results.data());
        lane.stream.upload(predictions, lane.host_results.data(), lane.rows * outputs);
        margins = predictions;
      }
      launch_predict(lane.stream.handle(), card_, tuning_, forest,
                     RowChunk<Value>{lane.values.data(), lane.rows, predictions, margins, link});
    };
    const auto deliver = [&](int64_t first_row, int64_t rows, const double* predictions) {
      std::copy_n(predictions, rows * outputs, &job.predictions[first_row * outputs]);
    };
    stream_rows(job.inputs, shape, workers, enqueue, deliver);
  }

  std::shared_ptr<const FlatModel> flat_;
  const Model& model_;
  int ordinal_;
  Card card_;
  Tuning tuning_;
};

}  // namespace

std::shared_ptr<const FlatModel> flatten(const Model& model) {
  FlatModel flat{model, used_inputs(model)};
  flat.nodes.reserve(model.nodes.size());
  for (const Node& node : model.nodes) {
    flat.nodes.push_back(node.is_leaf()
                             ? ForestNode{node.value, 0, 0}
                             : forest_split(node, flat.inputs.place_of(model.input_of(node))));
  }
  return std::make_shared<FlatModel>(std::move(flat));
}

std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const FlatModel> model, int ordinal,
                                          const Tuning& tuning) {
  require_device(ordinal);
  return std::make_unique<CudaPredictor>(std::move(model), ordinal, tuning);
}

std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const FlatModel> model, int ordinal) {
  return make_predictor(std::move(model), ordinal, Tuning{});
}

}  // namespace hornbeam::cuda
