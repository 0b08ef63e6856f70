#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/kernels.h"

namespace hornbeam::cpu {

struct TaggedNode {
  int32_t node;
  LeafTag tag;
};

// Which of a run of rows each node of a tree holds. A large node is a bitmap, which one streaming
// pass over a column splits with no gathers. A small one is a list, split in place.
class alignas(128) ShardRows {
 public:
  ShardRows(const Kernels& kernels, int64_t capacity);

  // Starts a tree on rows [begin, begin + size), where begin is a multiple of kRowGroup.
  void start(const BinnedMatrix& bins, int64_t begin, int64_t size);
  // Before any split: keeps only the rows that are active, or only those that are not.
  void keep_rows(const GradientPair* pairs, bool active);

  // Ends the life of the lists that list() made. Leaves will not be split or listed later.
  void split(int32_t parent, int32_t left_child, const GrownNode& node, bool into_leaves);
  void list(int32_t node);
  // `tags` starts at the first row. Rows in none of the nodes, and the padding, are treated as in
  // Kernels::tag_rows.
  void tag(std::vector<TaggedNode> nodes, bool keeps, LeafTag* tags) const;

  int64_t count(int32_t node) const { return places_[node].count; }
  bool is_listed(int32_t node) const {
    const Place& place = places_[node];
    return place.bitmap < 0 || place.listed_at == splits_;
  }
  // Ascending.
  std::span<const uint32_t> listed(int32_t node) const {
    return {lists_.data() + places_[node].first, places_[node].count};
  }

 private:
  struct Place {
    uint32_t count = 0;
    uint32_t first = 0;      // In lists_.
    int32_t bitmap = -1;     // Negative for a list.
    int32_t listed_at = -1;  // A bitmap also has a list while this equals splits_.
    int32_t left = 0;        // Nonzero once a bitmap has been handed to the children.
  };

  int32_t take_bitmap();
  void settle(Place& place, bool is_leaf);
  void write_list(Place& place);

  const Kernels& kernels_;
  int64_t capacity_;
  const BinnedMatrix* bins_ = nullptr;
  int64_t begin_ = 0;
  int64_t words_ = 0;
  int32_t splits_ = 0;
  std::vector<Place> places_;
  std::vector<Buffer<uint64_t>> bitmaps_;
  std::vector<int32_t> free_bitmaps_;
  // The small nodes' lists, then the passing lists of large ones. No row is in two.
  Buffer<uint32_t> lists_;
  int64_t lasting_end_ = 0;
  int64_t passing_end_ = 0;
  Buffer<uint32_t> spare_;
};

}  // namespace hornbeam::cpu
