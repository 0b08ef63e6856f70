#include "cuda/block_cache.h"

#include <algorithm>
#include <utility>

#include "cuda/tuning.h"

namespace hornbeam::cuda {

// A reset of the card, by any library, has freed all that the old context held.
BlockCache::Shelf& BlockCache::shelf_of(const Context& context) {
  Shelf& shelf = shelves_[context.card];
  if (shelf.context_id != context.id) shelf = {context.id, 0, {}};
  return shelf;
}

void* BlockCache::take(const BlockKind& kind) {
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelf_of(kind.context);
  const auto found = std::ranges::find_if(shelf.blocks, [&](const Block& block) {
    return block.kind.place == kind.place && block.kind.bytes == kind.bytes;
  });
  if (found == shelf.blocks.end()) return nullptr;
  void* memory = found->memory;
  shelf.bytes -= kind.bytes;
  shelf.blocks.erase(found);
  return memory;
}

std::list<Block> BlockCache::keep(const Block& block) {
  if (block.kind.bytes > kLargestCachedBlock) return {block};
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelves_[block.kind.context.card];
  if (shelf.context_id != block.kind.context.id) return {};  // It went with its context.
  shelf.blocks.push_back(block);
  shelf.bytes += block.kind.bytes;
  std::list<Block> excess;
  while (shelf.bytes > kCachedBytes || std::ssize(shelf.blocks) > kCachedBlocks) {
    shelf.bytes -= shelf.blocks.front().kind.bytes;
    excess.splice(excess.end(), shelf.blocks, shelf.blocks.begin());
  }
  return excess;
}

std::list<Block> BlockCache::take_all(const Context& context) {
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelf_of(context);
  shelf.bytes = 0;
  return std::exchange(shelf.blocks, {});
}

}  // namespace hornbeam::cuda
