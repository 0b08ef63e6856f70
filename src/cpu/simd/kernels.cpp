// Compiled once for each instruction set. The table is the only symbol that leaves the object.
#include "cpu/kernels.h"

#include "cpu/simd/binning.h"
#include "cpu/simd/gradients.h"
#include "cpu/simd/histogram.h"
#include "cpu/simd/losses.h"
#include "cpu/simd/partition.h"
#include "cpu/simd/predict.h"
#include "cpu/simd/split.h"

namespace hornbeam::cpu {

extern const Kernels HORNBEAM_KERNELS;
const Kernels HORNBEAM_KERNELS = {
    .find_bins = simd::find_bins,
    .derive = simd::derive,
    .find_largest = simd::find_largest,
    .add_sizes = simd::add_sizes,
    .make_narrow = simd::make_narrow,
    .make_wide = simd::make_wide,
    .mark_inactive = simd::mark_inactive,
    .cumulate = simd::cumulate,
    .add_words = simd::add_words,
    .search = simd::search,
    .number_rows = simd::number_rows,
    .partition = simd::partition,
    .sum_leaf = simd::sum_leaf,
    .row_losses = simd::row_losses,
    .add_losses = simd::add_losses,
    .add_tree = simd::add_tree,
    .respond = simd::respond,
};

}  // namespace hornbeam::cpu
