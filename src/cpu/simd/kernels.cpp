// Compiled once for each instruction set. The table is the only symbol that leaves the object.
#include "cpu/kernels.h"

#include "cpu/simd/binning.h"
#include "cpu/simd/bitmaps.h"
#include "cpu/simd/gradients.h"
#include "cpu/simd/histogram.h"
#include "cpu/simd/leaves.h"
#include "cpu/simd/losses.h"
#include "cpu/simd/partition.h"
#include "cpu/simd/predict.h"
#include "cpu/simd/ranking.h"
#include "cpu/simd/sampling.h"
#include "cpu/simd/shap.h"
#include "cpu/simd/split.h"
#include "cpu/simd/sweep.h"

namespace hornbeam::cpu {

extern const Kernels HORNBEAM_KERNELS;
const Kernels HORNBEAM_KERNELS = {
    .find_bins = simd::find_bins,
    .find_rounded_bins = simd::find_rounded_bins,
    .derive = simd::derive,
    .find_largest = simd::find_largest,
    .add_sizes = simd::add_sizes,
    .make_narrow = simd::make_narrow,
    .make_wide = simd::make_wide,
    .mark_active = simd::mark_active,
    .add_spread = simd::add_spread,
    .order_keys = simd::order_keys,
    .pull_query = simd::pull_query,
    .count_buckets = simd::count_buckets,
    .thin_rows = simd::thin_rows,
    .cumulate = simd::cumulate,
    .add_words = simd::add_words,
    .search = simd::search,
    .mark_promising = simd::mark_promising,
    .bitmap_sparseness = simd::kBitmapSparseness,
    .split_bitmap = simd::split_bitmap,
    .split_list = simd::split_list,
    .list_rows = simd::list_rows,
    .tag_rows = simd::tag_rows,
    .sum_by_tag = simd::sum_by_tag,
    .add_by_tag = simd::add_by_tag,
    .add_shap = simd::add_shap,
    .add_shap_pairs = simd::add_shap_pairs,
    .row_losses = simd::row_losses,
    .add_losses = simd::add_losses,
    .slice_codes = simd::slice_codes,
    .add_sliced = simd::add_sliced,
    .sweeper = simd::kSweeper,
    .respond = simd::respond,
};

}  // namespace hornbeam::cpu
