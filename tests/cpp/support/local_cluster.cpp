#include "support/local_cluster.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "support/draws.h"

namespace hornbeam::testing {
namespace {

struct Post {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> boxes;
  std::exception_ptr failure;
};

class LocalCourier final : public Courier {
 public:
  LocalCourier(Post& post, int rank, Traffic& sent) : post_(post), rank_(rank), sent_(sent) {}

  std::span<std::byte> room(size_t most_bytes) override {
    room_ = std::vector(most_bytes, std::byte{0xab});
    return room_;
  }

  void send(int to, size_t bytes) override {
    const auto message = std::span(room_).first(bytes);
    sent_ = {sent_.messages + 1, sent_.bytes + std::ssize(message)};
    std::vector<std::byte> shifted(message.size() + 1);  // So that it is not aligned.
    std::ranges::copy(message, shifted.begin() + 1);
    const std::lock_guard lock(post_.mutex);
    post_.boxes[{rank_, to}].push_back(std::move(shifted));
    post_.changed.notify_all();
  }

  std::span<const std::byte> receive(int from) override {
    std::unique_lock lock(post_.mutex);
    auto& box = post_.boxes[{from, rank_}];
    const auto is_ready = [&] { return !box.empty() || post_.failure; };
    if (!post_.changed.wait_for(lock, std::chrono::minutes(10), is_ready) || box.empty()) {
      throw std::runtime_error("no message came");
    }
    latest_ = std::move(box.front());
    box.pop_front();
    return std::span(latest_).subspan(1);
  }

 private:
  Post& post_;
  int rank_;
  Traffic& sent_;
  std::vector<std::byte> room_;
  std::vector<std::byte> latest_;
};

std::vector<std::vector<uint32_t>> deal_set(const Rows& rows, int members, Draws& draws) {
  std::vector<int> tickets;
  for (int member = 0; member < members; ++member) {
    tickets.insert(tickets.end(), draws.one_of({0, 1, 30, 30, 30}), member);
  }
  if (tickets.empty()) tickets.push_back(members - 1);
  const double run = draws.one_of({1.0, 50.0, static_cast<double>(rows.size()) / 4});
  std::vector<std::vector<uint32_t>> dealt(members);
  std::map<int64_t, int> homes;
  for (uint32_t row = 0, member = 0; row < rows.size(); ++row) {
    if (row == 0 || draws.chance(1 / run)) {
      member = tickets[static_cast<size_t>(draws.uniform() * static_cast<double>(tickets.size()))];
    }
    dealt[rows.queries.empty() ? member : homes.emplace(rows.queries[row], member).first->second]
        .push_back(row);
  }
  return dealt;
}

}  // namespace

std::vector<Traffic> run_members(int size, const std::function<void(const Cluster&)>& member) {
  Post post;
  std::vector<Traffic> traffic(size);
  {
    std::vector<std::jthread> threads;
    threads.reserve(size);
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back([&, rank] {
        try {
          LocalCourier courier(post, rank, traffic[rank]);
          member(Cluster(rank, size, courier));
        } catch (...) {
          const std::lock_guard lock(post.mutex);
          if (!post.failure) post.failure = std::current_exception();
          post.changed.notify_all();
        }
      });
    }
  }
  if (post.failure) std::rethrow_exception(post.failure);
  for (const auto& [route, box] : post.boxes) {
    if (!box.empty()) throw std::logic_error("a message was never received");
  }
  return traffic;
}

std::vector<Problem> deal_rows(const Problem& whole, int members, uint64_t seed) {
  Draws draws(seed);
  std::vector<Problem> parts(members, {whole.goal, {}, whole.params});
  for (const Rows& rows : whole.sets) {
    const auto dealt = deal_set(rows, members, draws);
    for (int member = 0; member < members; ++member) {
      parts[member].sets.push_back(rows.picked(dealt[member]));
    }
  }
  return parts;
}

ClusterFit fit_together(const std::vector<Problem>& parts, const Hooks& hooks,
                        const std::vector<TrainerTools>& tools) {
  int32_t target_columns = 1;  // A set with no rows cannot tell.
  for (const Problem& part : parts) {
    target_columns = std::max(target_columns, part.sets[0].labelled().target_columns);
  }
  std::vector<Fit> fits(parts.size());
  auto traffic = run_members(static_cast<int>(parts.size()), [&](const Cluster& cluster) {
    const Problem& own = parts[cluster.rank()];
    std::vector<LabelledTable> sets = own.labelled();
    for (LabelledTable& set : sets) set.target_columns = target_columns;
    Training training(own.goal, std::move(sets), own.params,
                      tools.empty() ? tools_for(own.params) : tools[cluster.rank()]);
    Workers workers(thread_count(own.params), {}, cluster);
    training.run(hooks, workers);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    fits[cluster.rank()] = std::move(training).finish().value();
  });
  return {std::move(fits), std::move(traffic)};
}

}  // namespace hornbeam::testing
