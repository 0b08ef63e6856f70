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
constexpr std::string_view kBalancedWord = "balanced";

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

bool parse(const Value& value, const Range& /*range*/, bool& field) {
  int64_t number = 0;
  if (!parse(value, {0, 1}, number)) return false;
  field = number != 0;
  return true;
}

bool parse(const Value& value, const Range& /*range*/, std::string& field) {
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr) field = *text;
  return text != nullptr;
}

bool is_auto(const Value& value) { return value == Value(std::string(kAutoWord)); }
bool is_none(const Value& value) { return value == Value() || value == Value(Numbers()); }

bool parse(const Value& value, const Range& range, Path& field) {
  if (!is_none(value)) return parse(value, range, field.emplace());
  field.reset();
  return true;
}

// One item may stand for a list of one.
template <class Item>
bool parse(const Value& value, const Range& range, std::vector<Item>& field) {
  std::vector<Item> items;
  if (const auto* list = std::get_if<std::vector<Item>>(&value)) {
    for (const Item& item : *list) {
      if (!parse(item, range, items.emplace_back())) return false;
    }
  } else if (!is_none(value)) {
    if (std::is_same_v<Item, Numbers> || !parse(value, range, items.emplace_back())) return false;
  }
  field = std::move(items);
  return true;
}

bool parse(const Value& value, const Range& range, ClassWeights& field) {
  field = {value == Value(std::string(kBalancedWord)), {}};
  return field.balanced || parse(value, range, field.by_class);
}

template <class T>
bool parse(const Value& value, const Range& range, NumberOr<T>& field) {
  Words word = kNumber;
  if (std::holds_alternative<std::monostate>(value)) word = kNone;
  if (is_auto(value)) word = kAuto;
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

template <class Item>
Value to_value(const std::vector<Item>& field) {
  return field.empty() ? Value() : Value(field);
}

Value to_value(bool field) { return int64_t{field ? 1 : 0}; }
Value to_value(const Path& field) { return field ? Value(*field) : Value(); }

Value to_value(const ClassWeights& field) {
  return field.balanced ? Value(std::string(kBalancedWord)) : to_value(field.by_class);
}

template <class T>
Value to_value(const NumberOr<T>& field) {
  if (field.word == kNone) return std::monostate{};
  if (field.word == kAuto) return std::string(kAutoWord);
  return field.number;
}

std::string describe(std::string_view kind, const Range& range) {
  const auto limit = [](double number) {
    const bool is_whole = std::abs(number) < 0x1p53 && number == std::trunc(number);
    return is_whole ? message(static_cast<int64_t>(number)) : message(number);
  };
  std::string text = range.low == kAboveZero ? message(kind, " above 0")
                                             : message(kind, " of at least ", limit(range.low));
  if (range.high == kBelowOne) {
    text += " and below 1";
  } else if (range.high < kMaxTarget) {
    text += message(" and at most ", limit(range.high));
  }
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
std::string accepts(bool /*field*/, const Range& /*range*/) { return "0 or 1"; }
std::string accepts(const std::string& /*field*/, const Range& /*range*/) { return "a string"; }
template <class T>
std::string accepts(const NumberOr<T>& field, const Range& range) {
  return accepts(field.number, range);
}

std::string accepts(const Path& /*field*/, const Range& /*range*/) { return "a path, or None"; }
std::string accepts(const Names& /*field*/, const Range& /*range*/) {
  return "a name or a list of names, or None";
}
std::string accepts(const Numbers& /*field*/, const Range& range) {
  return describe("a list of numbers", range) + ", or None";
}
std::string accepts(const Groups& /*field*/, const Range& range) {
  return describe("a list of lists of numbers", range) + ", or None";
}
std::string accepts(const ClassWeights& /*field*/, const Range& range) {
  return message(describe("a weight for each class,", range), ", or \"", kBalancedWord,
                 "\", or None");
}

std::string text_of(std::monostate /*none*/) { return "None"; }
std::string text_of(int64_t whole) { return std::to_string(whole); }
std::string text_of(const std::string& text) { return text; }

// The shortest text that reads back exactly.
std::string text_of(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

// As JSON.
template <class Item>
std::string text_of(const std::vector<Item>& items) {
  const std::string quote = std::is_same_v<Item, std::string> ? "\"" : "";
  std::string text = "[";
  for (const Item& item : items) {
    text.append(text.size() > 1 ? "," : "").append(quote).append(text_of(item)).append(quote);
  }
  return text + ']';
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return text_of(held); }, value);
}

std::string quoted(const Value& value) {
  return std::holds_alternative<std::string>(value) ? '"' + to_text(value) + '"' : to_text(value);
}

template <class Wanted>
std::string lines_of(std::span<const Parameter> table, const Params& params, Wanted is_wanted) {
  std::string text;
  for (const Parameter& row : table) {
    if (is_wanted(row)) text.append(row.name).append('=' + to_text(row.get(params)) + '\n');
  }
  return text;
}

void set_among(std::span<const Parameter> table, Params& params, std::string_view name,
               const Value& value) {
  const auto row = std::find_if(table.begin(), table.end(),
                                [&](const Parameter& entry) { return entry.name == name; });
  if (row == table.end()) refuse("unknown parameter \"", name, '"');
  if (!row->try_set(params, value)) {
    refuse(name, " must be ", row->accepts, "; got ", quoted(value));
  }
}

}  // namespace

