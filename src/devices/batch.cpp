#include "devices/batch.h"

#include <algorithm>

#include "base/error.h"
#include "base/thread.h"
#include "devices/auto_backend.h"
#include "devices/convoy.h"
#include "devices/passenger.h"

namespace hornbeam {
namespace {

// Larger fits share their threads well, and each that runs needs its own arrays of rows.
constexpr double kCellsForEachThread = 1 << 25;

constexpr size_t kMostRiders = 64;
// Beyond this a card is full of work, and more models would only take its memory.
constexpr double kMostConvoyBytes = 1 << 30;

double card_bytes(const Workload& round) { return round.cells() + 16 * round.rows * round.outputs; }

struct Cancelled {};

}  // namespace

Batch::Batch(std::vector<Job> jobs, const Device& device, TrainerTools tools, Fleet& fleet)
    : jobs_(std::move(jobs)), device_(device), tools_(std::move(tools)), fleet_(fleet) {
  finished_.reserve(jobs_.size());
  queue_jobs();
  lanes_.reserve(lane_count_);
  try {
    const std::lock_guard lock(mutex_);
    load_idle_cards();
    for (int lane = 0; lane < lane_count_; ++lane)
      lanes_.push_back(start_thread([this, lane] { run_lane(lane); }));
  } catch (...) {
    stop();
    throw;
  }
}

Batch::~Batch() { stop(); }

void Batch::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_cancelled_ = true;
    queue_.clear();
  }
  for (std::thread& lane : lanes_) lane.join();
  for (auto& [number, card] : cards_) {
    if (card.thread.joinable()) card.thread.join();
  }
}

// The longest fits go first, so that all end together. Data sets take turns, so that they are
// binned side by side, and each goes through one setting of its bins at a time.
void Batch::queue_jobs() {
  double largest = 0;
  for (size_t job = 0; job < jobs_.size(); ++job) {
    try {
      const FitSize size = size_of_fit(*jobs_[job].data, jobs_[job].params);
      largest = std::max(largest, size.round.cells() + size.round.rows * size.round.outputs);
      queue_.push_back({job, size});
    } catch (const InputError&) {
      finished_.push_back({job, {}, std::current_exception()});
    }
  }
  if (queue_.empty()) return;
  std::ranges::stable_sort(queue_, std::greater(),
                           [](const Waiting& one) { return one.size.work(); });
  using Turn = std::pair<size_t, size_t>;  // The setting's number, and the fit's within it.
  std::map<const TrainingData*, std::map<std::string, Turn>> turns;
  std::vector<Turn> turn_of(jobs_.size());
  for (const Waiting& one : queue_) {
    auto& settings = turns[jobs_[one.job].data.get()];
    Turn& next = settings.try_emplace(arrangement_key(jobs_[one.job].params), settings.size(), 0)
                     .first->second;
    turn_of[one.job] = next;
    ++next.second;
  }
  std::ranges::stable_sort(queue_, {}, [&](const Waiting& one) { return turn_of[one.job]; });

  binning_threads_ = std::max(device_.threads / static_cast<int>(turns.size()), 1);
  if (device_.kind == Device::Kind::kCard) return;
  const double lanes = device_.threads / std::max(largest / kCellsForEachThread, 1.0);
  lane_count_ = static_cast<int>(std::clamp(lanes, 1.0, static_cast<double>(queue_.size())));
  last_wave_ = queue_.size() % lane_count_;
}

