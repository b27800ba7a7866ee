#include "tests/core/same_graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace mutuals::test {
namespace {

using graph::Direction;
using graph::EdgeHistory;
using graph::Relation;

void ExpectSameList(const graph::View& view, graph::Node owner, Relation relation,
                    Direction direction, const Model& model) {
  const std::string id(view.Id(owner));
  const bool lists_groups = relation == Relation::kMembership && direction == Direction::kOutgoing;
  const graph::NodeSet set = view.Links(owner, relation, direction);
  Ids members;
  set.ForEach([&](graph::Node member) {
    if (set.Contains(member) && view.IsGroup(member) == lists_groups)
      members.emplace(view.Id(member));
  });
  ASSERT_EQ(members, model.Links(id, relation, direction)) << id;
  ASSERT_EQ(set.size(), members.size()) << id;
}

void ExpectSameGroups(const graph::View& view, const Model& model) {
  Ids groups;
  for (graph::Node group = 0; group < view.node_limit(); ++group) {
    if (!view.IsGroup(group)) continue;
    groups.emplace(view.Id(group));
    ASSERT_EQ(view.FindGroup(view.Id(group)), group);
    ASSERT_NO_FATAL_FAILURE(
        ExpectSameList(view, group, Relation::kMembership, Direction::kIncoming, model));
  }
  ASSERT_EQ(groups, model.Groups());
}

void ExpectSameActivity(const graph::View& view, graph::Node node, const Model& model) {
  const Dates& dates = model.DatesOf(std::string(view.Id(node)));
  ASSERT_EQ(view.timeline()[node].last_active, dates.last_active);
  ExpectSameHistory(view.timeline()[node].edges, dates.edges, model.clock());
}

void ExpectSameLabelsAndSnoozes(const graph::View& view, graph::Node node, const Model& model) {
  const std::string id(view.Id(node));
  std::map<std::string, std::string> labels;
  for (const auto& [key, value] : view.labels().Of(node)) labels.emplace(key, value);
  ASSERT_EQ(labels, model.LabelsOf(id)) << id;
  for (const std::string& key : view.policy().must_match) {
    if (!labels.contains(key)) continue;
    const graph::LabelColumn& column = *view.labels().Find(key);
    ASSERT_TRUE(column.NodesWith(column.Find(labels[key])).Contains(node)) << id;
  }
  view.Links(node, Relation::kSnooze, Direction::kOutgoing).ForEach([&](graph::Node other) {
    EXPECT_EQ(view.snooze_times().Until({node, other}),
              model.SnoozedUntil(id, std::string(view.Id(other))));
  });
}

}  // namespace

void ExpectSameGraph(const graph::View& view, const Model& model) {
  const graph::Counts counts = model.Count();
  ASSERT_EQ(view.counts().nodes, counts.nodes);
  ASSERT_EQ(view.counts().groups, counts.groups);
  ASSERT_EQ(view.counts().links, counts.links);
  ASSERT_EQ(view.timeline().clock(), model.clock());
  ASSERT_NO_FATAL_FAILURE(ExpectSameGroups(view, model));
  Ids in_use;
  for (graph::Node node = 0; node < view.node_limit(); ++node) {
    if (!view.InUse(node)) {
      // Or else the next node with this number would inherit it.
      ASSERT_TRUE(view.timeline()[node] == graph::Activity());
      continue;
    }
    const std::string id(view.Id(node));
    in_use.insert(id);
    ASSERT_EQ(view.Find(id), node);
    ASSERT_EQ(view.Degree(node), model.Degree(id)) << id;
    ASSERT_TRUE(graph::SettingsOf(view.In(node)) == model.SettingsOf(id)) << id;
    ASSERT_TRUE(graph::VisibilityOf(view.In(node)) == model.VisibilityOf(id)) << id;
    ASSERT_NO_FATAL_FAILURE(ExpectSameLabelsAndSnoozes(view, node, model));
    ASSERT_NO_FATAL_FAILURE(ExpectSameActivity(view, node, model)) << id;
    for (const Relation relation : graph::kRelations) {
      ASSERT_NO_FATAL_FAILURE(ExpectSameList(view, node, relation, Direction::kOutgoing, model));
      if (relation == Relation::kMembership) continue;
      ASSERT_NO_FATAL_FAILURE(ExpectSameList(view, node, relation, Direction::kIncoming, model));
    }
  }
  ASSERT_EQ(in_use, model.Named());
  ASSERT_TRUE(view.policy() == model.policy());
  for (const auto& column : view.labels().columns()) {
    const auto has_key = [&](const auto& id) { return model.LabelsOf(id).contains(column->key()); };
    ASSERT_GT(column->size(), 0U);
    ASSERT_EQ(column->size(), std::ranges::count_if(in_use, has_key));
  }

  std::vector<std::string> popular;
  view.popularity().Walk([&](graph::Node node, const graph::NodeSet& /*followers*/) {
    popular.emplace_back(view.Id(node));
    return true;
  });
  std::vector<std::string> expected = model.Popular();
  if (!view.popularity().complete())
    expected.resize(std::max(popular.size(), graph::Popularity::kMinKept));
  ASSERT_EQ(popular, expected);
}

void ExpectSameHistory(const EdgeHistory& history, std::span<const graph::Second> times,
                       graph::Second now) {
  ASSERT_EQ(history.first, times.empty() ? graph::kNever : std::ranges::min(times));
  ASSERT_EQ(history.last, times.empty() ? graph::kNever : std::ranges::max(times));
  for (size_t i = 0; i < EdgeHistory::kHalfLives.size(); ++i) {
    double expected = 0;
    for (const double time : times)
      expected += std::exp2((time - now) / EdgeHistory::kHalfLives[i]);
    // Each step of decay is good to four digits, and there is a step for each edge.
    ASSERT_NEAR(history.CountsAt(now)[i], expected, expected / 100 + 1e-9) << i;
  }
}

}  // namespace mutuals::test
