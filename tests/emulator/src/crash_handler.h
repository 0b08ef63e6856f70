// Explains the segmentation faults that protected device memory causes.
#pragma once

namespace hornbeam::emulator {

// A fault in a kernel becomes cudaErrorIllegalAddress. Any other goes on to the previous handler,
// after a message if host code touched device memory. Only the first call has an effect.
void install_crash_handler();

}  // namespace hornbeam::emulator
