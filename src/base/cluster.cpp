#include "base/cluster.h"

#include <array>
#include <bit>
#include <stdexcept>

#include "base/error.h"

namespace hornbeam {
namespace {

// Words travel as their number and then in blocks: a mask, and the words that it marks as new.
constexpr size_t kBlockWords = 64;
// How far back a word looks for its like: the size of a wide histogram cell.
constexpr size_t kLag = 2;
// Below this, a second message costs more than half of the words do.
constexpr size_t kWordsWorthHalving = 16384;

using Block = std::array<uint64_t, kLag + kBlockWords>;

}  // namespace

Cluster::Cluster(int rank, int size, Courier& courier)
    : rank_(rank), size_(size), courier_(&courier) {
  if (rank < 0 || rank >= size) refuse("a cluster of ", size, " has no member ", rank);
}

int Cluster::paired() const { return static_cast<int>(std::bit_floor<unsigned>(size_)); }

void Cluster::check_sizes_agree(size_t own, size_t other) {
  if (own == other) return;
  throw std::runtime_error(
      "the members of the cluster are out of step; they need the same parameters, columns and "
      "version of hornbeam");
}

void Cluster::sum(std::span<int64_t> words) const {
  if (rank_ >= paired()) {
    send_words(rank_ - paired(), words);
    return receive_words(rank_ - paired(), false, words);
  }
  if (has_guest()) receive_words(guest(), true, words);
  sum_in_pairs(words, 1);
  if (has_guest()) send_words(guest(), words);
}

// Partners each finish half of many words, so a member sends less than twice their size in all.
// NOLINTNEXTLINE(misc-no-recursion): once for each bit of a rank.
void Cluster::sum_in_pairs(std::span<int64_t> words, int bit) const {
  if (bit == paired()) return;
  const int partner = rank_ ^ bit;
  const bool halves = words.size() >= kWordsWorthHalving && 2 * bit < paired();
  std::span<int64_t> own = halves ? words.first(words.size() / 2) : words;
  std::span<int64_t> other = halves ? words.subspan(words.size() / 2) : words;
  if (partner < rank_) std::swap(own, other);
  send_words(partner, other);
  receive_words(partner, true, own);
  sum_in_pairs(own, 2 * bit);
  if (!halves) return;
  send_words(partner, own);
  receive_words(partner, false, other);
}

void Cluster::send_words(int to, std::span<const int64_t> words) const {
  const size_t most = words.size() + words.size() / kBlockWords + 2;
  auto* const packed = reinterpret_cast<int64_t*>(courier_->room(most * sizeof(int64_t)).data());
  int64_t* end = packed;
  *end++ = std::ssize(words);
  std::array<int64_t, kLag> earlier{};
  for (size_t first = 0; first < words.size(); first += kBlockWords) {
    int64_t* mask = end++;
    uint64_t bits = 0;
    for (size_t i = 0; i < std::min(kBlockWords, words.size() - first); ++i) {
      const int64_t word = words[first + i];
      const uint64_t is_new = word != earlier[0] ? 1 : 0;
      earlier = {earlier[1], word};
      *end = word;
      end += is_new;
      bits |= is_new << i;
    }
    *mask = static_cast<int64_t>(bits);
  }
  courier_->send(to, (end - packed) * sizeof *end);
}

void Cluster::receive_words(int from, bool adds, std::span<int64_t> words) const {
  std::span<const std::byte> rest = courier_->receive(from);
  const auto take = [&](uint64_t* taken, size_t count) {
    const size_t bytes = count * sizeof *taken;
    check_sizes_agree(std::min(bytes, rest.size()), bytes);
    std::memcpy(taken, rest.data(), bytes);
    rest = rest.subspan(bytes);
  };
  uint64_t header = 0;
  take(&header, 1);
  check_sizes_agree(words.size(), header);
  const uint64_t kept = adds ? UINT64_MAX : 0;
  Block fresh{};
  Block block{};
  for (size_t first = 0; first < words.size(); first += kBlockWords) {
    uint64_t mask = 0;
    take(&mask, 1);
    if (mask == UINT64_MAX) {
      take(&block[kLag], kBlockWords);
    } else {
      take(fresh.data(), std::popcount(mask));
      for (size_t i = 0, next = 0; i < kBlockWords; ++i) {
        const uint64_t is_new = mask >> i & 1;
        block[kLag + i] = (fresh[next] & -is_new) | (block[i] & (is_new - 1));
        next += is_new;
      }
    }
    for (size_t i = 0; i < std::min(kBlockWords, words.size() - first); ++i) {
      int64_t& word = words[first + i];
      word = static_cast<int64_t>((static_cast<uint64_t>(word) & kept) + block[kLag + i]);
    }
    std::copy_n(&block[kBlockWords], kLag, block.begin());
  }
}

}  // namespace hornbeam
