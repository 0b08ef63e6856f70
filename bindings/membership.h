#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "base/cluster.h"
#include "buffers.h"
#include "released_gil.h"

namespace hornbeam::bindings {

// A place in a cluster, and the Python functions that reach the other members.
struct Membership {
  int rank = 0;
  int size = 1;
  nanobind::object send;
  nanobind::object receive;
};

// It is made and destroyed with the GIL, and used without it.
class PythonCourier final : public Courier {
 public:
  // The result must outlive neither this nor the arguments.
  Cluster join(const Membership& membership, const ReleasedGil& released) {
    membership_ = &membership;
    released_ = &released;
    return {membership.rank, membership.size, *this};
  }

  void send(int to, std::span<const std::byte> message) override {
    released_->holding_gil(
        [&] { membership_->send(to, nanobind::bytes(message.data(), message.size())); });
  }

  std::span<const std::byte> receive(int from) override {
    return released_->holding_gil([&] {
      const Py_buffer& buffer = received_.emplace(membership_->receive(from), PyBUF_SIMPLE).get();
      return std::span(static_cast<const std::byte*>(buffer.buf), buffer.len);
    });
  }

 private:
  const Membership* membership_ = nullptr;
  const ReleasedGil* released_ = nullptr;
  std::optional<BorrowedBuffer> received_;
};

}  // namespace hornbeam::bindings
