#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

namespace hornbeam {

// The caller's data, parameters or model file cannot be used.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// The requested device is absent or has failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member only holds the text.
  explicit OutOfMemory(const std::string& text) : text_(text) {}
  const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;  // Copies without throwing, as an exception must.
};

template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // Or a lack of memory would cut the text short in silence.
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw InputError(message(parts...));
}

}  // namespace hornbeam
