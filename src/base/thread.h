#pragma once

#include <functional>
#include <thread>

namespace hornbeam {

// A thread that can still throw once memory has run out. Throws OutOfMemory if there is no room for
// it, and std::system_error if the system allows no more threads.
std::thread start_thread(std::function<void()> work);

}  // namespace hornbeam
