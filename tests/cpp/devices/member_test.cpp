// device="auto" for one member of a cluster, whose partner is on the CPU.
#include <gtest/gtest.h>

#include <deque>

#include "cpu/cpu_backend.h"
#include "support/local_cluster.h"
#include "support/simulated_machine.h"

namespace hornbeam::testing {
namespace {

class AutoMember : public ::testing::Test, protected Simulation {
 protected:
  AutoMember() {
    favour_the_card();
    whole_.params.n_estimators = 30;
    whole_.params.max_depth = 3;
    whole_.params.subsample = 0.8;
    parts_.assign(2, whole_);
    for (uint32_t member = 0; member < 2; ++member) {
      for (size_t set = 0; set < whole_.sets.size(); ++set) {
        std::vector<uint32_t> rows;
        for (uint32_t row = member; row < whole_.sets[set].size(); row += 2) rows.push_back(row);
        parts_[member].sets[set] = whole_.sets[set].picked(rows);
      }
    }
  }

  Fit fit_member() {
    ClusterFit made = fit_together(parts_, {}, {tools({.is_member = true}), tools_for({})});
    EXPECT_TRUE(fingerprint(made.fits[0]) == fingerprint(whole_.fit()));
    EXPECT_EQ(made.traffic[0].messages, fit_together(parts_).traffic[0].messages);
    return std::move(made.fits[0]);
  }

  Problem whole_ = make_problem({.rows = 300, .classes = 3, .evaluation_sets = 1}, 1);
  std::vector<Problem> parts_;
};

bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

TEST_F(AutoMember, MovesToAFasterCardAndStartsThereNextTime) {
  const Fit first = fit_member();
  EXPECT_EQ(devices_of(first), "cpu cuda:0");
  EXPECT_PRED2(mentions, first.report.stretches.back().reason, "a round takes 10 ms on cuda:0");
  const Fit second = fit_member();
  EXPECT_EQ(devices_of(second), "cuda:0");
  EXPECT_PRED2(mentions, second.report.stretches.back().reason, "earlier fits showed");
}

TEST_F(AutoMember, DoesNotGoByWhatALoneFitHasShown) {
  fit(parts_[0]);
  ASSERT_EQ(devices_of(fit(parts_[0])), "cuda:0");
  EXPECT_EQ(devices_of(fit_member()), "cpu cuda:0");
}

TEST_F(AutoMember, StaysOffASlowerCard) {
  machine.card_speed.per_level = 11;
  const Fit made = fit_member();
  EXPECT_EQ(devices_of(made), "cpu");
  EXPECT_PRED2(mentions, made.report.stretches.back().reason, "11000 ms on cuda:0 and 10000 ms");
}

TEST_F(AutoMember, LeavesACardThatSlowsDown) {
  machine.before_card_call = [&] {
    if (machine.card_rounds == 10) machine.card_speed.per_level = 30;
  };
  EXPECT_EQ(devices_of(fit_member()), "cpu cuda:0 cpu");
}

TEST_F(AutoMember, WarnsOfACardThatIsFullOrWrong) {
  machine.card_passes = [](const TrainingProblem&, Workers&) -> std::unique_ptr<RowPasses> {
    throw OutOfMemory("it is full");
  };
  Fit made = fit_member();
  EXPECT_EQ(devices_of(made), "cpu");
  ASSERT_EQ(made.report.warnings.size(), 1U);
  EXPECT_PRED2(mentions, made.report.warnings[0], "too little memory");

  fleet.add_work(1e6);
  std::deque<TrainingProblem> misread;
  machine.card_passes = [&](const TrainingProblem& problem, Workers& workers) {
    TrainingProblem& own = misread.emplace_back(problem);
    own.sets[0].row_numbers = {};
    return cpu::make_row_passes(own, workers);
  };
  made = fit_member();
  EXPECT_EQ(devices_of(made), "cpu");
  ASSERT_EQ(made.report.warnings.size(), 1U);
  EXPECT_PRED2(mentions, made.report.warnings[0], "bit for bit");
}

TEST_F(AutoMember, EndsWithACardThatFailsInARoundAndNeverUsesItAgain) {
  machine.before_card_call = [&] {
    if (machine.card_rounds == 10) throw DeviceError("it caught fire");
  };
  EXPECT_THROW(fit_member(), DeviceError);
  const Fit again = fit_member();
  EXPECT_EQ(devices_of(again), "cpu");
  EXPECT_PRED2(mentions, again.report.stretches.back().reason, "it caught fire");
}

}  // namespace
}  // namespace hornbeam::testing
