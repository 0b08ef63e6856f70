#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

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

  // Fresh memory for each long message would cost more than sending it.
  std::span<std::byte> room(size_t most_bytes) override {
    if (most_bytes > room_.size()) {
      released_->holding_gil([&] {
        owner_ = nanobind::bytearray();
        owner_.resize(most_bytes);
        room_ = {static_cast<std::byte*>(owner_.data()), most_bytes};
      });
    }
    return room_.first(most_bytes);
  }

  void send(int to, size_t bytes) override {
    released_->holding_gil([&] {
      const nanobind::object view = nanobind::steal(PyMemoryView_FromObject(owner_.ptr()));
      if (!view.is_valid()) throw nanobind::python_error();
      membership_->send(to, view[nanobind::slice(size_t{0}, bytes)]);
    });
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
  nanobind::bytearray owner_;
  std::span<std::byte> room_;
  std::optional<BorrowedBuffer> received_;
};

}  // namespace hornbeam::bindings
