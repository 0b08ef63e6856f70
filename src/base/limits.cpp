#include "base/limits.h"

#include <utility>

#include "base/error.h"

namespace hornbeam {

void check_limit(std::string_view holder, uint64_t count, std::string_view things, int64_t limit) {
  if (std::cmp_less_equal(count, limit)) return;
  refuse(holder, " has ", count, ' ', things, "; the limit is ", limit);
}

void check_table_size(std::string_view table, uint64_t rows, uint64_t features) {
  check_limit(table, rows, "rows", kMaxRows);
  check_limit(table, features, "features", kMaxFeatures);
}

}  // namespace hornbeam
