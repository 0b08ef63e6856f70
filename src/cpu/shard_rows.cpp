#include "cpu/shard_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cpu/sparse_partition.h"

namespace hornbeam::cpu {
namespace {

// A small leaf stays a bitmap, which saves listing it, until this many are in use.
constexpr size_t kMostBitmaps = 32;

}  // namespace

ShardRows::ShardRows(const Kernels& kernels, int64_t capacity)
    : kernels_(kernels),
      capacity_(capacity),
      lists_(capacity + kRowGroup),
      spare_(capacity / kernels.bitmap_sparseness + kRowGroup) {}

void ShardRows::start(const BinnedMatrix& bins, int64_t begin, int64_t size) {
  bins_ = &bins;
  begin_ = begin;
  words_ = divide_up(size, kRowGroup);
  splits_ = 0;
  lasting_end_ = passing_end_ = 0;
  free_bitmaps_.resize(bitmaps_.size());
  std::iota(free_bitmaps_.rbegin(), free_bitmaps_.rend(), 0);
  places_.assign(1, {static_cast<uint32_t>(size), 0, take_bitmap()});
  uint64_t* root = bitmaps_[places_[0].bitmap].data();
  std::fill_n(root, words_, ~uint64_t{0});
  root[words_ - 1] >>= words_ * kRowGroup - size;
}

void ShardRows::keep_rows(const GradientPair* pairs, bool active) {
  const int32_t slot = take_bitmap();
  const uint64_t* marked = bitmaps_[slot].data();
  kernels_.mark_active(pairs + begin_, words_, bitmaps_[slot].data());
  Place& root = places_[0];
  uint64_t* rows = bitmaps_[root.bitmap].data();
  root.count = 0;
  for (int64_t word = 0; word < words_; ++word) {
    rows[word] &= active ? marked[word] : ~marked[word];
    root.count += std::popcount(rows[word]);
  }
  free_bitmaps_.push_back(slot);
  settle(root, false);
}

void ShardRows::split(int32_t parent, int32_t left_child, const GrownNode& node, bool into_leaves) {
  ++splits_;
  passing_end_ = lasting_end_;
  if (std::ssize(places_) < left_child + 2) places_.resize(left_child + 2);
  Place& whole = places_[parent];
  Place& left = places_[left_child];
  Place& right = places_[left_child + 1];
  const FeatureCodes& codes = bins_->features[node.feature];
  const CodeTest test{make_bin_test(node.bin, node.missing_left, codes.missing_code()),
                      node.categorical ? &node.left_codes : nullptr};
  const auto sparse = [&] {
    return SparseTest(*bins_, node.feature, test.bins, begin_, begin_ + words_ * kRowGroup);
  };
  const int32_t code_bytes = bins_->code_bytes;
  if (whole.bitmap < 0) {
    uint32_t* rows = &lists_[whole.first];
    left.count = static_cast<uint32_t>(
        codes.is_sparse() ? sparse().split_list({rows, whole.count}, spare_.data())
                          : kernels_.split_list(rows, whole.count, bins_->column(node.feature),
                                                code_bytes, test, spare_.data()));
    left.first = whole.first;
    right = {whole.count - left.count, whole.first + left.count};
    return;
  }
  whole.left = left_child;
  left.bitmap = whole.bitmap;
  right.bitmap = take_bitmap();
  uint64_t* all = bitmaps_[left.bitmap].data();
  uint64_t* rest = bitmaps_[right.bitmap].data();
  right.count = static_cast<uint32_t>(
      codes.is_sparse()
          ? sparse().split_bitmap(all, words_, whole.count, rest)
          : kernels_.split_bitmap(all, words_, bins_->column(node.feature) + begin_ * code_bytes,
                                  code_bytes, test, rest));
  left.count = whole.count - right.count;
  settle(left, into_leaves);
  settle(right, into_leaves);
}

void ShardRows::settle(Place& place, bool is_leaf) {
  if (place.count * kernels_.bitmap_sparseness >= words_ * kRowGroup) return;
  if (is_leaf && bitmaps_.size() - free_bitmaps_.size() <= kMostBitmaps) return;
  write_list(place);
  lasting_end_ = passing_end_;
  free_bitmaps_.push_back(place.bitmap);
  place.bitmap = -1;
}

void ShardRows::list(int32_t node) {
  if (is_listed(node)) return;
  write_list(places_[node]);
  places_[node].listed_at = splits_;
}

void ShardRows::write_list(Place& place) {
  place.first = static_cast<uint32_t>(passing_end_);
  passing_end_ += place.count;
  if (place.count == 0) return;
  kernels_.list_rows(bitmaps_[place.bitmap].data(), words_, place.count,
                     static_cast<uint32_t>(begin_), &lists_[place.first]);
}

void ShardRows::tag(std::vector<TaggedNode> nodes, bool keeps, LeafTag* tags) const {
  std::vector<TaggedBitmap> bitmaps;
  bitmaps.reserve(bitmaps_.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto [node, tag] = nodes[i];
    const Place& place = places_[node];
    if (place.left != 0) {
      // Best-first growth searched ahead here, and then took the split back.
      nodes.insert(nodes.end(), {{place.left, tag}, {place.left + 1, tag}});
    } else if (place.bitmap >= 0) {
      bitmaps.push_back({bitmaps_[place.bitmap].data(), tag});
    }
  }
  kernels_.tag_rows(bitmaps.data(), std::ssize(bitmaps), words_, keeps, tags);
  for (const auto [node, tag] : nodes) {
    if (places_[node].bitmap >= 0) continue;
#pragma GCC unroll 4
    for (const uint32_t row : listed(node)) tags[row - begin_] = tag;
  }
}

int32_t ShardRows::take_bitmap() {
  if (free_bitmaps_.empty()) {
    bitmaps_.emplace_back(divide_up(capacity_, kRowGroup));
    return static_cast<int32_t>(bitmaps_.size()) - 1;
  }
  const int32_t slot = free_bitmaps_.back();
  free_bitmaps_.pop_back();
  return slot;
}

}  // namespace hornbeam::cpu
