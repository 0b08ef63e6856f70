#include "cpu/bundles.h"

#include <algorithm>
#include <array>

namespace hornbeam::cpu {
namespace {

constexpr int32_t kByteCodes = 256;
// Unfolding a joint tally costs about as much as adding a few hundred rows.
constexpr int64_t kRowsWorthJoining = 2048;
constexpr int32_t kMostMemberCodes = 64;
// One-hot columns are neighbours, so only the latest digits are tried.
constexpr size_t kOpenDigits = 32;

using Bitmap = std::vector<uint64_t>;

bool overlap(const Bitmap& a, const Bitmap& b) {
  return !std::ranges::equal(a, b, [](uint64_t x, uint64_t y) { return (x & y) == 0; });
}

std::vector<Digit> make_digits(const Kernels& kernels, const BinnedMatrix& bins,
                               std::span<const int32_t> features, std::span<const UsualCode> usual,
                               Workers& workers) {
  struct Open {
    size_t digit;
    Bitmap unusual;
  };
  std::vector<Digit> digits;
  std::vector<Open> open;
  for (const int32_t feature : features) {
    const int32_t codes = bins.features[feature].used_codes();
    workers.check_interrupt();
    Member member{feature, usual[feature].code, 1};
    if (bins.rows >= kRowsWorthJoining && codes <= kMostMemberCodes &&
        3 * usual[feature].share >= 1) {
      Bitmap unusual = unusual_rows(kernels, bins, feature, member.usual_code);
      const auto home = std::find_if(open.rbegin(), open.rend(), [&](const Open& other) {
        return digits[other.digit].radix + codes - 1 <= kByteCodes &&
               !overlap(other.unusual, unusual);
      });
      if (home != open.rend()) {
        Digit& digit = digits[home->digit];
        member.first_value = digit.radix;
        digit.members.push_back(member);
        digit.radix += codes - 1;
        std::ranges::transform(unusual, home->unusual, home->unusual.begin(), std::bit_or());
        continue;
      }
      if (open.size() == kOpenDigits) open.erase(open.begin());
      open.push_back({digits.size(), std::move(unusual)});
    }
    digits.push_back({{member}, codes});
  }
  return digits;
}

}  // namespace

UsualCode guess_usual_code(const BinnedMatrix& bins, int32_t feature) {
  constexpr int64_t kProbes = 256;
  if (bins.code_bytes > 1 || bins.rows == 0) return {};
  std::array<int32_t, kByteCodes> counts{};
  for (int64_t i = 0; i < kProbes; ++i) ++counts[bins.column(feature)[i * bins.rows / kProbes]];
  const auto* most =
      std::max_element(counts.begin(), counts.begin() + bins.features[feature].used_codes());
  return {static_cast<int32_t>(most - counts.begin()), static_cast<double>(*most) / kProbes};
}

Bitmap unusual_rows(const Kernels& kernels, const BinnedMatrix& bins, int32_t feature,
                    int32_t usual_code) {
  const int64_t words = bins.padded_rows / kRowGroup;
  const uint8_t* column = bins.column(feature);
  Bitmap below(words, ~uint64_t{0});
  below.back() >>= bins.padded_rows - bins.rows;
  Bitmap above(words);
  kernels.split_bitmap(below.data(), words, column, 1, {{usual_code, 0}}, above.data());
  if (usual_code == 0) return above;
  Bitmap usual(words);
  kernels.split_bitmap(below.data(), words, column, 1, {{usual_code - 1, 0}}, usual.data());
  std::ranges::transform(above, below, above.begin(), std::bit_or());
  return above;
}

std::vector<Bundle> bundle_features(const Kernels& kernels, const BinnedMatrix& bins,
                                    std::span<const int32_t> features,
                                    std::span<const UsualCode> usual, Workers& workers) {
  std::vector<Digit> digits = make_digits(kernels, bins, features, usual, workers);
  std::ranges::stable_sort(digits, {}, &Digit::radix);
  std::vector<Bundle> bundles;
  int32_t joint_codes = kByteCodes;
  for (Digit& digit : digits) {
    if (bins.rows < kRowsWorthJoining || joint_codes * digit.radix > kByteCodes) {
      bundles.emplace_back();
      joint_codes = 1;
    }
    joint_codes = std::min(kByteCodes, joint_codes * digit.radix);
    bundles.back().push_back(std::move(digit));
  }
  return bundles;
}

}  // namespace hornbeam::cpu
