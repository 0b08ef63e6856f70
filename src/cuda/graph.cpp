#include "cuda/graph.h"

#include "cuda/device.h"

namespace hornbeam::cuda {
namespace {

constexpr const char* kBuilding = "building a graph";

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const noexcept { cudaGraphDestroy(graph); }
};

}  // namespace

void Chain::add_kernel(const cudaKernelNodeParams& kernel) {
  const cudaGraphNode_t before = last_;
  const bool first = before == nullptr;
  check(cudaGraphAddKernelNode(&last_, graph_, first ? nullptr : &before, first ? 0 : 1, &kernel),
        kBuilding);
}

void Chain::add_loop(const std::function<void(Chain&, cudaGraphConditionalHandle)>& add_body) {
  cudaGraphConditionalHandle condition = 0;
  check(cudaGraphConditionalHandleCreate(&condition, graph_, 1, cudaGraphCondAssignDefault),
        kBuilding);
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  const cudaGraphNode_t before = last_;
  const bool first = before == nullptr;
  check(cudaGraphAddNode(&last_, graph_, first ? nullptr : &before, nullptr, first ? 0 : 1, &loop),
        kBuilding);
  Chain body(loop.conditional.phGraph_out[0]);  // The loop owns it.
  add_body(body, condition);
}

Graph::Graph(const std::function<void(Chain&)>& add_nodes) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), kBuilding);
  const std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, DestroyGraph> owner(graph);
  Chain chain(graph);
  add_nodes(chain);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0), "preparing a graph");
  executable_.reset(executable);
}

void Graph::launch(cudaStream_t stream) const {
  check(cudaGraphLaunch(executable_.get(), stream), "launching a graph");
}

void Graph::Destroy::operator()(cudaGraphExec_t executable) const noexcept {
  if (!forked_from_cuda()) cudaGraphExecDestroy(executable);
}

}  // namespace hornbeam::cuda
