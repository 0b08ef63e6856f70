#include "api/derivatives.h"

#include "base/error.h"
#include "cpu/scores.h"

namespace hornbeam {

void derivatives_at(const Prepared& data, std::span<const double> scores,
                    std::span<double> gradients, std::span<double> hessians, Workers& workers) {
  const TrainingProblem& problem = data.problem();
  const int64_t rows = problem.training_set().rows();
  const int64_t outputs = problem.loss.outputs;
  if (std::ssize(scores) != rows * outputs) refuse("there must be ", rows * outputs, " scores");
  cpu::Scores own(cpu::kernels_for(cpu::chosen_instruction_set()), problem, problem.training_set(),
                  workers);
  Buffer<GradientPair> pairs(own.stride() * outputs);
  own.write(scores);
  own.derive({}, pairs.data(), workers);
  const Units& units = data.units();
  for (int64_t output = 0; output < outputs; ++output) {
    for (int64_t row = 0; row < rows; ++row) {
      const GradientPair& pair = pairs[output * own.stride() + row];
      gradients[output * rows + row] = pair.gradient * units.hessian * units.step;
      hessians[output * rows + row] = pair.hessian * units.hessian;
    }
  }
}

}  // namespace hornbeam
