// The graph against its model: every version, however it was reached and however long it is held.
#include <cmath>
#include <deque>

#include "core/graph/loader.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using graph::Direction;
using graph::Kind;
using graph::Node;
using graph::Relation;

class GraphTest : public testing::TestWithParam<Kind> {};
INSTANTIATE_TEST_SUITE_P(, GraphTest, kBothKinds, KindName);

// Grows, churns and empties a graph, and checks old views long after they were taken.
void Churn(Kind kind, uint64_t seed, size_t id_count, size_t largest_write, int writes_per_phase) {
  SCOPED_TRACE(seed);
  CheckedGraph checked(kind);
  Generator generator(seed, id_count);
  std::deque<std::pair<std::shared_ptr<const graph::View>, Model>> held;
  for (const int percent_removals : {5, 50, 98, 30}) {
    for (int i = 0; i < writes_per_phase; ++i) {
      if (i % 10 == 0) checked.ChangeTimeAndPolicy(generator);
      checked.CommitRandom(generator, 1 + generator.Below(largest_write), percent_removals);
      if (generator.Below(writes_per_phase) < 2) held.emplace_back(checked.view, checked.model);
      if (held.size() < 2) continue;
      ASSERT_NO_FATAL_FAILURE(ExpectSameGraph(*held.front().first, held.front().second));
      held.pop_front();
    }
    ASSERT_NO_FATAL_FAILURE(ExpectSameGraph(*checked.view, checked.model));
  }
}

TEST_P(GraphTest, MatchesModelWhileNodesComeAndGo) {
  for (uint64_t seed = 0; seed < 20; ++seed) Churn(GetParam(), seed, 5 + seed * 4, 6, 100);
}

TEST_P(GraphTest, MatchesModelWithHubs) { Churn(GetParam(), 1, 6000, 1500, 40); }

