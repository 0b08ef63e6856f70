#include "cuda/ferry.h"

#include <utility>

namespace hornbeam::cuda {
namespace {

constexpr int64_t kLeastBytes = 256 << 10;

}  // namespace

void Ferry::wait(Workers& workers) {
  deliver_after([&] { stream_.wait(workers); });
}

void Ferry::wait() {
  deliver_after([&] { stream_.wait(); });
}

void Ferry::deliver_after(const std::function<void()>& wait) {
  const auto due = std::exchange(deliveries_, {});
  wait();
  for (const auto& deliver : due) deliver();
  used_ = 0;
}

std::byte* Ferry::reserve_bytes(int64_t bytes) {
  bytes = round_up(bytes, alignof(std::max_align_t));
  if (const int64_t needed = used_ + bytes; needed > block_.size()) {
    if (used_ > 0) wait();
    block_ = {};
    block_ = PinnedArray<std::byte>(needed + needed / 4 + kLeastBytes);
  }
  return block_.data() + std::exchange(used_, used_ + bytes);
}

}  // namespace hornbeam::cuda
