#include "devices/row_work.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr double kSliceSeconds = 0.02;  // The CPU's work between two choices.
constexpr double kCheckSeconds = 0.002;
// A model's work on the CPU, done and coming, that repays checking a card on it.
constexpr double kSecondsToRepayCheck = 0.5;
constexpr double kLosingShare = 0.01;
constexpr double kHandicap = 1.05;
// A card needs many rows to show its pace, so each slice may be that many times the last.
constexpr int64_t kGrowth = 8;

class Choice {
 public:
  Choice(const RowWork& work, const Device& device, RowPaces& paces, Fleet& fleet)
      : work_(work), device_(device), paces_(paces), fleet_(fleet) {}

  std::string run() {
    while (left() > 0) step();
    return failure_;
  }

 private:
  void step() {
    const Fleet::Status status = fleet_.status(0);
    card_ = status.card;
    const double coming = static_cast<double>(left()) * cpu_row();
    if (status.readiness == Readiness::kUnusable || !failure_.empty()) return run_on_cpu(left());
    const bool is_cold = status.readiness == Readiness::kCold;
    const bool is_starting = is_cold
                                 ? fleet_.start_if_repaid(card_, coming * device_.threads, device_)
                                 : status.readiness == Readiness::kStarting;
    if (is_starting || paces_.cpu_row_work == 0) return run_on_cpu(rows_in(kSliceSeconds));
    if (paces_.checked_card == card_) return use_faster(coming);
    if (!is_cold && paces_.cpu_seconds + coming >= kSecondsToRepayCheck) return check_card();
    run_on_cpu(left());
  }

  void use_faster(double coming) {
    const auto loss = [&](int64_t rows) {
      const auto count = static_cast<double>(rows);
      return kHandicap * (paces_.card_call + count * paces_.card_row) - count * cpu_row();
    };
    const double allowed = kLosingShare * (paces_.cpu_seconds + coming) - paces_.lost_seconds;
    const int64_t larger = std::min(left(), kGrowth * paces_.card_rows);
    const int64_t same = paces_.card_rows;
    if (loss(left()) < 0) {
      // In slices, so that a card that has become slow is left.
      const double seconds = std::max(kSliceSeconds, 20 * paces_.card_call);
      run_on_card(
          std::clamp<int64_t>(std::llround(std::min(seconds / paces_.card_row, 1e15)), 1, left()));
    } else if (larger > same && loss(larger) <= allowed) {
      run_on_card(larger);
    } else if (same <= left() && 2 * loss(same) <= allowed) {
      run_on_card(same);  // It may have been busy.
    } else {
      run_on_cpu(rows_in(kSliceSeconds));
    }
  }

  // The card repeats rows that the CPU has done, into memory of its own.
  void check_card() {
    const int64_t first = done_;
    const int64_t rows = rows_in(kCheckSeconds);
    run_on_cpu(rows);
    const std::span<const double> expected = part(work_.all.results, first, rows);
    std::vector<double> found(expected.size());
    const auto repeat = [&](int64_t count) {
      std::ranges::fill(found, 0);
      return timed(first, count, std::span(found).first(found.size() / rows * count), card_);
    };
    survives([&] {
      repeat(rows);  // The first call loads kernels and allocates.
      if (std::memcmp(found.data(), expected.data(), expected.size_bytes()) != 0) {
        throw DeviceError("it did not reproduce the CPU's results bit for bit");
      }
      const double seconds = repeat(rows);
      paces_.card_call = std::min(repeat(1), seconds);
      note_card(rows, seconds);
      paces_.checked_card = card_;
    });
  }

  void run_on_cpu(int64_t rows) {
    const double seconds = timed(done_, rows, part(work_.all.results, done_, rows), -1);
    paces_.cpu_row_work = seconds * device_.threads / static_cast<double>(rows);
    paces_.cpu_seconds += seconds;
    fleet_.add_work(seconds * device_.threads);
    done_ += rows;
  }

  void run_on_card(int64_t rows) {
    const std::span<double> results = part(work_.all.results, done_, rows);
    double seconds = 0;
    if (!survives([&] { seconds = timed(done_, rows, results, card_); })) {
      std::ranges::fill(results, 0);
      return;
    }
    paces_.lost_seconds += std::max(seconds - static_cast<double>(rows) * cpu_row(), 0.0);
    if (2 * rows >= paces_.card_rows || seconds > kSliceSeconds) note_card(rows, seconds);
    done_ += rows;
  }

  void note_card(int64_t rows, double seconds) {
    paces_.card_row = std::max(seconds - paces_.card_call, seconds / 8) / static_cast<double>(rows);
    paces_.card_rows = rows;
  }

  bool survives(const std::function<void()>& call) {
    failure_ = fleet_.attempt(card_, {}, call).value_or("");
    if (failure_.empty()) return true;
    // It must be checked again, after as much work as the first time.
    paces_.checked_card = -1;
    paces_.cpu_seconds = paces_.lost_seconds = 0;
    return false;
  }

  // A negative card is the CPU.
  double timed(int64_t first, int64_t rows, std::span<double> results, int card) const {
    const Table& all = work_.all.inputs;
    const Table sliced = rows == all.rows ? Table() : all.dense_rows(first, rows);
    const RowWork::Rows own{rows == all.rows ? all : sliced, results,
                            part(work_.all.margins, first, rows)};
    const double began = fleet_.machine().seconds();
    card < 0 ? work_.on_cpu(own) : work_.on_card(card, own);
    return fleet_.machine().seconds() - began;
  }

  template <class T>
  std::span<T> part(std::span<T> values, int64_t first, int64_t rows) const {
    const int64_t each = std::ssize(values) / work_.all.inputs.rows;
    return values.subspan(first * each, rows * each);
  }

  double cpu_row() const {
    const double measured = paces_.cpu_row_work;
    return (measured > 0 ? measured : work_.least_row_seconds) / device_.threads;
  }

  // At least enough to keep every thread busy.
  int64_t rows_in(double seconds) const {
    const double rows = std::max(seconds / cpu_row(), 1024.0 * device_.threads);
    return std::llround(std::min(rows, static_cast<double>(left())));
  }

  int64_t left() const { return work_.all.inputs.rows - done_; }

  const RowWork& work_;
  const Device& device_;
  RowPaces& paces_;
  Fleet& fleet_;
  int card_ = 0;
  int64_t done_ = 0;
  std::string failure_;
};

}  // namespace

std::string run_on_faster_device(const RowWork& work, const Device& device, RowPaces& paces,
                                 Fleet& fleet) {
  // The host would have to fill in a sparse table's zeros for a card.
  if (std::ranges::any_of(work.all.inputs.columns, &Column::sparse)) {
    work.on_cpu(work.all);
    return {};
  }
  return Choice(work, device, paces, fleet).run();
}

}  // namespace hornbeam