std::span<const Parameter> all_parameters() {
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
  static const std::vector<Parameter> table = {HORNBEAM_PARAMETERS(HORNBEAM_ENTRY)
                                                   HORNBEAM_DROP_IN_PARAMETERS(HORNBEAM_ENTRY)};
#undef HORNBEAM_ENTRY
#undef HORNBEAM_RANGE
  return table;
}

std::span<const Parameter> parameter_table() {
#define HORNBEAM_NAME(type, name, ...) #name,
  static constexpr std::array kNames = {HORNBEAM_PARAMETERS(HORNBEAM_NAME)};
#undef HORNBEAM_NAME
  return all_parameters().first(kNames.size());
}

std::string model_parameters_text(const Params& params) {
  return lines_of(parameter_table(), params,
                  [](const Parameter& row) { return row.affects_model(); });
}

std::string fixed_parameters_text(const Params& params) {
  return lines_of(all_parameters(), params,
                  [](const Parameter& row) { return row.affects == Affects::kModel; });
}

std::string choices_text(const Params& given, const Params& chosen) {
  return lines_of(parameter_table(), chosen, [&](const Parameter& row) {
    return is_auto(row.get(given)) && !is_auto(row.get(chosen));
  });
}

std::optional<std::string> saved_value(std::string_view text, std::string_view name) {
  const std::string lines = message('\n', text);
  const size_t line = lines.find(message('\n', name, '='));
  if (line == std::string::npos) return {};
  const size_t first = line + name.size() + 2;
  return lines.substr(first, lines.find('\n', first) - first);
}

void take_choices(std::string_view text, Params& params) {
  for (const Parameter& row : parameter_table()) {
    const std::optional<std::string> saved = saved_value(text, row.name);
    if (!saved || !is_auto(row.get(params))) continue;
    const std::string& word = *saved;
    double number = 0;
    const bool is_number =
        std::from_chars(word.data(), word.data() + word.size(), number).ec == std::errc();
    params.set(row.name, is_number ? Value(number) : Value(word));
  }
}

void Params::set(std::string_view name, const Value& value) {
  set_among(parameter_table(), *this, name, value);
}

void Params::set_any(std::string_view name, const Value& value) {
  set_among(all_parameters(), *this, name, value);
}

void Params::validate() const {
  Params copy;
  for (const Parameter& row : all_parameters()) copy.set_any(row.name, row.get(*this));
}

}  // namespace hornbeam
