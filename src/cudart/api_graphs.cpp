// The runtime API for building, reading and launching graphs.
#include <algorithm>

#include "cudart/arrays.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;

namespace {

Graph& graph_of(cudaGraph_t handle) { return *GraphHandles::all().get(handle, cudaErrorInvalidValue); }
Node& node_of(cudaGraphNode_t handle) { return *NodeHandles::all().get(handle, cudaErrorInvalidValue); }
RunnableGraph& runnable_of(cudaGraphExec_t handle) {
  return *RunnableGraphHandles::all().get(handle, cudaErrorInvalidValue);
}

Node& node_in(const Graph& graph, cudaGraphNode_t handle) {
  require(node_of(handle).graph == &graph, cudaErrorInvalidValue, "the node belongs to another graph");
  return node_of(handle);
}

Work work_of(const cudaKernelNodeParams* what) { return kernel_work(in(what)); }
Work work_of(const cudaMemcpy3DParms* what) { return {cudaGraphNodeTypeMemcpy, prepare(describe_copy(what))}; }
Work work_of(const cudaHostNodeParams* what) { return host_work(in(what).fn, in(what).userData); }
Work work_of(const cudaMemsetParams* what) {
  const auto& [to, pitch, value, unit, width, height] = in(what);
  require(unit == 1 || unit == 2 || unit == 4, cudaErrorInvalidValue, "an element has 1, 2 or 4 bytes, not {}", unit);
  return {cudaGraphNodeTypeMemset,
          prepare(Fill{{to, height > 1 ? pitch : width * unit}, {width * unit, height}, value, unit})};
}

cudaError_t add_node(const char* name, ANYWARP_NEW_NODE, const std::function<Work()>& make) {
  return call(name, [&] {
    cudaGraphNode_t& result = out(node);
    std::vector<Node*> earlier(count);
    for (size_t i = 0; i < count; ++i) earlier[i] = &node_in(graph_of(graph), (&in(after))[i]);
    result = graph_of(graph).add(make(), std::move(earlier)).handle;
  });
}

void replace_work(Node& node, Work work) {
  require(node.work.type == work.type, cudaErrorInvalidValue, "the node is of another type");
  node.work = std::move(work);
}

template <typename Parameters>
cudaError_t set_work(const char* name, cudaGraphNode_t node, const Parameters* what) {
  return call(name, [&] { replace_work(node_of(node), work_of(what)); });
}

template <typename Parameters>
cudaError_t set_work(const char* name, cudaGraphExec_t runnable, cudaGraphNode_t node, const Parameters* what) {
  return call(name, [&] {
    replace_work(runnable_of(runnable).graph.copy_of(node), work_of(what));
    runnable_of(runnable).plan();
  });
}

/// With no place for them, only the count is told.
void tell(const std::vector<Node*>& found, cudaGraphNode_t* nodes, cudaGraphEdgeData* kinds, size_t* count) {
  for (size_t i = 0; nodes && i < out(count); ++i) {
    nodes[i] = i < found.size() ? found[i]->handle : nullptr;
    if (kinds) kinds[i] = {};
  }
  out(count) = nodes ? std::min(out(count), found.size()) : found.size();
}

std::vector<Node*> nodes_that(const Graph& graph, const std::function<bool(const Node&)>& are_wanted) {
  std::vector<Node*> found;
  for (const auto& node : graph.nodes) {
    if (are_wanted(*node)) found.push_back(node.get());
  }
  return found;
}

cudaGraphExecUpdateResult compare(const Graph& old, const Graph& next) {
  if (old.nodes.size() != next.nodes.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  std::map<const Node*, const Node*> twins;
  for (size_t i = 0; i < old.nodes.size(); ++i) twins[old.nodes[i].get()] = next.nodes[i].get();
  for (const auto& [before, now] : twins) {
    if (!std::ranges::equal(before->after, now->after, {}, [&](const Node* earlier) { return twins.at(earlier); }))
      return cudaGraphExecUpdateErrorTopologyChanged;
    if (before->work.type != now->work.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  return cudaGraphExecUpdateSuccess;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, cudaErrorInvalidValue, "the flags are {}", flags);
    out(graph) = GraphHandles::all().add(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) {
  return call(__func__, [&] { out(copy) = GraphHandles::all().add(std::make_shared<Graph>(graph_of(graph))); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call(__func__, [&] { GraphHandles::all().remove(graph, cudaErrorInvalidValue); });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ANYWARP_NODE_FUNCTIONS(Kind, Parameters)                                                 \
  cudaError_t cudaGraphAdd##Kind##Node(ANYWARP_NEW_NODE, const Parameters* what) {               \
    return add_node(__func__, node, graph, after, count, [&] { return work_of(what); });         \
  }                                                                                              \
  cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node, const Parameters* what) {     \
    return set_work(__func__, node, what);                                                       \
  }                                                                                              \
  cudaError_t cudaGraphExec##Kind##NodeSetParams(cudaGraphExec_t runnable, cudaGraphNode_t node, \
                                                 const Parameters* what) {                       \
    return set_work(__func__, runnable, node, what);                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
ANYWARP_NODE_FUNCTIONS(Kernel, cudaKernelNodeParams)
ANYWARP_NODE_FUNCTIONS(Memcpy, cudaMemcpy3DParms)
ANYWARP_NODE_FUNCTIONS(Memset, cudaMemsetParams)
ANYWARP_NODE_FUNCTIONS(Host, cudaHostNodeParams)

cudaError_t cudaGraphAddMemcpyNode1D(ANYWARP_NEW_NODE, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node(__func__, node, graph, after, count, [&] {
    return Work{cudaGraphNodeTypeMemcpy, prepare(Copy{{to, bytes}, {from, bytes}, {bytes}, kind})};
  });
}

cudaError_t cudaGraphAddChildGraphNode(ANYWARP_NEW_NODE, cudaGraph_t child) {
  return add_node(__func__, node, graph, after, count, [&] {
    return Work{.type = cudaGraphNodeTypeGraph, .child = std::make_shared<Graph>(graph_of(child))};
  });
}

cudaError_t cudaGraphAddEmptyNode(ANYWARP_NEW_NODE) {
  return add_node(__func__, node, graph, after, count, [] { return Work(); });
}

cudaError_t cudaGraphAddEventRecordNode(ANYWARP_NEW_NODE, cudaEvent_t event) {
  return add_node(__func__, node, graph, after, count,
                  [&] { return Work{.type = cudaGraphNodeTypeEventRecord, .event = EventHandles::all().get(event)}; });
}

cudaError_t cudaGraphAddEventWaitNode(ANYWARP_NEW_NODE, cudaEvent_t event) {
  return add_node(__func__, node, graph, after, count,
                  [&] { return Work{.type = cudaGraphNodeTypeWaitEvent, .event = EventHandles::all().get(event)}; });
}

cudaError_t cudaGraphAddMemAllocNode(ANYWARP_NEW_NODE, cudaMemAllocNodeParams* what) {
  return add_node(__func__, node, graph, after, count, [&] {
    const cudaError_t status = cudaMalloc(&out(what).dptr, out(what).bytesize);
    require(status == cudaSuccess, status, "its memory could not be allocated");
    return Work{cudaGraphNodeTypeMemAlloc};
  });
}

cudaError_t cudaGraphAddMemFreeNode(ANYWARP_NEW_NODE, void* memory) {
  return add_node(__func__, node, graph, after, count, [&] { return freeing_work(memory); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return call(__func__, [&] { node_of(node).graph->remove(node_of(node)); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*kinds*/, size_t count) {
  return call(__func__, [&] {
    for (size_t i = 0; i < count; ++i) {
      Node& earlier = node_in(graph_of(graph), (&in(from))[i]);
      std::vector<Node*>& after = node_in(graph_of(graph), (&in(to))[i]).after;
      require(std::ranges::count(after, &earlier) == 0, cudaErrorInvalidValue, "the edge is there already");
      after.push_back(&earlier);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*kinds*/, size_t count) {
  return call(__func__, [&] {
    for (size_t i = 0; i < count; ++i)
      require(std::erase(node_in(graph_of(graph), (&in(to))[i]).after, &node_of((&in(from))[i])) > 0,
              cudaErrorInvalidValue, "there is no such edge");
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call(__func__, [&] {
    tell(nodes_that(graph_of(graph), [](const Node& /*node*/) { return true; }), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call(__func__, [&] {
    tell(nodes_that(graph_of(graph), [](const Node& node) { return node.after.empty(); }), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* kinds,
                              size_t* count) {
  return call(__func__, [&] {
    std::vector<Node*> starts;
    std::vector<Node*> ends;
    for (const auto& node : graph_of(graph).nodes) {
      starts.insert(starts.end(), node->after.begin(), node->after.end());
      ends.resize(starts.size(), node.get());
    }
    size_t room = out(count);
    tell(starts, from, kinds, &room);
    tell(ends, to, nullptr, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* kinds,
                                         size_t* count) {
  return call(__func__, [&] { tell(node_of(node).after, nodes, kinds, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* kinds,
                                           size_t* count) {
  return call(__func__, [&] {
    const Node& own = node_of(node);
    tell(nodes_that(*own.graph, [&](const Node& other) { return std::ranges::count(other.after, &own) > 0; }), nodes,
         kinds, count);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call(__func__, [&] { out(type) = node_of(node).work.type; });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node, cudaGraph_t clone) {
  return call(__func__, [&] { out(twin) = graph_of(clone).copy_of(node).handle; });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* what) {
  return call(__func__, [&] {
    require(node_of(node).work.kernel != nullptr, cudaErrorInvalidValue,
            "the node launches no kernel of the program's");
    out(what) = node_of(node).work.kernel->asked;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long flags) {
  return call(__func__, [&] {
    // A graph's memory is allocated once, and its nodes run in turn, so neither flag has anything to change.
    require((flags & ~static_cast<unsigned long long>(cudaGraphInstantiateFlagAutoFreeOnLaunch |
                                                      cudaGraphInstantiateFlagUseNodePriority)) == 0,
            cudaErrorNotSupported, "the CPU device does not support the flags {}", flags);
    out(runnable) = RunnableGraphHandles::all().add(std::make_shared<RunnableGraph>(graph_of(graph)));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(runnable, graph, flags);
}

/// It is in the device's memory already.
cudaError_t cudaGraphUpload(cudaGraphExec_t runnable, cudaStream_t stream) {
  return call(__func__, [&] {
    runnable_of(runnable);
    Stream::from(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  return call(__func__, [&] {
    const std::shared_ptr<Stream> own = Stream::from(stream);
    for (const Work& step : runnable_of(runnable).steps) {
      if (step.type == cudaGraphNodeTypeEventRecord) {
        own->record(*step.event);
      } else if (step.type == cudaGraphNodeTypeWaitEvent) {
        own->wait_for(snapshot(*step.event));
      } else {
        own->submit(step);
      }
    }
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t runnable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return call(__func__, [&] {
    RunnableGraph& old = runnable_of(runnable);
    const Graph& next = graph_of(graph);
    out(outcome) = {compare(old.graph, next)};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure,
            "the graph has other nodes or edges");
    for (size_t i = 0; i < next.nodes.size(); ++i) old.graph.nodes[i]->work = next.nodes[i]->work;
    old.plan();
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t runnable, cudaGraphNode_t node, unsigned enabled) {
  return call(__func__, [&] {
    Node& own = runnable_of(runnable).graph.copy_of(node);
    require(own.work.type <= cudaGraphNodeTypeMemset, cudaErrorInvalidValue,
            "only a launch, a copy or a fill can be switched");
    own.enabled = enabled != 0;
    runnable_of(runnable).plan();
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) {
  return call(__func__, [&] { RunnableGraphHandles::all().remove(runnable, cudaErrorInvalidValue); });
}