TEST_P(GraphTest, HubGrowsAndShrinksThroughEveryForm) {
  CheckedGraph checked(GetParam());
  std::vector<std::string> leaves = Numbered("leaf", 40'000);
  // So many other nodes that the hub is split into runs before it earns a bitmap.
  const std::vector<std::string> crowd = Numbered("crowd", 300'000);
  checked.graph.Apply(Star("other", crowd));
  checked.graph.Apply(Star("hub", leaves));
  const auto full = checked.graph.Publish();
  const Node hub = *full->Find("hub");
  EXPECT_TRUE(full->Out(hub).bitmap());

  std::ranges::shuffle(leaves, std::mt19937(1));
  for (const size_t left : {20'000, 1'100, 900, 100, 1}) {
    std::vector<graph::Change> removals;
    for (const std::string& leaf : std::span(leaves).subspan(left))
      removals.push_back(Remove("hub", leaf));
    checked.graph.Apply(removals);
    const auto view = checked.graph.Publish();
    ASSERT_EQ(view->Out(hub).size(), left);
    for (size_t i = 0; i < leaves.size(); ++i) {
      const Node leaf = *full->Find(leaves[i]);
      ASSERT_EQ(view->Out(hub).Contains(leaf), i < left);
      ASSERT_TRUE(full->Out(hub).Contains(leaf));
    }
    EXPECT_EQ(static_cast<bool>(view->Out(hub).bitmap()), left >= 1'100);
  }
}

TEST(Graph, WriteToHubCopiesLittleOfIt) {
  graph::Graph graph(Kind::kFriends);
  graph.Apply(Star("hub", Numbered("leaf", 200'000)));
  const auto held = graph.Publish();
  graph.Apply(std::vector{Add("hub", "new"), Remove("hub", "leaf99999")});
  graph.Publish();
  EXPECT_GT(graph.retained_bytes(), 0U);
  EXPECT_LT(graph.retained_bytes(), 200'000 * sizeof(Node) / 20);
}

TEST_P(GraphTest, AWriteThatIsPublishedInStepsRetainsLittleAndEndsTheSame) {
  CheckedGraph checked(GetParam());
  const std::vector<std::string> leaves = Numbered("leaf", 150'000);
  checked.Commit(Star("hub", leaves));
  checked.Commit(Star("other", std::span(leaves).first(1000)));
  checked.view = checked.earlier = nullptr;

  const std::vector<graph::Change> changes = {
      {.action = graph::Change::Action::kDeleteNode, .source = "hub"}, Add("leaf7777", "hub")};
  int steps = 0;
  const auto publish = [&] {
    ++steps;
    checked.graph.Publish();
    EXPECT_EQ(checked.graph.retained_bytes(), 0U);
  };
  EXPECT_EQ(checked.graph.ApplyInSteps(changes, publish), checked.model.Apply(changes));
  EXPECT_GT(steps, 0);
  ExpectSameGraph(*checked.graph.Publish(), checked.model);
}

TEST(Graph, ALabelKeyOutgrowsEachWidthWithoutChangingOldViews) {
  const std::vector<std::string> ids = Numbered("", 70'000);
  graph::Graph graph(Kind::kFriends);
  graph.SetPolicy({{"name"}});
  std::vector<std::pair<size_t, std::shared_ptr<const graph::View>>> views;
  for (size_t count = 1; count <= ids.size(); ++count) {
    const graph::Label labels[] = {{"name", ids[count - 1]}};
    graph.Apply(std::vector<graph::Change>{
        {.action = graph::Change::Action::kSetLabels, .source = ids[count - 1], .labels = labels}});
    if (count == 200 || count == 50'000 || count == ids.size()) {
      views.emplace_back(count, graph.Publish());
    }
  }
  for (const auto& [count, view] : views) {
    const graph::LabelColumn& column = *view->labels().Find("name");
    ASSERT_EQ(column.size(), count);
    for (const std::string& id : std::span(ids).first(count)) {
      ASSERT_EQ(column.Text(column[*view->Find(id)]), id);
      ASSERT_EQ(column.NodesWith(column.Find(id)).size(), 1U);
    }
  }
}

TEST(Graph, NumbersAreReusedOnlyAfterOldViewsEnd) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "b")});
  auto old = checked.view;
  checked.Commit({Remove("a", "b")});
  checked.Commit({Add("c", "d")});
  EXPECT_EQ(checked.view->node_limit(), 4U);
  EXPECT_EQ(old->Id(*old->Find("a")), "a");
  EXPECT_FALSE(old->Find("c"));
  EXPECT_FALSE(checked.view->Find("a"));

  old.reset();
  checked.earlier.reset();
  checked.graph.Reclaim();
  EXPECT_EQ(checked.graph.retained_bytes(), 0U);
  checked.Commit({Add("e", "f")});
  EXPECT_EQ(checked.view->node_limit(), 4U);
}

TEST(Graph, PopularityOutlastsTheLossOfItsWholeTop) {
  CheckedGraph checked(Kind::kFriends);
  const std::vector<std::string> ids = Numbered("", 40'000);
  checked.Commit(Star("hub", ids));
  ASSERT_FALSE(checked.view->popularity().complete());
  const std::vector<std::string> popular = checked.model.Popular();
  for (size_t start = 1; start < 20'000; start += 100) {
    std::vector<graph::Change> removals;
    for (size_t i = start; i < start + 100; ++i) removals.push_back(Remove("hub", popular[i]));
    checked.Commit(removals);
  }
  ExpectSameGraph(*checked.view, checked.model);
}

std::unique_ptr<graph::Graph> Reload(const graph::View& view) {
  graph::Loader loader(view.kind(), view.node_limit());
  const graph::Timeline& timeline = view.timeline();
  loader.SetClock(timeline.clock(), timeline.journal().floor());
  for (Node node = 0; node < view.node_limit(); ++node) {
    EXPECT_TRUE(!view.IsGroup(node) || loader.AddGroup(node, view.Id(node)));
    if (!view.InUse(node)) continue;
    EXPECT_TRUE(loader.AddNode(node, view.Id(node), graph::SettingsOf(view.In(node))));
    EXPECT_TRUE(loader.SetActivity(node, timeline[node]));
    for (const graph::Label label : view.labels().Of(node))
      EXPECT_TRUE(loader.SetLabel(node, label));
    view.Links(node, Relation::kSnooze, Direction::kOutgoing).ForEach([&](Node other) {
      EXPECT_TRUE(loader.SetSnoozeTime({node, other}, view.snooze_times().Until({node, other})));
    });
  }
  for (const Relation relation : graph::kRelations) {
    for (const Direction direction : {Direction::kOutgoing, Direction::kIncoming}) {
      if (direction == Direction::kIncoming && graph::IsSymmetric(view.kind(), relation)) continue;
      for (Node node = 0; node < view.node_limit(); ++node) {
        std::vector<Node> members;
        view.Links(node, relation, direction).ForEach([&](Node each) { members.push_back(each); });
        std::ranges::sort(members);
        EXPECT_TRUE(members.empty() || loader.SetList(relation, direction, node, members));
      }
    }
  }
  for (const auto& entry : timeline.journal().Entries()) EXPECT_TRUE(loader.AddToJournal(entry));
  loader.SetPolicy(view.policy());
  return std::move(loader).Finish();
}

TEST_P(GraphTest, LoadedGraphIsTheSameAndTakesWrites) {
  CheckedGraph checked(GetParam());
  Generator generator(2, 5000);
  checked.SetPolicy({{"age", "school"}, graph::Duration(30)});
  for (int i = 0; i < 10; ++i) checked.CommitRandom(generator, 3000, 10);
  const std::unique_ptr<graph::Graph> loaded = Reload(*checked.view);
  ASSERT_NE(loaded, nullptr);
  const auto first = loaded->Publish();
  const Model first_model = checked.model;

  std::vector<graph::Change> changes(5000);
  for (graph::Change& change : changes) change = generator.AnyChange(checked.model, 50);
  EXPECT_EQ(loaded->Apply(changes), checked.model.Apply(changes));
  ExpectSameGraph(*loaded->Publish(), checked.model);
  ExpectSameGraph(*first, first_model);
  EXPECT_TRUE(first->DatedEdges() == checked.view->DatedEdges());
}

TEST(Loader, RefusesWhatCannotBeAGraph) {
  const auto with_three_nodes = [] {
    graph::Loader loader(Kind::kFriends, 4);
    EXPECT_TRUE(loader.AddNode(0, "a", {}) && loader.AddNode(1, "b", {}) &&
                loader.AddNode(2, "c", {}));
    return loader;
  };
  EXPECT_FALSE(with_three_nodes().AddNode(3, "a", {}));
  EXPECT_FALSE(with_three_nodes().AddNode(2, "d", {}));
  EXPECT_FALSE(with_three_nodes().AddNode(4, "d", {}));
  for (const std::vector<Node>& members : {std::vector<Node>{0}, {3}, {2, 1}, {1, 1}}) {
    EXPECT_FALSE(with_three_nodes().SetList(Relation::kEdge, Direction::kOutgoing, 0, members));
  }
  graph::Loader one_sided = with_three_nodes();
  EXPECT_TRUE(one_sided.SetList(Relation::kEdge, Direction::kOutgoing, 0, std::vector<Node>{1}));
  EXPECT_EQ(std::move(one_sided).Finish(), nullptr);
  EXPECT_FALSE(with_three_nodes().SetLabel(3, {"age", "minor"}));
  graph::Loader unlisted_snooze = with_three_nodes();
  EXPECT_TRUE(unlisted_snooze.SetSnoozeTime({0, 1}, graph::Time::max()));
  EXPECT_EQ(std::move(unlisted_snooze).Finish(), nullptr);
}

TEST(Loader, KeepsGroupsApartFromNodesAndTimesBehindTheClock) {
  graph::Loader loader(Kind::kFriends, 4);
  ASSERT_TRUE(loader.AddNode(0, "a", {}) && loader.AddNode(1, "b", {}) && loader.AddGroup(2, "a"));
  EXPECT_FALSE(loader.AddGroup(3, "a"));
  const std::vector<Node> node = {1};
  const std::vector<Node> group = {2};
  EXPECT_FALSE(loader.SetList(Relation::kEdge, Direction::kOutgoing, 0, group));
  EXPECT_FALSE(loader.SetList(Relation::kMembership, Direction::kOutgoing, 0, node));
  EXPECT_FALSE(loader.SetList(Relation::kMembership, Direction::kIncoming, 0, node));
  EXPECT_FALSE(loader.SetLabel(2, {"age", "minor"}));

  loader.SetClock(100, graph::kNever);
  EXPECT_TRUE(loader.SetActivity(0, {.edges = {50, 100}}));
  EXPECT_FALSE(loader.SetActivity(2, {.edges = {50, 100}}));
  EXPECT_FALSE(loader.SetActivity(1, {.edges = {50, 101}}));
  EXPECT_FALSE(loader.SetActivity(1, {.edges = {60, 50}}));
  EXPECT_FALSE(loader.SetActivity(1, {.edges = {50, 100, {NAN}}}));
  EXPECT_FALSE(loader.AddToJournal({0, 2, 100}));
}

}  // namespace
}  // namespace mutuals::test
