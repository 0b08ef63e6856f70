// The one table of parameters. Validation, the Python signatures and the reference derive from it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/limits.h"
#include "params/drop_in_params.h"

namespace hornbeam {

using Numbers = std::vector<double>;
using Groups = std::vector<Numbers>;
using Names = std::vector<std::string>;
using Path = std::optional<std::string>;

// A value as a caller gives it. The first alternative is Python's None, and so is an empty list.
using Value = std::variant<std::monostate, int64_t, double, std::string, Numbers, Groups, Names>;

// Words that a parameter accepts in place of a number.
enum Words : uint8_t { kNumber = 0, kNone = 1, kAuto = 2, kNoneOrAuto = kNone | kAuto };

template <class T>
struct NumberOr {
  NumberOr(T number) : number(number) {}  // NOLINT(google-explicit-constructor)
  NumberOr(Words word) : word(word) {}    // NOLINT(google-explicit-constructor)

  T value_or(T fallback) const { return word == kNumber ? number : fallback; }

  T number{};
  Words word = kNumber;
};

struct ClassWeights {
  bool balanced = false;
  Numbers by_class;
};

// The limits are allowed values.
struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::max();
  Words words = kNumber;
};

inline constexpr double kAboveZero = std::numeric_limits<double>::denorm_min();
inline constexpr double kAnySize = std::numeric_limits<double>::max();
inline constexpr double kLargestCount = std::numeric_limits<int32_t>::max() - 1;

inline constexpr double kBelowOne = 1 - std::numeric_limits<double>::epsilon() / 2;

// kModel and kRound shape the model, and only kRound may change during a fit. kRun changes how a
// fit is watched or cut short, and kSpeed applies to prediction too.
enum class Affects { kModel, kRound, kRun, kSpeed };

