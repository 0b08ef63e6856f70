#pragma once

#include <memory>
#include <vector>

#include "devices/metered_passes.h"

namespace hornbeam {

// One of the CPU's rounds, kept for a card to repeat.
struct NotedRound {
  TreeSettings settings;
  RoundPlan plan;
  std::vector<GradientPair> outside_gradients;
  RoundResult result;
  Journal passes;  // Only a cluster member's.
};

// How a fit puts a device to work: on whole rounds, or on a cluster member's passes. A trial may
// use it from the background, and after the fit, but only to make a card's back end and to repeat.
class Harness {
 public:
  virtual ~Harness() = default;

  virtual bool is_for_member() const = 0;
  virtual std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                            Workers& workers) = 0;
  virtual std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem,
                                                             int card, Workers& workers) = 0;

  // A clock that stands still for any part of a round which no device could speed up.
  virtual double seconds() = 0;

  // For the next run, which must be of one round.
  virtual void note_passes_in(Journal* /*journal*/) {}

  // Returns the time that it took. Throws a DeviceError if the card found other bits.
  virtual double repeat(NotedRound& round, TrainingBackend& card, const TrainingProblem& problem,
                        Workers& workers) = 0;
};

std::shared_ptr<Harness> make_lone_harness(Machine& machine);

// Its back ends share one host-side grower, so the other members never see a change of device.
std::shared_ptr<Harness> make_member_harness(const TrainingProblem& problem, Machine& machine);

}  // namespace hornbeam
