// The one table of parameters. Validation, the Python signatures and the reference derive from it.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/limits.h"

namespace hornbeam {

// A value as a caller gives it. The first alternative is Python's None.
using Value = std::variant<std::monostate, int64_t, double, std::string>;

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

// The limits are allowed values.
struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::max();
  Words words = kNumber;
};

inline constexpr double kAboveZero = std::numeric_limits<double>::denorm_min();
inline constexpr double kAnySize = std::numeric_limits<double>::max();
inline constexpr double kLargestCount = std::numeric_limits<int32_t>::max() - 1;

enum class Affects { kModel, kSpeed };

// ROW(type, name, default, range, affects, help)
// clang-format off
#define HORNBEAM_PARAMETERS(ROW)                                                                   \
  ROW(int64_t, n_estimators, 100, (1, kLargestCount), kModel,                                      \
      "Boosting rounds. Each adds one tree, or one per class where there are three or more.")      \
  ROW(double, learning_rate, 0.1, (kAboveZero), kModel,                                            \
      "The share of each leaf's Newton step that is taken.")                                       \
  ROW(NumberOr<int64_t>, max_depth, kAuto, (1, kLargestCount, kNoneOrAuto), kModel,                \
      "The most splits between the root and a leaf. None: no limit. \"auto\": 6, or no limit "     \
      "where max_leaves is set.")                                                                  \
  ROW(NumberOr<int64_t>, max_leaves, kNone, (2, kLargestCount, kNone), kModel,                     \
      "The most leaves in a tree, which then grows best-first. None: grow depth-wise.")            \
  ROW(NumberOr<double>, min_child_weight, kAuto, (0, kAnySize, kAuto), kModel,                     \
      "The least sum of weighted hessians in a leaf. \"auto\": a thousandth of a light row's "     \
      "weight, so 0.001 without sample weights.")                                                  \
  ROW(int64_t, min_samples_leaf, 1, (1, kLargestCount), kModel,                                    \
      "The fewest rows in a leaf, counted exactly among sampled rows with positive weight.")       \
  ROW(double, min_split_gain, 0.0, (0), kModel,                                                    \
      "The gain that a split must exceed: G^2 / (H + reg_lambda) summed over the children, less "  \
      "the parent's.")                                                                             \
  ROW(NumberOr<double>, reg_lambda, kAuto, (0, kAnySize, kAuto), kModel,                           \
      "The L2 penalty on leaf values. \"auto\": a light row's weight, so 1 without sample "        \
      "weights.")                                                                                  \
  ROW(double, reg_alpha, 0.0, (0), kModel,                                                         \
      "The L1 penalty on leaf values.")                                                            \
  ROW(NumberOr<double>, max_delta_step, kAuto, (0, kAnySize, kAuto), kModel,                       \
      "The largest size of a leaf's step, before the learning rate. 0: no limit. \"auto\": no "    \
      "limit, except that a classifier's leaves change the log odds by at most 2.")                \
  ROW(int64_t, max_bin, 256, (2, kMaxBins), kModel,                                                \
      "The most bins for a feature's values. 256 gives 255, so that missing values fit in the "    \
      "same byte; more take two bytes a cell.")                                                    \
  ROW(double, subsample, 1.0, (kAboveZero, 1), kModel,                                             \
      "Each row's chance of taking part in a round.")                                              \
  ROW(double, colsample_bytree, 1.0, (kAboveZero, 1), kModel,                                      \
      "The share of the features that vary that each tree may use: rounded down, at least one.")   \
  ROW(NumberOr<int64_t>, early_stopping_rounds, kNone, (1, kLargestCount, kNone), kModel,          \
      "Stop after this many rounds without a lower loss on the last evaluation set, and keep "     \
      "the rounds up to the best.")                                                                \
  ROW(NumberOr<int64_t>, random_state, 0, (0, kAnySize, kNone), kModel,                            \
      "The seed for row and column sampling. None is the same as 0.")                              \
  ROW(NumberOr<int64_t>, n_jobs, kNone, (-1024, 1024, kNone), kSpeed,                              \
      "Threads. None or -1: as many as the process may use; -2: one fewer, and so on. Not 0.")     \
  ROW(std::string, device, "cpu", (), kSpeed,                                                      \
      "Where to train and predict: \"cpu\", \"cuda\" or \"cuda:N\".")
// clang-format on

struct Params {
#define HORNBEAM_FIELD(type, name, initial, range, affects, help) type name = initial;
  HORNBEAM_PARAMETERS(HORNBEAM_FIELD)
#undef HORNBEAM_FIELD

  // Throws an InputError that names the parameter and what it accepts.
  void set(std::string_view name, const Value& value);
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
};

std::span<const Parameter> parameter_table();

// A line `name=value` for each parameter that affects the model.
std::string model_parameters_text(const Params& params);

}  // namespace hornbeam
