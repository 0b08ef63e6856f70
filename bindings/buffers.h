// Arrays borrowed through the buffer protocol. nanobind's ndarray takes longer to convert than one
// row takes to predict.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string_view>

namespace hornbeam::bindings {

class BorrowedBuffer {
 public:
  BorrowedBuffer(nanobind::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, flags) != 0) throw nanobind::python_error();
  }
  ~BorrowedBuffer() { PyBuffer_Release(&buffer_); }
  BorrowedBuffer(const BorrowedBuffer&) = delete;
  BorrowedBuffer& operator=(const BorrowedBuffer&) = delete;

  const Py_buffer& get() const { return buffer_; }

 private:
  Py_buffer buffer_{};
};

// Contiguous float64.
class WritableArray {
 public:
  explicit WritableArray(nanobind::handle array) : buffer_(array, PyBUF_CONTIG | PyBUF_FORMAT) {
    if (std::string_view(buffer_.get().format) != "d") {
      throw nanobind::type_error("expected an aligned array of float64");
    }
  }

  std::span<double> span() const {
    return {static_cast<double*>(buffer_.get().buf), buffer_.get().len / sizeof(double)};
  }

 private:
  BorrowedBuffer buffer_;
};

}  // namespace hornbeam::bindings