// ROW(type, name, default, range, affects, help)
// clang-format off
#define HORNBEAM_PARAMETERS(ROW)                                                                   \
  ROW(std::string, objective, "auto", (), kModel,                                                  \
      "What is minimised. Regression: \"squared_error\", \"absolute_error\", \"huber\", "          \
      "\"quantile\", \"poisson\", \"gamma\", \"tweedie\" or \"logistic\". Classes: \"logistic\" "  \
      "or \"softmax\". Ranking: \"ndcg\", \"map\" or \"pairwise\". \"auto\": the first that "      \
      "suits the targets.")                                                                        \
  ROW(NumberOr<int64_t>, n_estimators, kAuto, (1, kLargestCount, kAuto), kModel,                   \
      "Boosting rounds. Each adds a tree for each output. \"auto\": as many as a pilot run on "    \
      "held-out rows finds useful, or with early stopping, until that stops.")                     \
  ROW(NumberOr<double>, learning_rate, kAuto, (kAboveZero, kAnySize, kAuto), kRound,               \
      "The share of each leaf's step that is taken. \"auto\": chosen with the rounds, or 0.1 "     \
      "where n_estimators is a number.")                                                           \
  ROW(NumberOr<int64_t>, max_depth, kAuto, (1, kMaxDepth, kNoneOrAuto), kRound,                    \
      "The most splits between the root and a leaf. None: the most allowed. \"auto\": that too "   \
      "where max_leaves is set; otherwise chosen with the rounds, or 6.")                          \
  ROW(NumberOr<int64_t>, max_leaves, kNone, (2, kLargestCount, kNone), kRound,                     \
      "The most leaves in a tree, which then grows best-first. None: grow depth-wise.")            \
  ROW(NumberOr<double>, min_child_weight, kAuto, (0, kAnySize, kAuto), kRound,                     \
      "The least sum of weighted hessians in a leaf. \"auto\": a thousandth of a light row's "     \
      "weight, so 0.001 without sample weights.")                                                  \
  ROW(int64_t, min_samples_leaf, 1, (1, kLargestCount), kRound,                                    \
      "The fewest rows in a leaf, counted exactly among sampled rows with positive weight.")       \
  ROW(double, min_split_gain, 0.0, (0), kRound,                                                    \
      "The gain that a split must exceed: G^2 / (H + reg_lambda) summed over the children, less "  \
      "the parent's.")                                                                             \
  ROW(NumberOr<double>, reg_lambda, kAuto, (0, kAnySize, kAuto), kRound,                           \
      "The L2 penalty on leaf values. \"auto\": a light row's weight, so 1 without sample "        \
      "weights.")                                                                                  \
  ROW(double, reg_alpha, 0.0, (0), kRound,                                                         \
      "The L1 penalty on leaf values.")                                                            \
  ROW(NumberOr<double>, max_delta_step, kAuto, (0, kAnySize, kAuto), kRound,                       \
      "The largest size of a leaf's step, before the learning rate. 0: no limit. \"auto\": no "    \
      "limit, except that a leaf changes log odds by at most 2, and a log mean by at most 1.")     \
  ROW(int64_t, max_bin, 256, (2, kMaxBins), kModel,                                                \
      "The most bins for a feature's values. 256 gives 255, so that missing values fit in the "    \
      "same byte; more take two bytes a cell.")                                                    \
  ROW(NumberOr<double>, subsample, kAuto, (kAboveZero, 1, kAuto), kRound,                          \
      "The share of the rows that take part in a round, on average. \"auto\": 0.3 with gradient "  \
      "sampling; otherwise chosen with the rounds, or 1.")                                         \
  ROW(std::string, sampling_method, "auto", (), kRound,                                            \
      "\"uniform\" gives each row the same chance. \"gradient\" prefers rows with large "          \
      "gradients, and reweights them so that sums stay unbiased. \"auto\": uniform, unless "       \
      "subsample is chosen with the rounds.")                                                      \
  ROW(double, colsample_bytree, 1.0, (kAboveZero, 1), kRound,                                      \
      "The share of the columns that vary that each tree may use: rounded down, at least one.")    \
  ROW(double, colsample_bylevel, 1.0, (kAboveZero, 1), kRound,                                     \
      "The share of a tree's columns that each of its depths may use.")                            \
  ROW(NumberOr<double>, colsample_bynode, kAuto, (kAboveZero, 1, kAuto), kRound,                   \
      "The share of a depth's columns that each node may use. \"auto\": chosen with the rounds, "  \
      "or 1.")                                                                                     \
  ROW(Numbers, monotone_constraints, {}, (-1, 1), kModel,                                          \
      "For each column, 1 if raw scores may only rise with it, -1 if they may only fall, or 0.")   \
  ROW(Groups, interaction_constraints, {}, (0, kMaxFeatures), kModel,                              \
      "Groups of columns. The columns on a path from a root to a leaf all lie in one group. A "    \
      "column in no group interacts with no other.")                                               \
  ROW(Numbers, categorical_features, {}, (0, kMaxFeatures), kModel,                                \
      "Columns whose values are categories, and have no order.")                                   \
  ROW(double, category_penalty, 0.9, (0), kRound,                                                  \
      "How much of the gain that chance alone would give is taken off a split on a set of "        \
      "categories. 0: none.")                                                                      \
  ROW(Numbers, quantile, {}, (kAboveZero, kBelowOne), kModel,                                      \
      "The levels, ascending, for the \"quantile\" objective, with an output for each; or one "    \
      "level for the \"pinball\" metric. None: 0.5.")                                              \
  ROW(NumberOr<double>, huber_delta, kAuto, (kAboveZero, kMaxTarget, kAuto), kModel,               \
      "The residual at which the \"huber\" objective turns from squared to absolute error. "       \
      "\"auto\": the targets' median distance from their median.")                                 \
  ROW(NumberOr<double>, tweedie_power, kAuto, (1, 2, kAuto), kModel,                               \
      "The variance power of the \"tweedie\" objective and deviance: 1 is Poisson and 2 is "       \
      "gamma. \"auto\": 1.5.")                                                                     \
  ROW(NumberOr<int64_t>, ranking_depth, kAuto, (1, kLargestCount, kAuto), kModel,                  \
      "A ranker learns from the pairs that have a row among this many at the top of their "        \
      "query. \"auto\": 32.")                                                                      \
  ROW(ClassWeights, class_weight, {}, (0), kModel,                                                 \
      "Multiplies the weights of each class's training rows. \"balanced\" gives all classes the "  \
      "same total weight.")                                                                        \
  ROW(Names, eval_metric, {}, (), kModel,                                                          \
      "What is measured on evaluation sets: \"rmse\", \"mae\", \"mape\", \"pinball\", "            \
      "\"huber\", \"poisson_deviance\", \"gamma_deviance\", \"tweedie_deviance\", \"log_loss\", "  \
      "\"error\", \"auc\", \"average_precision\", \"ndcg\" or \"map\", the last two with an "      \
      "optional cut-off as in \"ndcg@10\". None: the objective's own.")                            \
  ROW(NumberOr<int64_t>, early_stopping_rounds, kNone, (1, kLargestCount, kNone), kRound,          \
      "Stop after this many rounds without a better value of the last metric on the last "         \
      "evaluation set, and keep the rounds up to the best.")                                       \
  ROW(NumberOr<double>, validation_fraction, kNone, (kAboveZero, kBelowOne, kNone), kModel,        \
      "Hold out this share of the training rows as the last evaluation set: of each class, or "    \
      "as whole queries.")                                                                         \
  ROW(NumberOr<int64_t>, random_state, 0, (0, kAnySize, kNone), kModel,                            \
      "The seed for sampling rows and columns, and for holding rows out. None is the same as 0.")  \
  ROW(NumberOr<double>, time_limit, kNone, (kAboveZero, kAnySize, kNone), kRun,                    \
      "Seconds after which a fit stops, and keeps the rounds that it has finished: at least "      \
      "one.")                                                                                      \
  ROW(Path, checkpoint_path, {}, (), kRun,                                                         \
      "A model file that is replaced as training goes on, from which it can be continued.")        \
  ROW(int64_t, checkpoint_interval, 100, (1, kLargestCount), kRun,                                 \
      "Rounds between checkpoints.")                                                               \
  ROW(NumberOr<int64_t>, n_jobs, kNone, (-1024, 1024, kNone), kSpeed,                              \
      "Threads. None or -1: as many as the process may use; -2: one fewer, and so on. Not 0.")     \
  ROW(std::string, device, "auto", (), kSpeed,                                                     \
      "Where to train and predict: \"cpu\", \"cuda\" or \"cuda:N\". \"auto\": on the CPU, and "    \
      "on a GPU once that proves faster.")
