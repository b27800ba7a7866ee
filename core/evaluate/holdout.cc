#include "core/evaluate/holdout.h"

namespace mutuals::evaluate {

Holdout::Holdout(const EdgeList& list, const Split& split)
    : list_(list),
      edges_per_step_(split.edges_per_step),
      graph_(list.Build(split.roles, split.by_time())) {
  for (size_t i = 0; i < split.roles.size(); ++i) {
    if (split.roles[i] == Role::kHidden) order_.push_back(i);
  }
  if (split.by_time())
    std::ranges::stable_sort(order_, {}, [&](size_t edge) { return list.times[edge]; });
  BeginStep();
}

bool Holdout::NextStep() {
  if (end_ == order_.size()) return false;
  std::vector<graph::Change> changes;
  for (const size_t edge : std::span(order_).subspan(begin_, end_ - begin_)) {
    changes.push_back({.source = list_.ids[list_.edges[edge].source],
                       .target = list_.ids[list_.edges[edge].target],
                       .time = graph::ToTime(list_.SecondOf(edge))});
  }
  graph_->Apply(changes);
  BeginStep();
  return true;
}

void Holdout::BeginStep() {
  view_ = graph_->Publish();
  begin_ = end_;
  end_ = edges_per_step_ == 0 ? order_.size() : std::min(end_ + edges_per_step_, order_.size());
  while (end_ < order_.size() && list_.times[order_[end_]] == list_.times[order_[end_ - 1]]) ++end_;

  hidden_.clear();
  for (size_t i = begin_; i < end_; ++i) {
    const Edge edge = hidden_.emplace_back(list_.edges[order_[i]]);
    if (list_.kind == graph::Kind::kFriends) hidden_.push_back({edge.target, edge.source});
  }
  std::ranges::sort(hidden_);
}

size_t Holdout::ShareOf(size_t total) const {
  if (total >= 2 * order_.size()) return total;
  return total * end_ / order_.size() - total * begin_ / order_.size();
}

std::span<const Edge> Holdout::HiddenFrom(Node viewer) const {
  return {std::ranges::lower_bound(hidden_, viewer, {}, &Edge::source),
          std::ranges::upper_bound(hidden_, viewer, {}, &Edge::source)};
}

std::vector<Node> Holdout::DrawViewers(size_t count, Random& random) const {
  std::vector<Node> viewers;
  for (const Edge edge : hidden_) {
    if (viewers.empty() || viewers.back() != edge.source) viewers.push_back(edge.source);
  }
  KeepSample(viewers, count, random);
  return viewers;
}

}  // namespace mutuals::evaluate
