#include "cuda/station.h"

#include <algorithm>

namespace hornbeam::cuda {
namespace {

// For the arrays of rows. Those that depend on a tree's shape grow as it does.
Capacity capacity_for(const ResidentProblem& resident) {
  Demand demand = resident.demand();
  demand.extras.detailed = false;
  demand.extras.samples_gradients = true;
  demand.extras.sparse =
      std::ranges::any_of(resident.source().training_set().bins.features, &FeatureCodes::is_sparse);
  return {.demand = demand, .rounds = 1, .trees = 1, .waves_per_round = 1, .expansions = 1};
}

}  // namespace

Station::Station(const TrainingProblem& source, int card_number, const Tuning& limits,
                 Workers& workers)
    : card_(describe_card(card_number)),
      resident_(std::make_shared<ResidentProblem>(source, Use::kPasses, limits, workers)),
      ordinal(card_number),
      tuning(limits),
      capacity(capacity_for(*resident_)),
      model(resident_, limits) {
  workspace_.grow(capacity, INT64_MAX, stream());
  const Arrays arrays = workspace_.view(capacity, card_, tuning, nullptr);
  wave = arrays.wave;
  Desk* own = desk_on_card();
  round_records = std::exchange(wave.batch.records, &own->record);
  wave.batch.control = &own->control;
  wave.batch.rounds = &own->round;
  wave.batch.plans = &own->plan;
  wave.trees = &own->tree;
  wave.child_details = {own->roots};
  enter_model(arrays);
}

void Station::enter_model(const Arrays& arrays) {
  std::vector<Set> sets(capacity.evaluation_sets());
  Set* sets_on_card = array_at<Set>(arrays.inputs.data, capacity.layout().sets);
  Problem view = model.enter_batch(arrays, 0, sets.data());
  view.evaluation = sets_on_card;
  view.rounds = 1;
  ferry.send(array_at<Problem>(arrays.inputs.data, 0), &view);
  ferry.send(sets_on_card, sets.data(), std::ssize(sets));
  launch_fill_scores(launcher());
}

}  // namespace hornbeam::cuda
