// The journal and the timeline against a list of every dated edge that was ever written.
#include <deque>
#include <tuple>

#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using graph::Change;
using graph::Journal;
using graph::Kind;
using graph::Second;

struct Written {
  bool operator==(const Written&) const = default;

  size_t source;
  size_t target;
  Second time;
};

// Writes at random to a graph, and forgets nothing. Users are numbered, and a deleted one never
// comes back, so that its number in the graph goes to another.
class History {
 public:
  History(Kind kind, uint64_t seed, size_t user_count)
      : graph_(kind), kind_(kind), random_(seed), users_(user_count) {
    for (size_t& user : users_) user = NewUser();
  }

  std::shared_ptr<const graph::View> Write(size_t count) {
    std::vector<Change> changes(count);
    std::ranges::generate(changes, [this] { return AnyChange(); });
    graph_.Apply(changes);
    return graph_.Publish();
  }

  const std::vector<Written>& written() const { return written_; }
  size_t users_ever() const { return ids_.size(); }

  // `view` is the latest.
  void ExpectSame(const graph::View& view) const {
    const Second floor = view.timeline().journal().floor();
    std::vector<Written> kept;
    std::ranges::copy_if(written_, std::back_inserter(kept), [&](const Written& edge) {
      return edge.time > floor && !deleted_[edge.source] && !deleted_[edge.target];
    });
    ASSERT_TRUE(AsWritten(view, view.timeline().journal().Entries()) == kept);

    std::vector<Written> live;
    std::set<Pair> unmet = edges_;
    std::copy_if(kept.rbegin(), kept.rend(), std::back_inserter(live), [&](const Written& edge) {
      return unmet.erase(PairOf(edge.source, edge.target)) > 0;
    });
    std::ranges::reverse(live);
    ASSERT_TRUE(AsWritten(view, view.DatedEdges()) == live);
    ExpectSameHistories(view);
  }

 private:
  using Pair = std::pair<size_t, size_t>;

  size_t Below(size_t bound) { return random_() % bound; }
  size_t NewUser() {
    ids_.push_back(std::to_string(ids_.size()));
    deleted_.push_back(false);
    return ids_.size() - 1;
  }
  Pair PairOf(size_t source, size_t target) const {
    return kind_ == Kind::kFriends && target < source ? Pair(target, source) : Pair(source, target);
  }

  // Mostly about now, often in the same second as another, and now and then long ago.
  Second AnyTime() {
    now_ += Below(2) * Below(60);
    return now_ - Below(Below(10) == 0 ? 10'000'000 : 100);
  }

  Change AnyChange() {
    const size_t roll = Below(100);
    // Only the first tenth are ever deleted, and only the first half have edges with them.
    const size_t mortals = users_.size() / 10;
    if (roll == 0) {
      size_t& user = users_[Below(mortals)];
      deleted_[user] = true;
      return {Change::Action::kDeleteNode, ids_[std::exchange(user, NewUser())]};
    }
    const size_t a = Below(users_.size());
    const size_t b = Below(users_.size());
    if (std::min(a, b) < mortals && std::max(a, b) >= users_.size() / 2) return AnyChange();
    Written edge = {users_[a], users_[b]};
    if (roll < 20 && !written_.empty()) {
      edge = written_[written_.size() - 1 - Below(std::min<size_t>(written_.size(), 100))];
      if (roll % 3 == 0) std::swap(edge.source, edge.target);
    }
    if (edge.source == edge.target || deleted_[edge.source] || deleted_[edge.target]) {
      return AnyChange();
    }
    if (roll < 10) {
      edges_.erase(PairOf(edge.source, edge.target));
      return Remove(ids_[edge.source], ids_[edge.target]);
    }
    edge.time = Below(20) == 0 ? graph::kNever : AnyTime();
    const bool added = edges_.insert(PairOf(edge.source, edge.target)).second;
    if (added && edge.time != graph::kNever) written_.push_back(edge);
    return AddAt(ids_[edge.source], ids_[edge.target], edge.time);
  }

  static size_t UserOf(const graph::View& view, graph::Node node) {
    return std::stoul(std::string(view.Id(node)));
  }

  static std::vector<Written> AsWritten(const graph::View& view,
                                        const std::vector<Journal::Entry>& entries) {
    std::vector<Written> edges(entries.size());
    std::ranges::transform(entries, edges.begin(), [&](const Journal::Entry& entry) {
      return Written{UserOf(view, entry.source), UserOf(view, entry.target), entry.time};
    });
    return edges;
  }

