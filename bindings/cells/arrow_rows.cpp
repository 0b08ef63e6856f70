#include "arrow_rows.h"

#include <limits>
#include <utility>

#include "base/error.h"

namespace hornbeam::bindings {

ArrowRows::ArrowRows(ArrowArrayStream& stream) : stream_(stream) {
  check(stream_.get_schema(&stream_, &schema_));
}

void ArrowRows::check(int status) {
  if (status == 0) return;
  const char* reason = stream_.get_last_error(&stream_);
  throw std::runtime_error(reason != nullptr ? reason : "it cannot be read");
}

void ArrowRows::put_column(size_t column, int64_t first, int64_t count, int worker,
                           Block& block) const {
  const Destination& destination = block.columns()[column];
  if (std::cmp_greater_equal(destination.position, schema_.n_children)) {
    refuse("there is no column ", destination.position);
  }
  const std::string_view format = schema_.children[destination.position]->format;
  const ArrowArray& array = *batch_.children[destination.position];
  const int64_t start = batch_.offset + array.offset + used_;
  const auto* validity =
      array.null_count == 0 ? nullptr : static_cast<const uint8_t*>(array.buffers[0]);
  const auto is_present = [&](int64_t row) {
    return validity == nullptr || (validity[(start + row) / 8] >> (start + row) % 8 & 1) != 0;
  };
  if (format == "g" && destination.values != nullptr) {
    const double* values = static_cast<const double*>(array.buffers[1]) + start;
    for (int64_t row = 0; row < count; ++row) {
      destination.values[first + row] =
          is_present(row) ? values[row] : std::numeric_limits<double>::quiet_NaN();
    }
  } else if (format == "u") {
    const int32_t* starts = static_cast<const int32_t*>(array.buffers[1]) + start;
    const auto* text = static_cast<const char*>(array.buffers[2]);
    block.put<false>(worker, column, first, count, [&](int64_t row) {
      const int32_t size = is_present(row) ? starts[row + 1] - starts[row] : 0;
      return std::string_view(text + starts[row], size);
    });
  } else {
    refuse("Arrow's format ", format, " is not read");
  }
}

bool ArrowRows::fill(Block& block) {
  constexpr int64_t kLeastSharedCells = 1 << 16;
  const int64_t columns = std::ssize(block.columns());
  for (int64_t done = 0; done < block.rows();) {
    if (used_ == batch_.length) {
      block.workers().check_interrupt();
      batch_.reset();
      used_ = batch_.length = 0;
      check(stream_.get_next(&stream_, &batch_));
      if (batch_.release == nullptr) return false;
    }
    const int64_t count = std::min(block.rows() - done, batch_.length - used_);
    block.workers().run_if(
        count * columns >= kLeastSharedCells, columns,
        [&](int64_t column, int worker) { put_column(column, done, count, worker, block); });
    done += count;
    used_ += count;
  }
  return true;
}

}  // namespace hornbeam::bindings
