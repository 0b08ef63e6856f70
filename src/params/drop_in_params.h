// Where XGBoost or LightGBM means something else than hornbeam does. Only the drop-ins set these,
// and each default is hornbeam's own meaning. The rows are as in params.h.
#pragma once

// clang-format off
#define HORNBEAM_LOSS_PARAMETERS(ROW)                                                              \
  ROW(Numbers, intercepts, {}, (-kMaxTarget, kMaxTarget), kModel,                                  \
      "Where raw scores start: one number, or one for each output. None: found from the targets.")

#define HORNBEAM_GROWTH_PARAMETERS(ROW)

#define HORNBEAM_ROUND_PARAMETERS(ROW)                                                             \
  ROW(int64_t, rounds_per_row_sample, 1, (1, kLargestCount), kRound,                               \
      "Rounds that share one uniform sample of rows.")                                             \
  ROW(int64_t, first_sampled_round, 0, (0, kLargestCount), kRound,                                 \
      "Earlier rounds learn from all rows.")                                                       \
  ROW(bool, rounds_columns_to_nearest, false, (), kRound,                                          \
      "Whether a share of the columns is rounded to the nearest count, and not down.")             \
  ROW(int64_t, rounds_per_forest, 1, (1, kLargestCount), kModel,                                   \
      "Rounds that learn from the same scores, side by side.")                                     \
  ROW(bool, averages_rounds, false, (), kModel,                                                    \
      "Whether all rounds learn from the starting scores, and the model is their mean.")           \
  ROW(double, drop_rate, 0.0, (0, 1), kRound,                                                      \
      "DART: each earlier round's chance of being left out of the scores that a round learns "     \
      "from.")                                                                                     \
  ROW(double, skip_drop, 0.0, (0, 1), kRound,                                                      \
      "The chance that a round leaves none out.")                                                  \
  ROW(NumberOr<int64_t>, max_drop, kNone, (1, kLargestCount, kNone), kRound,                       \
      "The most rounds left out at once.")                                                         \
  ROW(bool, drops_at_least_one, false, (), kRound,                                                 \
      "Whether a round that is not skipped always leaves one out.")                                \
  ROW(bool, drops_by_weight, false, (), kRound,                                                    \
      "Whether a round's chance of being left out follows its weight.")                            \
  ROW(std::string, drop_scaling, "count", (), kRound,                                              \
      "With k rounds left out, the new round's weight is 1 / (k + c) and theirs are multiplied "   \
      "by k / (k + c). \"count\": c is 1. \"rate\": c is the learning rate. \"forest\": so it "    \
      "is, and k counts as 1.")
// clang-format on

#define HORNBEAM_DROP_IN_PARAMETERS(ROW) \
  HORNBEAM_LOSS_PARAMETERS(ROW) HORNBEAM_GROWTH_PARAMETERS(ROW) HORNBEAM_ROUND_PARAMETERS(ROW)
