#pragma once

#include <nanobind/nanobind.h>

#include <forward_list>
#include <optional>

#include "api/hornbeam.h"
#include "buffers.h"

namespace hornbeam::bindings {

// For a code of Python's struct module and a size in bytes. Nothing if the engine cannot read it.
std::optional<ElementType> element_type(char code, int64_t size);

// A Table over the memory of Python arrays, which it keeps alive. It reads them through the buffer
// protocol, because DLPack cannot describe a stride that is not a whole number of elements.
class BorrowedTable {
 public:
  // Lays the arrays side by side. Each is one column, a matrix of them, or a tuple
  // (values, rows, starts) of sparse columns in CSC form. A fourth item is absent_is_missing.
  BorrowedTable(int64_t rows, const nanobind::list& arrays);
  BorrowedTable(const BorrowedTable&) = delete;
  BorrowedTable& operator=(const BorrowedTable&) = delete;

  const Table& table() const;
  // If one dense array is all that it has. Then the Table is made only when it is asked for.
  const std::optional<DenseMatrix>& matrix() const { return matrix_; }

 private:
  const Py_buffer& borrow(nanobind::handle array);
  DenseMatrix borrow_dense(nanobind::handle array);
  void add_sparse(const nanobind::tuple& arrays);

  std::forward_list<BorrowedBuffer> buffers_;
  Table table_;
  std::optional<DenseMatrix> matrix_;
  Lazy<Table> matrix_table_;
};

}  // namespace hornbeam::bindings
