/// Graphs of work. As in CUDA, one may not be used from two threads at once.
#pragma once

#include <memory>
#include <vector>

#include "cpu/runtime/queue.h"
#include "cudart/handles.h"

namespace anywarp::cudart {

struct Event;
struct Graph;

/// A launch with copies of its arguments, to which `asked` points.
struct KernelCall {
  cudaKernelNodeParams asked;
  std::vector<std::vector<std::byte>> arguments;
  std::vector<void*> addresses;
};

struct Work {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  cpu::Task task;
  std::shared_ptr<const KernelCall> kernel;
  std::shared_ptr<Event> event;
  std::shared_ptr<const Graph> child;
};

struct Node {
  Work work;
  std::vector<Node*> after;
  Graph* graph = nullptr;
  cudaGraphNode_t handle = nullptr;
  cudaGraphNode_t original = nullptr;  ///< The node that this is a copy of.
  bool enabled = true;
};

struct Graph {
  Graph() = default;
  Graph(const Graph& other);
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Node& add(Work work, std::vector<Node*> after);
  void remove(const Node& node);
  [[nodiscard]] Node& copy_of(cudaGraphNode_t original) const;
  /// What is enabled, with that of child graphs, in an order that respects every edge. Throws if there is a cycle.
  void append_in_order(std::vector<Work>& all) const;

  std::vector<std::shared_ptr<Node>> nodes;
};

/// These check what they are given, as the calls for a stream do.
Work kernel_work(const cudaKernelNodeParams& asked, bool cooperative = false);
Work freeing_work(void* memory);
Work host_work(cudaHostFn_t function, void* data);

using NodeHandles = Handles<cudaGraphNode_t, Node>;
using GraphHandles = Handles<cudaGraph_t, Graph>;

/// Neighbouring tasks are joined, so that a launch takes few places in a queue.
struct RunnableGraph {
  explicit RunnableGraph(const Graph& from) : graph(from) { plan(); }
  void plan();

  Graph graph;
  std::vector<Work> steps;
};
using RunnableGraphHandles = Handles<cudaGraphExec_t, RunnableGraph>;

}  // namespace anywarp::cudart
