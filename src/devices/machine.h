#pragma once

#include <functional>
#include <memory>
#include <string>

#include "backend/passes.h"

namespace hornbeam {

// The hardware and the clock that devices are chosen by. Tests simulate them. Any thread may call
// it, and what concerns a card may throw a DeviceError or std::bad_alloc.
class Machine {
 public:
  using Conclusion = std::function<void()>;

  virtual ~Machine() = default;

  virtual std::unique_ptr<TrainingBackend> make_cpu_backend(const TrainingProblem& problem,
                                                            Workers& workers) = 0;

  virtual int count_cards() = 0;
  // The slow part of its first use.
  virtual void start_card(int card) = 0;
  virtual std::unique_ptr<TrainingBackend> make_card_backend(const TrainingProblem& problem,
                                                             int card, Workers& workers) = 0;
  virtual std::unique_ptr<TrainingGroup> make_card_group(int card) = 0;

  // For a member of a cluster, whose back end takes either device's passes.
  virtual std::unique_ptr<RowPasses> make_cpu_passes(const TrainingProblem& problem,
                                                     Workers& workers) = 0;
  virtual std::unique_ptr<RowPasses> make_card_passes(const TrainingProblem& problem, int card,
                                                      Workers& workers) = 0;
  virtual std::unique_ptr<TrainingBackend> make_member_backend(const TrainingProblem& problem,
                                                               std::unique_ptr<RowPasses> rows) = 0;

  virtual double seconds() = 0;

  // Returns at once. Another thread does the work, and then what the work returned.
  virtual void in_background(std::function<Conclusion(Workers&)> work) = 0;
};

inline std::string card_name(int card) { return "cuda:" + std::to_string(card); }

}  // namespace hornbeam
