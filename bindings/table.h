#pragma once

#include <nanobind/nanobind.h>

#include <forward_list>

#include "api/hornbeam.h"
#include "buffers.h"

namespace hornbeam::bindings {

// A Table over the memory of Python arrays, which it keeps alive. It reads them through the buffer
// protocol, because DLPack cannot describe a stride that is not a whole number of elements.
class BorrowedTable {
 public:
  // Lays the arrays side by side. Each is one column, a matrix of them, or a tuple
  // (values, rows, starts) of sparse columns in CSC form. A fourth item is absent_is_missing.
  BorrowedTable(int64_t rows, const nanobind::list& arrays);
  // One matrix, with all of its rows.
  explicit BorrowedTable(nanobind::handle matrix);
  BorrowedTable(const BorrowedTable&) = delete;
  BorrowedTable& operator=(const BorrowedTable&) = delete;

  const Table& table() const { return table_; }

 private:
  const Py_buffer& borrow(nanobind::handle array);
  void add_dense(const Py_buffer& buffer);
  void add_sparse(const nanobind::tuple& arrays);

  std::forward_list<BorrowedBuffer> buffers_;
  Table table_;
};

}  // namespace hornbeam::bindings
