#include "model/shared_encodings.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "base/error.h"

namespace hornbeam {
namespace {

// An encoding has an entry for every code up to its column's largest, so a few bytes of a damaged
// file could claim gigabytes. The allowance grows with what the file really lists.
constexpr int64_t kFreeEntries = int64_t{1} << 25;
constexpr int64_t kEntriesPerListed = 512;
// Older encodings are nearly full, and trying them all would take quadratic time.
constexpr int64_t kEncodingsTried = 32;

// A column's categories, in groups that no split so far divides.
class Grouping {
 public:
  // Group 0 has the unknown categories, and so is never listed whole.
  Grouping(int64_t categories, int32_t encoding) : encoding_(encoding), group_of_(categories) {
    sizes_[0] = std::numeric_limits<int64_t>::max();
  }

  // Divides groups so that the list is a union of them, unless that would make too many.
  bool try_to_hold(std::span<const int32_t> list) {
    std::array<int64_t, kMissingCategory> listed{};
    for (const int32_t category : list) ++listed[group_of_[category]];
    const auto is_divided = [&](int group) {
      return listed[group] > 0 && listed[group] < sizes_[group];
    };
    const int before = groups_;
    int added = 0;
    for (int group = 0; group < before; ++group) added += is_divided(group) ? 1 : 0;
    if (before + added > kMissingCategory) return false;

    std::array<uint8_t, kMissingCategory> moved_to{};
    for (int group = 0; group < before; ++group) {
      moved_to[group] = static_cast<uint8_t>(is_divided(group) ? groups_++ : group);
      sizes_[group] -= listed[group];
      sizes_[moved_to[group]] += listed[group];
    }
    for (const int32_t category : list) group_of_[category] = moved_to[group_of_[category]];
    return true;
  }

  int32_t encoding() const { return encoding_; }

  std::vector<double> values() const {
    std::vector<double> values;
    values.reserve(group_of_.size() + 2);
    values.assign(group_of_.begin(), group_of_.end());
    values.insert(values.end(), {0, std::numeric_limits<double>::quiet_NaN()});
    return values;
  }

 private:
  int32_t encoding_;
  int groups_ = 1;
  std::vector<uint8_t> group_of_;
  std::array<int64_t, kMissingCategory> sizes_{};
};

struct ColumnGroupings {
  int64_t categories = 0;
  std::vector<Grouping> groupings;

  // The encoding that now holds the list, or -1.
  int32_t place(std::span<const int32_t> list) {
    const auto tried = std::min<int64_t>(kEncodingsTried, std::ssize(groupings));
    for (Grouping& grouping : std::span(groupings).last(tried)) {
      if (grouping.try_to_hold(list)) return grouping.encoding();
    }
    return -1;
  }
};

SmallSet left_set(const ListedSplit& split, const Encoding& encoding, bool missing_left) {
  SmallSet left;
  std::ranges::fill(left.words, split.go_left ? 0U : ~0U);
  for (const int32_t category : split.categories) {
    left.put(category_code(encoding.values[category]), split.go_left);
  }
  left.put(kMissingCategory, missing_left);
  return left;
}

}  // namespace

void encode_listed_splits(Model& model, std::vector<ListedSplit> splits, Lookup lookup) {
  std::map<int32_t, ColumnGroupings> columns;
  int64_t allowance = kFreeEntries;
  for (ListedSplit& split : splits) {
    std::vector<int32_t>& list = split.categories;
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
    int64_t& categories = columns[model.nodes[split.node].feature].categories;
    if (list.empty()) continue;
    if (list.front() < 0) refuse("a split lists a negative category");
    categories = std::max(categories, int64_t{list.back()} + 1);
    allowance += kEntriesPerListed * std::ssize(list);
  }

  for (const ListedSplit& split : splits) {
    Node& node = model.nodes[split.node];
    ColumnGroupings& column = columns[node.feature];
    node.encoding = column.place(split.categories);
    if (node.encoding >= 0) continue;
    allowance -= column.categories;
    if (allowance < 0) {
      refuse("column ", node.feature, " has category codes up to ", column.categories - 1,
             ", which would take too much memory: codes should count from zero");
    }
    node.encoding = static_cast<int32_t>(model.encodings.size());
    model.encodings.push_back({node.feature, {}, lookup});
    column.groupings.emplace_back(column.categories, node.encoding).try_to_hold(split.categories);
  }

  for (const auto& [feature, column] : columns) {
    for (const Grouping& own : column.groupings) {
      model.encodings[own.encoding()].values = own.values();
    }
  }
  for (const ListedSplit& split : splits) {
    Node& node = model.nodes[split.node];
    node.category_set = static_cast<int32_t>(model.category_sets.size());
    model.category_sets.push_back(
        left_set(split, model.encodings[node.encoding], node.missing_left));
  }
}

}  // namespace hornbeam
