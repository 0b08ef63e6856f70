#include "api/row_jobs.h"

#include <algorithm>
#include <cmath>

#include "api/device.h"
#include "api/real_machine.h"
#include "backend/prediction.h"
#include "base/error.h"
#include "cuda/cuda_backend.h"

namespace hornbeam {
namespace {

void check_shapes(const Model& model, int64_t rows, int64_t columns,
                  std::span<const double> margins, const char* name) {
  if (columns != model.features) {
    // scikit-learn's estimator checks look for this wording.
    refuse(name, " has ", columns, " features, but hornbeam is expecting ", model.features,
           " features as input");
  }
  if (!margins.empty() && std::ssize(margins) != rows * model.outputs()) {
    refuse("base_margin must have ", model.outputs(), " for each of ", rows, " rows; got ",
           margins.size(), " in all");
  }
}

void check_finite(std::span<const double> margins) {
  const auto is_finite = [](double margin) { return std::isfinite(margin); };
  if (!std::ranges::all_of(margins, is_finite)) refuse("base_margin must be finite");
}

}  // namespace

Inputs::Inputs(const Model& model, const Table& table, std::span<const double> margins,
               const char* name)
    : table_(table) {
  check_shapes(model, table.rows, table.features(), margins, name);
  if (table.card < 0) check_finite(margins);
  if (!model.encodings.empty()) encoded_ = encoded_inputs(model, table);
}

void check_inputs(const Model& model, const DenseMatrix& matrix, std::span<const double> margins) {
  check_shapes(model, matrix.rows, matrix.columns, margins, "X");
  check_finite(margins);
}

bool allows_cpu(const Params& params) {
  return !params.device.starts_with("cuda") && named_device(params).kind != Device::Kind::kCard;
}

Device device_for(int64_t rows, double least_row_seconds, const Params& params) {
  constexpr double kShorterThanWakingThreads = 4e-7;
  constexpr double kShorterThanACardsCall = 2e-5;
  const double seconds = static_cast<double>(rows) * least_row_seconds;
  Device device =
      seconds < kShorterThanWakingThreads ? named_device(params) : usable_device(params);
  if (device.kind == Device::Kind::kAuto && seconds < kShorterThanACardsCall) {
    device.kind = Device::Kind::kCpu;
  }
  return device;
}

std::string run_rows(const RowWork& work, const Device& device, RowPaces& paces) {
  const Table& inputs = work.all.inputs;
  if (inputs.rows == 0) return {};
  if (inputs.card >= 0 || device.kind == Device::Kind::kCard) {
    work.on_card(inputs.card >= 0 ? inputs.card : device.card, work.all);
  } else if (device.kind == Device::Kind::kCpu) {
    work.on_cpu(work.all);
  } else {
    return run_on_faster_device(work, device, paces, process_fleet());
  }
  return {};
}

bool works_on_card(int card, const Params& params) {
  const Device device = named_device(params);
  if (device.kind == Device::Kind::kCpu) return false;
  if (params.device.starts_with("cuda:") && device.card != card) {
    refuse("X is on ", card_name(card), ", but device is \"", params.device, '"');
  }
  try {
    cuda::require_device(card);
    return true;
  } catch (const DeviceError&) {
    if (device.kind == Device::Kind::kCard) throw;
    return false;
  }
}

}  // namespace hornbeam
