// The order of a round's kernels.
#pragma once

#include "cuda/kernels.h"

namespace hornbeam::cuda {

// Before the first round of a batch.
void start_batch(const Launcher& launcher, bool has_fresh_scores);

// These two are part of the wave where a round has only one, as it mostly does.
void start_round(const Launcher& launcher);
void end_round(const Launcher& launcher);

// What end_round does before it adds the losses up.
void measure_losses(const Launcher& launcher);

// The launcher's destination must be a Chain.
void record_wave(const Launcher& launcher);

// Puts every instance of every training kernel on the current card.
void load_training_kernels(const Card& card);

}  // namespace hornbeam::cuda
