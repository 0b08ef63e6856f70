// Keeps freed memory for the next request of the same size, since CUDA's own allocations and frees
// are slow beside a small fit, and its frees wait for the whole card.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>

#include "cuda/device.h"

namespace hornbeam::cuda {

enum class Place { kDevice, kPinned };

struct BlockKind {
  Context context;
  Place place = Place::kDevice;
  int64_t bytes = 0;
};

struct Block {
  BlockKind kind;
  void* memory = nullptr;
};

// Only does the books: its caller allocates and frees. Any thread may call it.
class BlockCache {
 public:
  // Null if it has none.
  void* take(const BlockKind& kind);

  // Returns what must be freed to stay within the limits: the oldest blocks, or this one.
  std::list<Block> keep(const Block& block);

  std::list<Block> take_all(const Context& context);

 private:
  struct Shelf {
    uint64_t context_id = 0;
    int64_t bytes = 0;
    std::list<Block> blocks;  // Oldest first.
  };

  Shelf& shelf_of(const Context& context);

  std::mutex mutex_;
  std::map<int, Shelf> shelves_;  // By card.
};

}  // namespace hornbeam::cuda
