#include "server/loadgen/workload.h"

namespace mutuals::loadgen {
namespace {

// Once this many of its edges are in the graph, a connection removes the oldest before it adds
// more. So the graph stays one size, and a removal rarely overtakes the addition that it undoes.
constexpr size_t kLiveEdges = 10'000;

}  // namespace

Workload::Workload(const Mix& mix, uint64_t seed) : mix_(mix), random_(seed) {
  for (uint32_t i = 0; i < mix.batch_size; ++i) *batch_.add_requests() = mix.suggest;
}

Workload::Call Workload::Next() {
  return std::bernoulli_distribution(mix_.write_fraction)(random_) ? NextWrite() : NextRead();
}

Workload::Call Workload::NextRead() {
  for (auto& request : *batch_.mutable_requests()) request.set_node(Pick(mix_.viewers));
  if (mix_.batch_size == 1) return {false, "SuggestFriends", batch_.requests(0)};
  return {false, "BatchSuggestFriends", batch_};
}

Workload::Call Workload::NextWrite() {
  if (added_.size() * mix_.edges_per_write > kLiveEdges) {
    removal_.mutable_edges()->Swap(added_.front().mutable_edges());
    added_.pop_front();
    return {true, "RemoveEdges", removal_};
  }
  v1::AddEdgesRequest& addition = added_.emplace_back();
  for (uint32_t i = 0; i < mix_.edges_per_write; ++i) {
    v1::Edge& edge = *addition.add_edges();
    edge.set_source(Pick(mix_.endpoints));
    do {
      edge.set_target(Pick(mix_.endpoints));
    } while (edge.target() == edge.source());
  }
  return {true, "AddEdges", addition};
}

const std::string& Workload::Pick(std::span<const std::string> ids) {
  return ids[std::uniform_int_distribution<size_t>(0, ids.size() - 1)(random_)];
}

}  // namespace mutuals::loadgen
