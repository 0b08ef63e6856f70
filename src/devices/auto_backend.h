// device="auto". docs/devices.md gives the rules and their reasons.
#pragma once

#include <functional>
#include <memory>

#include "devices/fleet.h"

namespace hornbeam {

struct AutoOptions {
  Device device;           // Its threads are those of all the fits that the caller runs together.
  size_t card_number = 0;  // As for Fleet::status.
  std::function<bool()> may_move;  // If it says no, cards are only started and timed.
  bool is_member = false;  // Of a cluster. It still chooses alone, and sends no message for that.
};

std::unique_ptr<TrainingBackend> make_auto_backend(const TrainingProblem& problem, Fleet& fleet,
                                                   AutoOptions options);

}  // namespace hornbeam
