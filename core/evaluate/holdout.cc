#include "core/evaluate/holdout.h"

namespace mutuals::evaluate {
namespace {

// Hides exactly `count` of the edges that are `eligible`, each as likely as another.
template <typename Eligible>
void HideAtRandom(std::span<Role> roles, size_t count, Random& random, Eligible eligible) {
  size_t left = 0;
  for (size_t i = 0; i < roles.size(); ++i) left += eligible(i);
  for (size_t i = 0; count > 0; ++i) {
    if (!eligible(i) || random() % left-- >= count) continue;
    roles[i] = Role::kHidden;
    --count;
  }
}

double TimeOfNthLatest(const EdgeList& list, size_t n) {
  std::vector<double> times = list.times;
  std::ranges::nth_element(times, times.end() - n);
  return *(times.end() - n);
}

}  // namespace

bool HasLatestEdges(const EdgeList& list) {
  const size_t count = std::max<size_t>(list.edges.size() / kFolds, 1);
  return TimeOfNthLatest(list, (count + 1) / 2) >
         TimeOfNthLatest(list, std::min(2 * count + 1, list.edges.size()));
}

std::vector<Role> HideForTest(const EdgeList& list, Random& random) {
  std::vector<Role> roles(list.edges.size(), Role::kVisible);
  size_t count = roles.size() / kFolds;
  if (list.times.empty() || count == 0) {
    HideAtRandom(roles, count, random, [](size_t /*edge*/) { return true; });
    return roles;
  }
  const double cut = TimeOfNthLatest(list, count);
  for (size_t i = 0; i < roles.size(); ++i) {
    if (list.times[i] <= cut) continue;
    roles[i] = Role::kHidden;
    --count;
  }
  HideAtRandom(roles, count, random, [&](size_t edge) { return list.times[edge] == cut; });
  return roles;
}

std::vector<Role> HideForFitting(std::span<const Role> test, Random& random) {
  std::vector<Role> roles(test.size());
  std::ranges::transform(test, roles.begin(),
                         [](Role role) { return role == Role::kVisible ? role : Role::kAbsent; });
  HideAtRandom(roles, std::ranges::count(roles, Role::kVisible) / kFolds, random,
               [&](size_t edge) { return test[edge] == Role::kVisible; });
  return roles;
}

Holdout::Holdout(const EdgeList& list, std::span<const Role> roles)
    : graph_(list.Build(roles)), view_(graph_->Publish()) {
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != Role::kHidden) continue;
    const Edge edge = hidden_.emplace_back(list.edges[i]);
    if (list.kind == graph::Kind::kFriends) hidden_.push_back({edge.target, edge.source});
  }
  std::ranges::sort(hidden_);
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
