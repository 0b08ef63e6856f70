#include "base/workers.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>
#include <vector>

namespace hornbeam {
namespace {

void expect_each_task_once(int threads) {
  Workers workers(threads);
  for (int64_t job = 0; job < 3000; ++job) {
    std::vector<int> runs(job % 23);
    std::vector<std::atomic<int>> busy(threads);
    workers.run(std::ssize(runs), [&](int64_t task, int worker) {
      EXPECT_EQ(busy[worker]++, 0);
      ++runs[task];
      --busy[worker];
    });
    ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
  }
}

TEST(Workers, RunEachTaskOnce) {
  for (const int threads : {1, 2, 7}) expect_each_task_once(threads);
}

TEST(Workers, SeveralJobsRunAtOnce) {
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) caller = std::jthread(expect_each_task_once, 2);
}

TEST(Workers, ParkedThreadsWake) {
  Workers workers(3);
  for (int job = 0; job < 5; ++job) {
    std::latch everyone(3);
    std::atomic<int> seen = 0;
    workers.run(3, [&](int64_t, int worker) {
      everyone.arrive_and_wait();
      seen |= 1 << worker;
    });
    EXPECT_EQ(seen, 7);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(Workers, AnInterruptReachesLongTasksOnOtherThreads) {
  Workers workers(3, [] { throw std::length_error("interrupt"); });
  std::latch everyone(3);
  const auto endless_except_on_the_caller = [&](int64_t, int worker) {
    everyone.arrive_and_wait();
    if (worker == 0) return;
    Workers alone = workers.alone(worker);
    while (true) alone.check_interrupt();
  };
  EXPECT_THROW(workers.run(3, endless_except_on_the_caller), std::length_error);
}

TEST(Workers, AFailureReachesTheCallerAndLeavesThePoolUsable) {
  Workers workers(3);
  for (int64_t bad = 0; bad < 9; ++bad) {
    const auto fail = [&](int64_t task, int) {
      if (task == bad) throw std::length_error("planted");
    };
    EXPECT_THROW(workers.run(9, fail), std::length_error);
    std::atomic<int> count = 0;
    workers.run(9, [&](int64_t, int) { ++count; });
    EXPECT_EQ(count, 9);
  }
}

}  // namespace
}  // namespace hornbeam
