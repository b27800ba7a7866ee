// A graph and its model, changed together.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "core/rank/pair.h"
#include "tests/core/ask_core.h"
#include "tests/core/generator.h"
#include "tests/core/model.h"
#include "tests/core/same_graph.h"

namespace mutuals::test {

struct CheckedGraph {
  explicit CheckedGraph(graph::Kind kind) : graph(kind), model(kind), view(graph.Publish()) {}

  void Commit(const std::vector<graph::Change>& changes) {
    // Every other write has its ids looked up beforehand, in a view that is by then out of date.
    std::vector<std::string_view> ids;
    if (earlier) {
      for (const graph::Change& change : changes)
        ids.insert(ids.end(), {change.source, change.target});
    }
    std::vector<std::optional<graph::Node>> found(ids.size());
    if (earlier) earlier->FindAll(ids, found);
    EXPECT_EQ(graph.Apply(changes, found), model.Apply(changes));
    earlier = earlier ? nullptr : view;
    view = graph.Publish();
  }

  void CommitRandom(Generator& generator, size_t count, int percent_removals) {
    std::vector<graph::Change> changes(count);
    for (graph::Change& change : changes) change = generator.AnyChange(model, percent_removals);
    Commit(changes);
  }

  // Moves the clock, drops the snoozes that have ended, and replaces the policy.
  void ChangeTimeAndPolicy(Generator& generator) {
    const graph::Time time = graph::Time() + generator.AnyTime().time_since_epoch() / 2;
    graph.SetTime(time);
    model.SetTime(time);
    EXPECT_EQ(graph.DropExpiredSnoozes(time, SIZE_MAX), model.DropExpiredSnoozes(time));
    SetPolicy(generator.AnyPolicy());
  }

  void SetPolicy(const graph::Policy& policy) {
    EXPECT_EQ(graph.SetPolicy(policy), model.SetPolicy(policy));
    Commit({});
  }

  graph::Graph graph;
  Model model;
  std::shared_ptr<const graph::View> view;
  std::shared_ptr<const graph::View> earlier;
};

inline graph::Change Add(std::string_view source, std::string_view target,
                         graph::Relation relation = graph::Relation::kEdge) {
  return {.source = source, .target = target, .relation = relation, .until = graph::Time::max()};
}

inline graph::Change AddAt(std::string_view source, std::string_view target, graph::Second time) {
  return {.source = source, .target = target, .time = graph::ToTime(time)};
}

inline graph::Change Join(std::string_view node, std::string_view group) {
  return Add(node, group, graph::Relation::kMembership);
}

inline graph::Change Remove(std::string_view source, std::string_view target) {
  return {graph::Change::Action::kUnlink, source, target};
}

inline std::vector<std::string> Numbered(const std::string& prefix, size_t count) {
  std::vector<std::string> ids(count);
  for (size_t i = 0; i < count; ++i) ids[i] = prefix + std::to_string(i);
  return ids;
}

inline std::vector<graph::Change> Star(std::string_view hub, std::span<const std::string> leaves) {
  std::vector<graph::Change> changes;
  for (const std::string& leaf : leaves) changes.push_back(Add(hub, leaf));
  return changes;
}

inline const auto kBothKinds = testing::Values(graph::Kind::kFriends, graph::Kind::kFollows);

inline std::string KindName(const testing::TestParamInfo<graph::Kind>& info) {
  return info.param == graph::Kind::kFriends ? "Friends" : "Follows";
}

}  // namespace mutuals::test
