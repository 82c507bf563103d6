#include "cudart/graph.h"

#include <algorithm>
#include <unordered_map>

namespace anywarp::cudart {

Graph::Graph(const Graph& other) {
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : other.nodes) {
    Node& copy = add(node->work, node->after);
    copy.original = node->handle;
    copies[node.get()] = &copy;
  }
  for (const auto& node : nodes) {
    for (Node*& earlier : node->after) earlier = copies[earlier];
  }
}

Graph::~Graph() {
  for (const auto& node : nodes) NodeHandles::all().forget(node->handle);
}

Node& Graph::add(Work work, std::vector<Node*> after) {
  const auto& node = nodes.emplace_back(std::make_shared<Node>(Node{std::move(work), std::move(after), this}));
  node->handle = NodeHandles::all().add(node);
  return *node;
}

void Graph::remove(const Node& node) {
  for (const auto& other : nodes) std::erase(other->after, &node);
  NodeHandles::all().forget(node.handle);
  std::erase_if(nodes, [gone = &node](const auto& other) { return other.get() == gone; });
}

Node& Graph::copy_of(cudaGraphNode_t original) const {
  const auto found = std::ranges::find_if(nodes, [&](const auto& node) { return node->original == original; });
  require(original && found != nodes.end(), cudaErrorInvalidValue, "the graph has no copy of that node");
  return **found;
}

void Graph::append_in_order(std::vector<Work>& all) const {
  std::unordered_map<const Node*, std::vector<const Node*>> followers;
  std::unordered_map<const Node*, std::size_t> arrived;
  std::vector<const Node*> ready;
  for (const auto& node : nodes) {
    if (node->after.empty()) ready.push_back(node.get());
    for (const Node* earlier : node->after) followers[earlier].push_back(node.get());
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    const Node& node = *ready[next];
    if (node.work.child) {
      node.work.child->append_in_order(all);
    } else if (node.enabled) {
      all.push_back(node.work);
    }
    for (const Node* later : followers[&node]) {
      if (++arrived[later] == later->after.size()) ready.push_back(later);
    }
  }
  require(ready.size() == nodes.size(), cudaErrorInvalidValue, "the graph has a cycle");
}

void RunnableGraph::plan() {
  std::vector<Work> all;
  graph.append_in_order(all);
  steps.clear();
  std::shared_ptr<std::vector<cpu::Task>> run;
  for (Work& work : all) {
    if (work.event) {
      steps.push_back(std::move(work));
      run.reset();
    } else if (work.task) {
      if (!run) {
        run = std::make_shared<std::vector<cpu::Task>>();
        steps.push_back({cudaGraphNodeTypeGraph, [run] {
                           for (const cpu::Task& task : *run) task();
                         }});
      }
      run->push_back(std::move(work.task));
    }
  }
}

}  // namespace anywarp::cudart