// clang-format on

struct Params {
#define HORNBEAM_FIELD(type, name, initial, range, affects, help) type name = initial;
  HORNBEAM_PARAMETERS(HORNBEAM_FIELD)
  HORNBEAM_DROP_IN_PARAMETERS(HORNBEAM_FIELD)
#undef HORNBEAM_FIELD

  // Throws an InputError that names the parameter and what it accepts.
  void set(std::string_view name, const Value& value);
  // The same, and it knows the drop-ins' parameters too.
  void set_any(std::string_view name, const Value& value);
  // The same for fields that were assigned directly.
  void validate() const;
};

struct Parameter {
  std::string_view name;
  Affects affects;
  std::string_view help;
  std::string accepts;  // Such as "a whole number of at least 1, or None".
  Value (*get)(const Params&);
  bool (*try_set)(Params&, const Value&);

  bool affects_model() const { return affects == Affects::kModel || affects == Affects::kRound; }
};

std::span<const Parameter> parameter_table();
// Those, and then the drop-ins'.
std::span<const Parameter> all_parameters();

// A line `name=value` for each parameter that affects the model.
std::string model_parameters_text(const Params& params);

// The same for those that cannot change during a fit, with the drop-ins'.
std::string fixed_parameters_text(const Params& params);

// The same for those that are "auto" in `given`, and not in `chosen`.
std::string choices_text(const Params& given, const Params& chosen);

// A parameter's value in such lines.
std::optional<std::string> saved_value(std::string_view text, std::string_view name);

// Sets the parameters that are still "auto" from such lines.
void take_choices(std::string_view text, Params& params);

}  // namespace hornbeam
