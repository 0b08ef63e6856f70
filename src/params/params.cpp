#include "params/params.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr std::string_view kAutoWord = "auto";

bool parse(const Value& value, const Range& range, double& field) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    return parse(static_cast<double>(*whole), range, field);
  }
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr || !(*number >= range.low && *number <= range.high)) return false;
  field = *number;
  return true;
}

// Search libraries often propose whole numbers as floats.
bool parse(const Value& value, const Range& range, int64_t& field) {
  double number = 0;
  if (!parse(value, range, number)) return false;
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    field = *whole;
    return true;
  }
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) return false;
  field = static_cast<int64_t>(number);
  return true;
}

bool parse(const Value& value, const Range& /*range*/, std::string& field) {
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr) field = *text;
  return text != nullptr;
}

template <class T>
bool parse(const Value& value, const Range& range, NumberOr<T>& field) {
  Words word = kNumber;
  if (std::holds_alternative<std::monostate>(value)) word = kNone;
  if (value == Value(std::string(kAutoWord))) word = kAuto;
  if ((range.words & word) != 0) {
    field = word;
    return true;
  }
  T number{};
  if (!parse(value, range, number)) return false;
  field = number;
  return true;
}

template <class T>
Value to_value(const T& field) {
  return field;
}

template <class T>
Value to_value(const NumberOr<T>& field) {
  if (field.word == kNone) return std::monostate{};
  if (field.word == kAuto) return std::string(kAutoWord);
  return field.number;
}

std::string describe(std::string_view kind, const Range& range) {
  const auto low = static_cast<int64_t>(range.low);
  std::string text = message(kind, range.low == kAboveZero ? " above " : " of at least ", low);
  if (range.high < kAnySize) text += message(" and at most ", static_cast<int64_t>(range.high));
  if ((range.words & kNone) != 0) text += ", or None";
  if ((range.words & kAuto) != 0) text += message(", or \"", kAutoWord, '"');
  return text;
}

std::string accepts(int64_t /*field*/, const Range& range) {
  return describe("a whole number", range);
}
std::string accepts(double /*field*/, const Range& range) {
  return describe("a finite number", range);
}
std::string accepts(const std::string& /*field*/, const Range& /*range*/) { return "a string"; }
template <class T>
std::string accepts(const NumberOr<T>& field, const Range& range) {
  return accepts(field.number, range);
}

// The shortest text that reads back exactly.
std::string to_text(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return std::to_string(*whole);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return "None";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), *number).ptr};
}

std::string quoted(const Value& value) {
  return std::holds_alternative<std::string>(value) ? '"' + to_text(value) + '"' : to_text(value);
}

}  // namespace

std::span<const Parameter> parameter_table() {
#define HORNBEAM_RANGE(...) \
  Range { __VA_ARGS__ }
#define HORNBEAM_ENTRY(type, name, initial, range, affects, help) \
  {#name,                                                         \
   Affects::affects,                                              \
   help,                                                          \
   accepts(Params().name, HORNBEAM_RANGE range),                  \
   [](const Params& params) { return to_value(params.name); },    \
   [](Params& params, const Value& value) {                       \
     return parse(value, HORNBEAM_RANGE range, params.name);      \
   }},
  static const std::vector<Parameter> table = {HORNBEAM_PARAMETERS(HORNBEAM_ENTRY)};
#undef HORNBEAM_ENTRY
#undef HORNBEAM_RANGE
  return table;
}

std::string model_parameters_text(const Params& params) {
  std::string text;
  for (const Parameter& row : parameter_table()) {
    if (row.affects == Affects::kModel)
      text += message(row.name, '=', to_text(row.get(params)), '\n');
  }
  return text;
}

void Params::set(std::string_view name, const Value& value) {
  const auto table = parameter_table();
  const auto row = std::find_if(table.begin(), table.end(),
                                [&](const Parameter& entry) { return entry.name == name; });
  if (row == table.end()) refuse("unknown parameter \"", name, '"');
  if (!row->try_set(*this, value)) {
    refuse(name, " must be ", row->accepts, "; got ", quoted(value));
  }
}

void Params::validate() const {
  Params copy;
  for (const Parameter& row : parameter_table()) copy.set(row.name, row.get(*this));
}

}  // namespace hornbeam