std::optional<Batch::Finished> Batch::next(Workers& workers) {
  std::unique_lock lock(mutex_);
  if (returned_ == jobs_.size()) return {};
  workers.wait(lock, changed_, [&] { return returned_ < finished_.size() || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  return std::move(finished_[returned_++]);
}

// The fits that are left after the last full wave share all the threads.
int Batch::threads_of(int lane) const {
  if (queue_.size() <= last_wave_) return device_.threads / static_cast<int>(last_wave_);
  return (device_.threads + lane) / lane_count_;
}

void Batch::run_lane(int lane) try {
  for (;;) {
    std::unique_lock lock(mutex_);
    load_idle_cards();
    if (queue_.empty()) return;
    const int threads = threads_of(lane);
    const size_t job = queue_.front().job;
    queue_.pop_front();
    is_queue_empty_ = queue_.empty();
    const AutoOptions options{device_, queue_.size(), [this] { return is_queue_empty_.load(); }};
    lock.unlock();

    TrainerTools tools = tools_;
    if (device_.kind == Device::Kind::kAuto) {
      tools.make_backend = [&](const TrainingProblem& problem, Workers&) {
        return make_auto_backend(problem, fleet_, options);
      };
    }
    run_job(job, std::move(tools), threads);
  }
} catch (...) {
  fail();
}

void Batch::load_idle_cards() {
  if (device_.kind == Device::Kind::kCpu || queue_.empty()) return;
  std::vector<int> idle =
      device_.kind == Device::Kind::kCard ? std::vector{device_.card} : fleet_.trusted_cards();
  std::erase_if(idle, [&](int card) { return cards_[card].is_busy; });
  for (size_t index = 0; index < idle.size(); ++index) {
    Load load = load_for(idle[index], idle.size() - index);
    if (load.jobs.empty()) continue;
    CardLane& card = cards_[idle[index]];
    if (card.thread.joinable()) card.thread.join();
    card.is_busy = true;
    card.thread = start_thread([this, number = idle[index], load] { run_card(number, load); });
  }
}

Batch::Load Batch::load_for(int card, size_t idle_cards) {
  const size_t most = std::min<size_t>(divide_up(std::ssize(queue_), idle_cards), kMostRiders);
  size_t count = 0;
  for (double bytes = 0; count < most; ++count) {
    bytes += card_bytes(queue_[count].size.round);
    if (bytes > kMostConvoyBytes && count > 0) break;
  }
  Load load;
  if (device_.kind == Device::Kind::kAuto) {
    load.forecasts = forecast_queue(card, count);
    count = std::min(count, card_share(load.forecasts, lane_count_, cards_[card].sharing));
    load.forecasts.resize(count);
    for (size_t index = 0; index < count; ++index) {
      const double round = load.forecasts[index].on_lane / queue_[index].size.rounds;
      load.slowest_lane_round = std::max(load.slowest_lane_round, round);
    }
  }
  for (; load.jobs.size() < count; queue_.pop_front()) load.jobs.push_back(queue_.front().job);
  is_queue_empty_ = queue_.empty();
  return load;
}

// Those beyond the first `count` stand as one entry, which no card would take.
std::vector<FitSeconds> Batch::forecast_queue(int card, size_t count) const {
  std::vector<FitSeconds> forecasts;
  double seconds_per_work = 0;
  for (size_t index = 0; index < count; ++index) {
    const FitSize& size = queue_[index].size;
    const auto timing = fleet_.forecast(card, size.round, device_.threads / lane_count_);
    if (!timing) return {};
    forecasts.push_back(
        {timing->cpu.of(size.rounds), timing->handicap() * timing->card.of(size.rounds)});
    seconds_per_work = forecasts.back().on_lane / size.work();
  }
  double later_work = 0;
  for (size_t index = count; index < queue_.size(); ++index)
    later_work += queue_[index].size.work();
  forecasts.push_back({later_work * seconds_per_work, INFINITY});
  return forecasts;
}

void Batch::run_card(int card, Load load) try {
  while (!load.jobs.empty()) {
    const double began = fleet_.machine().seconds();
    run_convoy(card, load);
    const double seconds = fleet_.machine().seconds() - began;
    const std::lock_guard lock(mutex_);
    if (!load.forecasts.empty()) cards_[card].sharing = measure_sharing(load.forecasts, seconds);
    load = load_for(card, 1);
    cards_[card].is_busy = !load.jobs.empty();
  }
} catch (...) {
  fail();
}

void Batch::run_convoy(int card, const Load& load) {
  const std::vector<size_t>& jobs = load.jobs;
  const int count = static_cast<int>(jobs.size());
  // Riders that leave the card share the CPU.
  const double crowding = std::max(1.0 * count / std::max(lane_count_, 1), 1.0);
  const Ticket ticket{card, std::max(device_.threads / count, 1),
                      2 * crowding * load.slowest_lane_round};
  Convoy convoy([&] { return fleet_.machine().make_card_group(card); }, jobs.size());
  std::vector<std::thread> riders;
  riders.reserve(jobs.size());
  std::exception_ptr failure;
  try {
    for (size_t rider = 0; rider < jobs.size(); ++rider) {
      riders.push_back(start_thread([&, rider] { ride(convoy, rider, ticket, jobs[rider]); }));
    }
  } catch (...) {
    for (size_t rider = riders.size(); rider < jobs.size(); ++rider) convoy.leave(rider);
    failure = std::current_exception();
  }
  for (std::thread& rider : riders) rider.join();
  if (failure) std::rethrow_exception(failure);
}

void Batch::ride(Convoy& convoy, size_t rider, const Ticket& ticket, size_t job) {
  try {
    TrainerTools tools = tools_;
    tools.make_backend = [&](const TrainingProblem& problem,
                             Workers& workers) -> std::unique_ptr<TrainingBackend> {
      if (device_.kind == Device::Kind::kCard) return convoy.board(rider, problem, workers);
      return make_passenger(problem, fleet_, convoy, rider, ticket);
    };
    run_job(job, std::move(tools), 1);
  } catch (...) {
    fail();
  }
  convoy.leave(rider);
}

void Batch::run_job(size_t job, TrainerTools tools, int threads) {
  const InterruptCheck check = [this] {
    if (is_cancelled_) throw Cancelled();
  };
  const Stopwatch watch;
  Finished finished{job};
  try {
    check();
    // The job's hold on its data ends with it.
    Training training(std::move(jobs_[job].data), jobs_[job].params, std::move(tools));
    {
      Workers binners(std::max(threads, binning_threads_), check);
      training.prepare(binners);
    }
    Workers workers(threads, check);
    training.run({}, workers);
    finished.fit = std::move(training).finish();
  } catch (...) {
    finished.error = std::current_exception();
  }
  finished.seconds = watch.seconds();
  const std::lock_guard lock(mutex_);
  finished_.push_back(std::move(finished));
  changed_.notify_all();
}

void Batch::fail() {
  const std::lock_guard lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

}  // namespace hornbeam
