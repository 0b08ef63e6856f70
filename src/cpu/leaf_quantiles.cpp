#include "cpu/leaf_quantiles.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/selection.h"

namespace hornbeam::cpu {
namespace {

constexpr int kMostDigitBits = 11;

// Keeps the rows whose key is in [low, high], and returns how many they are.
template <bool kEven>
int64_t keep_range(uint32_t* keys, int64_t* weights, int64_t count, uint32_t low, uint32_t high) {
  int64_t kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t key = keys[i];
    keys[kept] = key;
    if constexpr (!kEven) weights[kept] = weights[i];
    kept += key - low <= high - low ? 1 : 0;
  }
  return kept;
}

// The least key at which the weights reach `goal`, which is positive and at most their total.
template <bool kEven>
uint32_t select(uint32_t* keys, int64_t* weights, int64_t count, int64_t goal) {
  std::array<int64_t, 1 << kMostDigitBits> sums;
  for (;;) {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (int64_t i = 0; i < count; ++i) {
      low = std::min(low, keys[i]);
      high = std::max(high, keys[i]);
    }
    if (low == high) return low;
    const int bits =
        std::clamp<int>(std::bit_width(static_cast<uint64_t>(count)), 4, kMostDigitBits);
    const int shift = std::max<int>(std::bit_width(high - low), bits) - bits;
    std::fill_n(sums.begin(), 1 << bits, 0);
    for (int64_t i = 0; i < count; ++i) sums[(keys[i] - low) >> shift] += kEven ? 1 : weights[i];
    uint32_t digit = 0;
    for (; sums[digit] < goal; ++digit) goal -= sums[digit];
    low += digit << shift;
    count = keep_range<kEven>(keys, weights, count, low, low + ((1U << shift) - 1));
  }
}

}  // namespace

void LeafQuantiles::gather(const Loss& loss, std::span<const int32_t> leaves, const NodeRows& rows,
                           RowCells& cells, const GradientPair* pairs, const double* targets,
                           const double* scores, const TreeScale& scale, Workers& workers) {
  const Shards& shards = rows.shards();
  const bool is_even = cells.even_hessian() > 0 && loss.objective != Objective::kRelativeError;
  even_weight_ = is_even ? quantile_weight(loss, cells.even_hessian(), 0, scale) : 0;
  const int64_t all_rows = shards.rows();
  if (keys_.empty()) keys_ = Buffer<uint32_t>(all_rows);
  if (weights_.empty() && even_weight_ == 0) weights_ = Buffer<int64_t>(all_rows);

  starts_.assign(1, 0);
  cursors_.resize(shards.count() * leaves.size());
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    int64_t next = starts_.back();
    for (int64_t shard = 0; shard < shards.count(); ++shard) {
      cursors_[shard * leaves.size() + leaf] = next;
      next += rows.shard(shard).count(leaves[leaf]);
    }
    starts_.push_back(next);
  }
  workers.run(shards.count(), [&](int64_t shard, int) {
    const LeafTag* tags = cells.tags(shard) - shards.begin(shard);
    int64_t* cursors = &cursors_[shard * leaves.size()];
    const bool even = even_weight_ != 0;
    for (int64_t row = shards.begin(shard), end = shards.end(shard); row < end; ++row) {
      if (!(pairs[row].hessian > 0.0F)) continue;
      const int64_t place = cursors[tags[row]]++;
      keys_[place] = residual_key(targets[row], scores[row]);
      if (!even) weights_[place] = quantile_weight(loss, pairs[row].hessian, targets[row], scale);
    }
  });
}

double LeafQuantiles::step(LeafTag leaf, const QuantileGoal& goal) {
  const int64_t count = starts_[leaf + 1] - starts_[leaf];
  uint32_t* keys = keys_.data() + starts_[leaf];
  int64_t* weights = even_weight_ == 0 ? weights_.data() + starts_[leaf] : nullptr;
  int64_t negative = 0;
  if (weights == nullptr) {
    negative = even_weight_ * std::count_if(keys, keys + count,
                                            [](uint32_t key) { return key < kZeroResidualKey; });
  } else {
    for (int64_t i = 0; i < count; ++i) negative += keys[i] < kZeroResidualKey ? weights[i] : 0;
  }
  const bool falls = negative >= goal.below_zero;
  if (!falls && negative >= goal.from_zero) return 0;
  const int64_t wanted = falls ? goal.below_zero : goal.from_zero;
  return residual_of(weights == nullptr
                         ? select<true>(keys, nullptr, count, divide_up(wanted, even_weight_))
                         : select<false>(keys, weights, count, wanted));
}

void LeafQuantiles::weigh(LeafTag leaf, uint64_t key, int shift, int64_t* weights) const {
  for (int64_t i = starts_[leaf]; i < starts_[leaf + 1]; ++i) {
    if (!agree_above(keys_[i], key, shift)) continue;
    weights[digit_at(keys_[i], shift)] += even_weight_ != 0 ? even_weight_ : weights_[i];
  }
}

double LeafQuantiles::interpolated_step(LeafTag leaf, const Loss& loss, int output,
                                        const TreeScale& scale) const {
  const int64_t first = starts_[leaf];
  const int64_t count = starts_[leaf + 1] - first;
  const bool even = even_weight_ != 0;
  // Selection spoils its arrays.
  std::vector<uint32_t> keys(&keys_[first], &keys_[first] + count);
  std::vector<int64_t> weights;
  if (!even) weights.assign(&weights_[first], &weights_[first] + count);
  const int64_t total = even ? even_weight_ * count : std::reduce(weights.begin(), weights.end());
  const Interpolation quantile = leaf_interpolation(total, loss, output, scale);
  const uint32_t key =
      even ? select<true>(keys.data(), nullptr, count, divide_up(quantile.goal(), even_weight_))
           : select<false>(keys.data(), weights.data(), count, quantile.goal());
  Neighbourhood near{.value = residual_of(key)};
  uint32_t previous = 0;
  for (int64_t i = first + count - 1; i >= first; --i) {
    const int64_t weight = even ? even_weight_ : weights_[i];
    const uint32_t is_below = keys_[i] < key ? UINT32_MAX : 0;
    near.below += weight * (is_below & 1);
    previous = std::max(previous, keys_[i] & is_below);
    if (keys_[i] == key) near.first_weight = weight;
  }
  near.previous = residual_of(previous);
  return quantile.value(near);
}

}  // namespace hornbeam::cpu
