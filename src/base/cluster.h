// The processes that train one model, each on rows of its own. They run the same program, and meet
// in these calls: all members make them in the same order, and all get the same result. A process
// on its own is a cluster of one, where they cost nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace hornbeam {

// Carries messages, in order between any two members. It ends a fit by throwing.
class Courier {
 public:
  virtual ~Courier() = default;
  // Room for the next message, aligned for words. The courier owns it, and so need not copy it.
  virtual std::span<std::byte> room(size_t most_bytes) = 0;
  // The start of that room. It may wait for the receiver to be in a send or a receive of its own.
  virtual void send(int to, size_t bytes) = 0;
  // The result need not be aligned, and lasts until the next call.
  virtual std::span<const std::byte> receive(int from) = 0;
};

class Cluster {
 public:
  Cluster() = default;
  Cluster(int rank, int size, Courier& courier);

  bool is_alone() const { return size_ == 1; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  // Word by word. A word that repeats the one two places before it takes a bit to send.
  void sum(std::span<int64_t> words) const;
  int64_t sum(int64_t value) const {
    sum({&value, 1});
    return value;
  }
  bool any(bool holds) const { return sum(holds ? 1 : 0) > 0; }
  template <class T>
  T max(T value) const {
    reduce(std::span<T>(&value, 1), [](T& own, const T& other) { own = std::max(own, other); });
    return value;
  }

  // Value by value, with an add(own, other) that no order of members can change.
  template <class T, class Add>
  void reduce(std::span<T> values, Add add) const {
    if (is_alone()) return;
    const auto add_all = [&](std::vector<T> first, const std::vector<T>& second) {
      check_sizes_agree(first.size(), second.size());
      for (size_t i = 0; i < first.size(); ++i) add(first[i], second[i]);
      return first;
    };
    const std::vector<T> all = merge(std::vector<T>(values.begin(), values.end()), add_all);
    check_sizes_agree(all.size(), values.size());
    std::ranges::copy(all, values.begin());
  }

  // Joins all members' lists, two at a time, in an order that only the cluster's size decides.
  template <class T, class Join>
  std::vector<T> merge(std::vector<T> list, Join join) const {
    if (rank_ >= paired()) {
      send(rank_ - paired(), list);
      return receive<T>(rank_ - paired());
    }
    if (has_guest()) list = join(std::move(list), receive<T>(guest()));
    for (int bit = 1; bit < paired(); bit *= 2) {
      send(rank_ ^ bit, list);
      std::vector<T> other = receive<T>(rank_ ^ bit);
      if ((rank_ & bit) != 0) list.swap(other);
      list = join(std::move(list), other);
    }
    if (has_guest()) send(guest(), list);
    return list;
  }

  // All members' lists, end to end.
  template <class T>
  std::vector<T> gather(std::vector<T> list) const {
    return merge(std::move(list), [](std::vector<T> first, const std::vector<T>& second) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    });
  }

  // Hands each member its list, and returns those that they had for this one.
  template <class T>
  std::vector<std::vector<T>> deal(std::vector<std::vector<T>> lists) const {
    std::vector<std::vector<T>> received(size_);
    received[rank_] = std::move(lists[rank_]);
    for (int step = 1; step < size_; ++step) {
      const int to = (rank_ + step) % size_;
      const int from = (rank_ + size_ - step) % size_;
      send(to, std::vector<T>(std::move(lists[to])));
      received[from] = receive<T>(from);
    }
    return received;
  }

  // Throws if what another member sent is not what this one expects.
  static void check_sizes_agree(size_t own, size_t other);

 private:
  // The first members, a power of two, pair off by each bit of their ranks in turn. Each of the
  // others is the guest of one of them, which takes its part.
  int paired() const;
  int guest() const { return rank_ + paired(); }
  bool has_guest() const { return guest() < size_; }

  template <class T>
  void send(int to, const std::vector<T>& list) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto bytes = std::as_bytes(std::span(list));
    std::ranges::copy(bytes, courier_->room(bytes.size()).begin());
    courier_->send(to, bytes.size());
  }

  template <class T>
  std::vector<T> receive(int from) const {
    const std::span<const std::byte> message = courier_->receive(from);
    std::vector<T> list(message.size() / sizeof(T));
    check_sizes_agree(list.size() * sizeof(T), message.size());
    std::ranges::copy(message, std::as_writable_bytes(std::span(list)).begin());
    return list;
  }

  void sum_in_pairs(std::span<int64_t> words, int bit) const;
  void send_words(int to, std::span<const int64_t> words) const;
  void receive_words(int from, bool adds, std::span<int64_t> words) const;

  int rank_ = 0;
  int size_ = 1;
  Courier* courier_ = nullptr;
};

}  // namespace hornbeam
