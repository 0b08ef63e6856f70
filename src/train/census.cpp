#include "train/census.h"

#include <algorithm>

namespace hornbeam {

std::vector<Census> take_censuses(const LabelledTable& set, std::span<const CategoryReader> readers,
                                  Workers& workers) {
  // Missing comes first until the members have agreed how many categories there are.
  std::vector<std::vector<int64_t>> counts(readers.size(), {0});
  std::vector<size_t> sizes(readers.size());
  workers.run(std::ssize(readers), [&](int64_t index, int) {
    std::vector<int64_t>& own = counts[index];
    readers[index].for_each_row(set, [&](int64_t row, int32_t number) {
      if (number + 1 >= std::ssize(own)) own.resize(number + 2);
      own[number + 1] += set.weight(row) > 0 ? 1 : 0;
    });
    sizes[index] = own.size();
  });
  const Cluster& cluster = workers.cluster();
  cluster.reduce(std::span(sizes), [](size_t& own, size_t other) { own = std::max(own, other); });

  std::vector<Census> censuses(readers.size());
  for (size_t index = 0; index < readers.size(); ++index) {
    Census& census = censuses[index];
    census.counts = std::move(counts[index]);
    census.counts.resize(sizes[index]);
    std::rotate(census.counts.begin(), census.counts.begin() + 1, census.counts.end());
    cluster.sum(census.counts);
    for (int32_t number = 0; number < census.missing(); ++number) {
      if (census.counts[number] > 0) census.present.push_back(number);
    }
  }
  return censuses;
}

}  // namespace hornbeam
