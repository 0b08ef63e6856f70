// Where XGBoost or LightGBM means something else than hornbeam does. Only the drop-ins set these,
// and each default is hornbeam's own meaning. The rows are as in params.h.
#pragma once

// clang-format off
#define HORNBEAM_LOSS_PARAMETERS(ROW)                                                              \
  ROW(bool, allows_any_loss, false, (), kModel,                                                    \
      "Whether the objectives and metrics that only the drop-ins use are known, metrics go with "  \
      "any objective, and one that a set leaves undefined is NaN and not an error.")               \
  ROW(std::string, link, "auto", (), kModel,                                                       \
      "From raw scores to the predictions that are measured: one of kLinkNames.")                  \
  ROW(Numbers, intercepts, {}, (-kMaxTarget, kMaxTarget), kModel,                                  \
      "Where raw scores start: one number, or one for each output. None: found from the targets.") \
  ROW(Numbers, starting_predictions, {}, (-kMaxTarget, kMaxTarget), kModel,                        \
      "The same, but on the far side of the link.")                                                \
  ROW(std::string, intercept_rule, "auto", (), kModel,                                             \
      "\"auto\": the least loss, or zero beside margins. Otherwise the targets' \"mean\", a "      \
      "Newton step as in \"step_from_zero\" or \"step_from_mean\", or \"ranked_quantile\".")       \
  ROW(double, hessian_factor, 1.0, (1e-30, 1e30), kModel,                                          \
      "Multiplies every hessian.")                                                                 \
  ROW(double, sigmoid_slope, 1.0, (1e-10, 1e10), kModel,                                           \
      "Log odds for each unit of raw score, in the logistic and ranking objectives.")              \
  ROW(double, positive_weight, 1.0, (0, 1e12), kModel,                                             \
      "Multiplies the derivatives where the target is one.")                                       \
  ROW(bool, balances_labels, false, (), kModel,                                                    \
      "Whether the derivatives of each output's rarer label are scaled up by the ratio of counts.")\
  ROW(bool, interpolates_quantiles, false, (), kModel,                                             \
      "Whether quantile leaves and intercepts lie between two rows, and feel no penalty.")         \
  ROW(Numbers, relevance_gains, {}, (0, 1e30), kModel,                                             \
      "The gain of each whole relevance. None: 2^relevance - 1.")                                  \
  ROW(bool, linear_gains, false, (), kModel,                                                       \
      "Whether a relevance is its own gain.")                                                      \
  ROW(bool, divides_by_distance, true, (), kModel,                                                 \
      "Whether a pair's weight is divided by its scores' distance.")                               \
  ROW(bool, damps_queries, true, (), kModel,                                                       \
      "Whether the derivatives of a query with many wrong pairs are scaled down.")                 \
  ROW(bool, shares_out_pairs, false, (), kModel,                                                   \
      "Whether each row has one unit of weight to share among its pairs.")                         \
  ROW(bool, map_counts_all_relevant, false, (), kModel,                                            \
      "Whether the \"map\" objective divides by all relevant rows, and not by ranking_depth.")     \
  ROW(bool, ties_keep_order, false, (), kModel,                                                    \
      "Whether metrics of queries take equal scores in the rows' order, and not in the worst.")

#define HORNBEAM_GROWTH_PARAMETERS(ROW)                                                            \
  ROW(std::string, threshold_place, "midway", (), kModel,                                          \
      "Where a threshold lies between two values. \"midway\". \"next_value\": just below "         \
      "what rounds to the higher in float32. \"around_zero\": just above midway, or beside "       \
      "zero if that lies between.")                                                                \
  ROW(int64_t, min_bin_rows, 1, (1, kLargestCount), kModel,                                        \
      "Rarer values share a bin with the next, and rarer categories cannot be listed.")            \
  ROW(std::string, scan_order, "rising", (), kModel,                                               \
      "\"rising\", \"right_first\" or \"left_first\", as in ScanOrder.")                           \
  ROW(bool, unseen_missing_is_zero, false, (), kModel,                                             \
      "Whether missing values follow zero in a column that had none in training.")                 \
  ROW(int64_t, min_estimated_rows, 0, (0, kLargestCount), kRound,                                  \
      "The fewest rows in a leaf, estimated from its share of its parent's hessian.")              \
  ROW(bool, grows_depth_wise, false, (), kRound,                                                   \
      "Whether max_leaves cuts depth-wise growth short, and does not mean best-first.")            \
  ROW(bool, halves_monotone_ranges, false, (), kRound,                                             \
      "Whether a constrained split always parts its leaves halfway between its children.")         \
  ROW(bool, measures_gain_unclamped, false, (), kRound,                                            \
      "Whether a gain is measured from the step that a node would take with no constraints.")      \
  ROW(bool, retires_columns, false, (), kRound,                                                    \
      "Whether a column with no acceptable split at a node is not tried below it. It applies "     \
      "to up to 64 columns, where each node has all of its tree's.")                               \
  ROW(bool, needs_split_to_step, false, (), kRound,                                                \
      "Whether a tree that finds no split leaves the scores as they are.")                         \
  ROW(std::string, set_search, "best_cut", (), kModel,                                             \
      "\"best_cut\", \"by_step\" or \"by_smoothed_mean\", as in SetSearch. The "                   \
      "parameters below apply to the last two.")                                                   \
  ROW(int64_t, max_single_categories, 0, (0, kLargestCount), kModel,                               \
      "A column with no more categories is split one against the rest.")                           \
  ROW(int64_t, max_listed_categories, 64, (1, kLargestCount), kRound,                              \
      "Limits the run of categories that a pass takes from its end of their order.")               \
  ROW(int64_t, min_group_rows, 1, (1, kLargestCount), kRound,                                      \
      "The rows by which a run grows between two candidates, and that it must leave.")             \
  ROW(double, list_smoothing, 0.0, (0), kRound,                                                    \
      "Added to a category's hessian for sorting. It also needs this many rows at the node.")      \
  ROW(double, list_lambda, 0.0, (0), kRound,                                                       \
      "Added to reg_lambda for the children of a split on a run of categories.")

#define HORNBEAM_ROUND_PARAMETERS(ROW)                                                             \
  ROW(int64_t, rounds_per_row_sample, 1, (1, kLargestCount), kRound,                               \
      "Rounds that share one uniform sample of rows.")                                             \
  ROW(NumberOr<double>, positive_subsample, kNone, (0, 1, kNone), kRound,                          \
      "What replaces a uniform subsample for rows whose target is above zero.")                    \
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
  ROW(int64_t, first_dropped_round, 0, (0, kLargestCount), kRound,                                 \
      "Earlier rounds are never dropped.")                                                         \
  ROW(bool, drops_at_least_one, false, (), kRound,                                                 \
      "Whether a round that is not skipped always leaves one out.")                                \
  ROW(bool, drops_by_weight, false, (), kRound,                                                    \
      "Whether a round's chance of being left out follows its weight.")                            \
  ROW(std::string, drop_scaling, "count", (), kRound,                                              \
      "With k rounds left out, the new round's weight is 1 / (k + c) and theirs are multiplied "   \
      "by k / (k + c). \"count\": c is 1. \"rate\": c is the learning rate. \"forest\": so it "    \
      "is, and k counts as 1. \"trees\": so it is, and k counts the rounds' trees.")
// clang-format on

#define HORNBEAM_DROP_IN_PARAMETERS(ROW) \
  HORNBEAM_LOSS_PARAMETERS(ROW) HORNBEAM_GROWTH_PARAMETERS(ROW) HORNBEAM_ROUND_PARAMETERS(ROW)
