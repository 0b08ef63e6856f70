#include "api/device.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/processor.h"
#include "cuda/cuda_backend.h"

namespace hornbeam {
namespace {

void check_jobs(const Params& params) {
  if (params.n_jobs.value_or(-1) == 0) refuse("n_jobs must not be 0; use None or -1 for all cores");
}

}  // namespace

Device named_device(const Params& params) {
  constexpr std::string_view kNumbered = "cuda:";
  const std::string_view name = params.device;
  check_jobs(params);
  Device device{Device::Kind::kCard, 0, 1};
  if (name == "cpu" || name == "auto") {
    device.kind = name == "cpu" ? Device::Kind::kCpu : Device::Kind::kAuto;
    return device;
  }
  bool known = name == "cuda";
  if (name.starts_with(kNumbered)) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + kNumbered.size(), end, device.card);
    known = parsed.ec == std::errc() && parsed.ptr == end && device.card >= 0;
  }
  if (!known) refuse(R"(device must be "auto", "cpu", "cuda" or "cuda:N"; got ")", name, '"');
  cuda::require_device(device.card);
  return device;
}

Device usable_device(const Params& params) {
  Device device = named_device(params);
  device.threads = thread_count(params);
  device.has_spare_core = params.n_jobs.word == kNumber && device.threads < available_threads();
  return device;
}

int thread_count(const Params& params) {
  check_jobs(params);
  const auto jobs = static_cast<int>(params.n_jobs.value_or(-1));
  return jobs > 0 ? jobs : std::max(1, available_threads() + 1 + jobs);
}

}  // namespace hornbeam
