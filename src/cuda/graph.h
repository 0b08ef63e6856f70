// Records launches once, to be replayed with one call.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <type_traits>

#include "cuda/stream.h"

namespace hornbeam::cuda {

// The streams that take a graph's launches. Nothing ever runs on them.
class Recording {
 public:
  cudaStream_t stream() const { return stream_.get(); }

  // Adds a loop. What `record_body` puts on the stream that it is given runs at least once, and
  // repeats until one of its kernels sets the condition to zero.
  void add_loop(const std::function<void(cudaStream_t, cudaGraphConditionalHandle)>& record_body);

 private:
  OwnedStream stream_ = create_stream();
  OwnedStream body_stream_ = create_stream();
};

class Graph {
 public:
  explicit Graph(const std::function<void(Recording&)>& record);

  void launch(Stream& stream) const;

 private:
  struct Destroy {
    void operator()(cudaGraphExec_t executable) const noexcept;
  };

  std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, Destroy> executable_;
};

}  // namespace hornbeam::cuda
