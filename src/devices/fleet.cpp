#include "devices/fleet.h"

#include <algorithm>

#include "base/error.h"

namespace hornbeam {
namespace {

// A cold start is taken to last half a second, and to keep a core busy for most of that. It must
// have time to repay itself and, if it takes that core from the fit, cost under a twentieth.
constexpr double kSecondsToRepayStart = 1;
constexpr double kWorkToHideStart = 8;

constexpr double kTrialShare = 0.01;
constexpr size_t kMostRecords = 64;
constexpr double kSameWorkload = 0.05;  // Distances between workloads.
constexpr double kOtherKind = 10;
// The CPU may have been busy when it was measured, so after this much work that is only a guess.
constexpr double kFreshSeconds = 60;
constexpr double kWorkAfterShortage = 600;  // By then another program may have left the card.

double distance(const Timing& timing, const Workload& workload, int threads) {
  // Other kernels, which must pass a trial of their own.
  if (workload.kind.is_member != timing.workload.kind.is_member) return INFINITY;
  return workload.distance(timing.workload) +
         (workload.kind == timing.workload.kind ? 0 : kOtherKind) +
         std::abs(std::log(static_cast<double>(threads) / timing.threads));
}

}  // namespace

Fleet::Status Fleet::status(size_t n) const {
  const std::lock_guard lock(mutex_);
  std::vector<int> usable;
  for (int card = 0; card < std::ssize(cards_); ++card) {
    if (cards_[card].readiness != Readiness::kUnusable) usable.push_back(card);
  }
  const int card = usable.empty() ? 0 : usable[n % usable.size()];
  return {card, cards_[card].readiness, cards_[card].trouble};
}

std::vector<int> Fleet::trusted_cards() const {
  const std::lock_guard lock(mutex_);
  std::vector<int> trusted;
  for (int card = 0; card < std::ssize(cards_); ++card) {
    if (cards_[card].readiness == Readiness::kTrusted) trusted.push_back(card);
  }
  return trusted;
}

void Fleet::add_work(double work) {
  const std::lock_guard lock(mutex_);
  work_ += work;
}

bool Fleet::start_if_repaid(int card, double coming_work, const Device& device) {
  const double enough =
      std::max(kSecondsToRepayStart * device.threads, device.has_spare_core ? 0 : kWorkToHideStart);
  std::unique_lock lock(mutex_);
  if (cards_[card].readiness != Readiness::kCold) return true;
  if (work_ + coming_work < enough) return false;
  cards_[card].readiness = Readiness::kStarting;
  lock.unlock();
  start(card);
  return true;
}

void Fleet::start(int card) {
  try {
    machine_.in_background([this, card](Workers&) {
      int count = 1;
      std::string trouble;
      try {
        count = machine_.count_cards();
        machine_.start_card(card);
      } catch (const std::exception& error) {
        trouble = error.what();
      }
      return [=, this] { finish_start(card, count, trouble); };
    });
  } catch (const std::exception& error) {
    finish_start(card, 1, message("no thread could start the GPU: ", error.what()));
  }
}

void Fleet::finish_start(int card, int count, const std::string& trouble) {
  const std::lock_guard lock(mutex_);
  cards_.resize(std::max<size_t>(cards_.size(), count));
  cards_[card].readiness = trouble.empty() ? Readiness::kUntested : Readiness::kUnusable;
  cards_[card].trouble = trouble;
}

bool Fleet::begin_trial(int card, const Workload& workload, double coming_work) {
  const std::lock_guard lock(mutex_);
  Card& own = cards_[card];
  const bool is_due = own.readiness == Readiness::kUntested ||
                      (own.readiness == Readiness::kTrusted &&
                       trial_seconds_ <= kTrialShare * (work_ + coming_work));
  return is_due && has_room(own, workload) && !std::exchange(own.is_on_trial, true);
}

void Fleet::end_trial(int card, double seconds, bool has_agreed) {
  const std::lock_guard lock(mutex_);
  Card& own = cards_[card];
  own.is_on_trial = false;
  if (own.readiness != Readiness::kUntested) {
    trial_seconds_ += seconds;
  } else if (has_agreed) {
    own.readiness = Readiness::kTrusted;
  }
}

bool Fleet::spend_on_timing(double work) {
  const std::lock_guard lock(mutex_);
  const bool has_room = trial_seconds_ + work <= kTrialShare * work_;
  if (has_room) trial_seconds_ += work;
  return has_room;
}

std::optional<std::string> Fleet::attempt(int card, std::optional<double> cells,
                                          const std::function<void()>& use) {
  try {
    use();
    return {};
  } catch (const std::bad_alloc& error) {
    const std::lock_guard lock(mutex_);
    Card& own = cards_[card];
    if (cells) std::tie(own.too_many_cells, own.work_before_shortage) = std::pair(*cells, work_);
    return message(card_name(card), " had too little memory (", error.what(), ')');
  } catch (const DeviceError& error) {
    const std::lock_guard lock(mutex_);
    cards_[card].readiness = Readiness::kUnusable;
    return cards_[card].trouble =
               message(card_name(card), " failed, and is not used again (", error.what(), ')');
  }
}

bool Fleet::has_room(int card, const Workload& workload) const {
  const std::lock_guard lock(mutex_);
  return has_room(cards_[card], workload);
}

bool Fleet::has_room(const Card& card, const Workload& workload) const {
  return 2 * workload.cells() <= card.too_many_cells ||
         work_ - card.work_before_shortage > kWorkAfterShortage;
}

void Fleet::record(int card, const Timing& timing) {
  const std::lock_guard lock(mutex_);
  std::vector<Record>& records = cards_[card].records;
  Record added{timing, work_};
  const auto same = std::ranges::find_if(records, [&](const Record& record) {
    return distance(record.timing, timing.workload, timing.threads) < kSameWorkload;
  });
  if (same != records.end()) {
    if (!timing.cpu_is_measured) {
      added = {same->timing.scaled_to(timing.workload, timing.threads), same->work_before};
      added.timing.card = timing.card;
    }
    records.erase(same);
  }
  if (records.size() == kMostRecords) records.erase(records.begin());
  records.push_back(added);
}

std::optional<Timing> Fleet::forecast(int card, const Workload& workload, int threads) const {
  const std::lock_guard lock(mutex_);
  const Card& own = cards_[card];
  if (own.readiness != Readiness::kTrusted || own.records.empty() || !has_room(own, workload)) {
    return {};
  }
  const Record& likest = *std::ranges::min_element(own.records, {}, [&](const Record& record) {
    return distance(record.timing, workload, threads);
  });
  if (std::isinf(distance(likest.timing, workload, threads))) return {};
  Timing timing = likest.timing.scaled_to(workload, threads);
  timing.cpu_is_measured &= work_ - likest.work_before < kFreshSeconds * threads;
  return timing;
}

void Fleet::add_warning(std::string warning) {
  const std::lock_guard lock(mutex_);
  warnings_.push_back(std::move(warning));
}

std::vector<std::string> Fleet::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace hornbeam
