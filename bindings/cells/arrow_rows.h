// Rows of doubles and texts from Arrow's C stream interface, as DuckDB gives a query's.
#pragma once

#include "block.h"

namespace hornbeam::bindings {

// These three are Arrow's stable ABI. Each is released by its own function, unless that is null.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

template <class Part>
struct Released : Part {
  Released() : Part{} {}
  ~Released() { reset(); }
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;

  void reset() {
    if (this->release != nullptr) this->release(this);
  }
};

// The stream's own failures are thrown as std::runtime_error.
class ArrowRows : public RowSource {
 public:
  // The stream must outlive this.
  explicit ArrowRows(ArrowArrayStream& stream);

  bool fill(Block& block) override;

 private:
  void check(int status);
  void put_column(size_t column, int64_t first, int64_t count, int worker, Block& block) const;

  ArrowArrayStream& stream_;
  Released<ArrowSchema> schema_;
  Released<ArrowArray> batch_;
  int64_t used_ = 0;  // Rows of the batch.
};

}  // namespace hornbeam::bindings