  void ExpectSameHistories(const graph::View& view) const {
    const graph::Timeline& timeline = view.timeline();
    const Second floor = timeline.journal().floor();
    std::vector<std::vector<Second>> times(ids_.size());
    std::vector<bool> lost_a_friend(ids_.size());
    for (const auto& [source, target, time] : written_) {
      for (const auto& [user, other] : {Pair(source, target), Pair(target, source)}) {
        times[user].push_back(time);
        if (deleted_[other]) lost_a_friend[user] = true;
      }
    }

    std::map<graph::Node, graph::EdgeHistory> befores;
    for (const Journal::Entry& entry : view.DatedEdges()) {
      for (size_t end = 0; const graph::Node node : {entry.source, entry.target}) {
        const graph::EdgeHistory& before = entry.before[end++];
        ASSERT_TRUE(befores.try_emplace(node, before).first->second == before);
      }
    }
    for (const auto& [node, before] : befores) {
      const size_t user = UserOf(view, node);
      SCOPED_TRACE(user);
      ASSERT_NO_FATAL_FAILURE(
          ExpectSameHistory(timeline[node].edges, times[user], timeline.clock()));
      // Whether an edge to a deleted node counts depends on when the journal next made room.
      if (floor != graph::kNever && lost_a_friend[user]) continue;
      std::erase_if(times[user], [&](Second time) { return time > floor; });
      ASSERT_NO_FATAL_FAILURE(ExpectSameHistory(before, times[user], floor));
    }
  }

  graph::Graph graph_;
  Kind kind_;
  std::mt19937_64 random_;
  Second now_ = 1'600'000'000;
  // Those that are not deleted.
  std::vector<size_t> users_;
  std::deque<std::string> ids_;
  std::vector<bool> deleted_;
  // It may name deleted users.
  std::set<Pair> edges_;
  std::vector<Written> written_;
};

// All that a view says of time.
auto TimesIn(const graph::View& view) {
  std::vector<graph::Activity> activities(view.node_limit());
  for (graph::Node node = 0; node < view.node_limit(); ++node) {
    activities[node] = view.timeline()[node];
  }
  return std::tuple(view.timeline().clock(), view.timeline().journal().Entries(), activities);
}

class JournalTest : public testing::TestWithParam<Kind> {};
INSTANTIATE_TEST_SUITE_P(, JournalTest, kBothKinds, KindName);

TEST_P(JournalTest, KeepsEveryEdgeWhileThereIsRoom) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    History history(GetParam(), seed, 10 + seed * 3);
    for (int round = 0; round < 100; ++round) {
      const auto view = history.Write(1 + round % 30);
      ASSERT_EQ(view->timeline().journal().floor(), graph::kNever);
      ASSERT_NO_FATAL_FAILURE(history.ExpectSame(*view));
    }
  }
}

TEST_P(JournalTest, KeepsTheLatestPastItsCapacityAndOldViewsNeverChange) {
  History history(GetParam(), 1, 30'000);
  std::shared_ptr<const graph::View> view = history.Write(1);
  std::set<Second> floors;
  for (int round = 0; round < 4; ++round) {
    SCOPED_TRACE(round);
    const auto old = view;
    const auto old_times = TimesIn(*old);
    for (int write = 0; write < 8; ++write) view = history.Write(Journal::kKept / 6);
    ASSERT_TRUE(TimesIn(*old) == old_times);
    ASSERT_NO_FATAL_FAILURE(history.ExpectSame(*view));

    const Second floor = view->timeline().journal().floor();
    floors.insert(floor);
    const auto is_recent = [&](const Written& edge) { return edge.time >= floor; };
    EXPECT_GE(std::ranges::count_if(history.written(), is_recent), Journal::kKept);
    EXPECT_LE(view->timeline().journal().Entries().size(), 2 * Journal::kKept);
  }
  EXPECT_GE(floors.size(), 3U) << "it should have made room more than once";
  EXPECT_LT(view->node_limit(), history.users_ever()) << "numbers should have been reused";
}

TEST(Journal, MakesRoomEvenIfEveryEdgeHasTheSameTime) {
  graph::Graph graph(Kind::kFriends);
  const std::vector<std::string> leaves = Numbered("", 2 * Journal::kKept + 10);
  std::vector<Change> changes = Star("hub", leaves);
  for (Change& change : changes) change.time = graph::ToTime(100);
  changes.push_back(AddAt("hub", "late", 101));
  graph.Apply(changes);
  const std::vector<Journal::Entry> entries = graph.Publish()->DatedEdges();
  ASSERT_EQ(entries.size(), 1U);
  ExpectSameHistory(entries[0].before[0], std::vector<Second>(leaves.size(), 100), 100);
  EXPECT_TRUE(entries[0].before[1].empty());
}

TEST(Timeline, StaysEmptyUntilSomethingIsDated) {
  CheckedGraph checked(Kind::kFriends);
  const Change touch = {.action = Change::Action::kTouch, .source = "c"};
  checked.Commit({Add("a", "b"), AddAt("a", "b", 100), touch, {Change::Action::kDeleteNode, "a"}});
  EXPECT_TRUE(checked.view->timeline().empty());
  checked.Commit({AddAt("a", "b", 100)});
  EXPECT_FALSE(checked.view->timeline().empty());
}

}  // namespace
}  // namespace mutuals::test
