#include <gtest/gtest.h>

#include <numeric>

#include "base/error.h"
#include "math/random.h"
#include "support/local_cluster.h"
#include "train/averages.h"

namespace hornbeam::testing {
namespace {

// Runs of repeated words, as cumulative histograms have, between runs of unlike ones.
int64_t word_of(int member, size_t index) {
  const uint64_t stretch = scramble(index / 100 + member);
  return static_cast<int64_t>(scramble(stretch % 3 == 0 ? stretch : index + stretch)) >> 8;
}

TEST(Cluster, SumsAnyNumberOfWordsOnAnyNumberOfMembers) {
  for (const int size : {1, 2, 3, 4, 7, 8, 11}) {
    for (const size_t count : {0, 1, 63, 64, 65, 70001}) {
      std::vector<int64_t> expected(count);
      for (int member = 0; member < size; ++member) {
        for (size_t i = 0; i < count; ++i) expected[i] += word_of(member, i);
      }
      run_members(size, [&](const Cluster& cluster) {
        std::vector<int64_t> words(count);
        for (size_t i = 0; i < count; ++i) words[i] = word_of(cluster.rank(), i);
        cluster.sum(words);
        EXPECT_TRUE(words == expected) << size << " members, " << count << " words";
      });
    }
  }
}

TEST(Cluster, SendsLittleMoreThanTwiceTheWordsAndABitForARepeat) {
  constexpr int64_t kWords = 1 << 18;
  for (const bool repeats : {false, true}) {
    const auto traffic = run_members(16, [&](const Cluster& cluster) {
      std::vector<int64_t> words(kWords, 7);
      if (!repeats) std::iota(words.begin(), words.end(), 1);
      cluster.sum(words);
    });
    for (const Traffic& sent : traffic) EXPECT_LT(sent.bytes, repeats ? kWords / 4 : 16 * kWords);
  }
}

TEST(Cluster, GathersInOneOrderAndDeals) {
  constexpr int kSize = 6;
  std::vector<std::vector<int>> gathered(kSize);
  run_members(kSize, [&](const Cluster& cluster) {
    const int rank = cluster.rank();
    gathered[rank] = cluster.gather(std::vector(rank, rank));
    EXPECT_EQ(cluster.max(-rank * 0.5), 0);
    std::vector<std::vector<int>> lists(kSize);
    for (int to = 0; to < kSize; ++to) lists[to].assign(to, 10 * rank + to);
    lists = cluster.deal(std::move(lists));
    for (int from = 0; from < kSize; ++from) {
      EXPECT_EQ(lists[from], std::vector(rank, 10 * from + rank));
    }
  });
  for (int rank = 0; rank < kSize; ++rank) {
    EXPECT_EQ(gathered[rank], gathered[0]);
    EXPECT_EQ(std::ranges::count(gathered[0], rank), rank);
  }
}

TEST(Cluster, MembersOutOfStepFail) {
  const auto sum_own_count = [](const Cluster& cluster) {
    std::vector<int64_t> words(cluster.rank() + 1);
    cluster.sum(words);
  };
  EXPECT_THROW(run_members(2, sum_own_count), std::runtime_error);
}

TEST(Cluster, SelectsTheValueThatSortingWould) {
  std::vector<Weighed> all;
  for (uint64_t i = 0; i < 500; ++i) {
    const auto spread =
        static_cast<double>(static_cast<int64_t>(scramble(i % 300)) >> i % 300 % 64);
    all.push_back({spread / 3, static_cast<int64_t>(1 + i % 4)});
  }
  std::vector<Weighed> sorted = all;
  std::ranges::sort(sorted, {}, &Weighed::value);
  run_members(3, [&](const Cluster& cluster) {
    std::vector<Weighed> own;
    for (size_t i = cluster.rank(); i < all.size(); i += 3) own.push_back(all[i]);
    int64_t weight = 0;
    for (size_t i = 0; i < sorted.size(); weight += sorted[i++].weight) {
      if (i % 9 != 0 && i + 1 != sorted.size()) continue;
      EXPECT_EQ(value_reaching(own, weight + 1, cluster), sorted[i].value);
      EXPECT_EQ(value_reaching(own, weight + sorted[i].weight, cluster), sorted[i].value);
    }
  });
}

}  // namespace
}  // namespace hornbeam::testing
