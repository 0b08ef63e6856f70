#pragma once

#include <nanobind/nanobind.h>

#include "api/hornbeam.h"

namespace hornbeam::bindings {

// Thrown when a signal handler has raised. Python already holds the handler's exception.
struct Interrupted {};

// Lets other Python threads run for as long as it lives. Unlike nanobind's guard, it does not
// abort the process if the interpreter exits meanwhile.
class ReleasedGil {
 public:
  ReleasedGil();
  ~ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  // Runs Python's signal handlers. It must not outlive this object.
  InterruptCheck interrupt_check() const;

  // Calls back into Python, on the thread that made this object.
  template <class Call>
  auto holding_gil(Call call) const {
    const Retaken retaken(thread_);
    return call();
  }

 private:
  struct Retaken {
    explicit Retaken(PyThreadState* thread);
    ~Retaken();
    Retaken(const Retaken&) = delete;
    Retaken& operator=(const Retaken&) = delete;
  };

  PyThreadState* thread_;
};

// Calls work(interrupt_check). Brief work keeps the GIL: to take it back from a busy thread could
// take a thousand times as long as the work.
template <class Work>
auto with_gil_if(bool is_brief, Work work) {
  if (is_brief) return work(InterruptCheck());
  const ReleasedGil released;
  return work(released.interrupt_check());
}

}  // namespace hornbeam::bindings
