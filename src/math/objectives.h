// From an objective to its formula.
#pragma once

#include "math/drop_in_formulas.h"

namespace hornbeam {

// Calls visit with a value of the objective's formula. For host code.
template <class Visit>
inline __attribute__((always_inline)) auto with_formula(Objective objective, Visit visit) {
  switch (objective) {
#define HORNBEAM_CASE(enumerator, name, formula, ...) \
  case Objective::enumerator:                         \
    return visit(formula{});
    HORNBEAM_OBJECTIVES(HORNBEAM_CASE)  // NOLINT(bugprone-branch-clone)
#undef HORNBEAM_CASE
  }
  __builtin_unreachable();
}

}  // namespace hornbeam
