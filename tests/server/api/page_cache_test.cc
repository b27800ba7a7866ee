// Pages of a long list against a sorted set, while the list changes and readers jump about.
#include "server/api/page_cache.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "core/graph/graph.h"

namespace mutuals::api {
namespace {

using graph::Change;

class PageCacheTest : public testing::Test {
 protected:
  PageCacheTest() {
    for (int i = 0; i < 30'000; ++i) Add();
    Publish();
  }

  void Apply(const Change& change) { graph_->Apply(std::span(&change, 1)); }
  void Publish() { state_ = {graph_, graph_->Publish()}; }
  std::string AnyId() { return std::to_string(random_() % 1'000'000); }

  void Add() { Apply({Change::Action::kLink, "hub", *model_.insert(AnyId()).first}); }

  // Erasing a node lets a later one take its number.
  void EraseNear(const std::string& id) {
    const auto doomed = model_.upper_bound(id + AnyId().substr(0, 1));
    if (doomed == model_.end()) return;
    Apply({Change::Action::kDeleteNode, *doomed});
    model_.erase(doomed);
  }

  // Returns the cursor of the next page.
  std::string ExpectPage(const engine::State& state, const std::set<std::string>& model,
                         const std::string& after, size_t size) {
    rank::Meter meter;
    const LinkList list = {state.view->Find("hub").value(), graph::Relation::kEdge,
                           graph::Direction::kOutgoing};
    const Page page = cache_.PageOfLinks(state, list, {{0, after}, size}, meter);
    auto expected = model.upper_bound(after);
    std::string last;
    for (const ListEntry entry : page.entries) {
      last = state.view->Id(entry.node);
      EXPECT_TRUE(expected != model.end() && last == *expected++) << last;
    }
    EXPECT_EQ(page.total, model.size());
    EXPECT_EQ(page.more, expected != model.end());
    EXPECT_TRUE(!page.more || page.entries.size() == size);
    return page.more ? last : "";
  }

  std::mt19937 random_{1};
  std::shared_ptr<graph::Graph> graph_ = std::make_shared<graph::Graph>(graph::Kind::kFriends);
  std::set<std::string> model_;
  engine::State state_;
  metrics::Registry registry_;
  PageCache cache_{registry_};
};

TEST_F(PageCacheTest, MatchesTheModelUnderWrites) {
  std::vector<std::string> cursors(3);
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    std::string& cursor = cursors[random_() % cursors.size()];
    if (random_() % 50 == 0) cursor = AnyId();
    cursor = ExpectPage(state_, model_, cursor, 1 + random_() % 200);
    for (size_t writes = random_() % 3; writes > 0; --writes) {
      for (size_t i = random_() % 4 == 0 ? 100 : 1; i > 0; --i) Add();
      EraseNear(cursor);
      Publish();
    }
  }
}

TEST_F(PageCacheTest, AnOlderStateDoesNotGetALaterWindow) {
  const engine::State older = state_;
  const std::set<std::string> older_model = model_;
  EraseNear("");
  Publish();
  ExpectPage(state_, model_, "", 1000);
  ExpectPage(older, older_model, "", 1000);
}

TEST_F(PageCacheTest, AReloadedGraphDoesNotGetTheOldOnesWindow) {
  ExpectPage(state_, model_, "", 100);
  state_ = {};
  graph_ = std::make_shared<graph::Graph>(graph::Kind::kFriends);
  model_.clear();
  for (int i = 0; i < 30'000; ++i) Add();
  Publish();
  ExpectPage(state_, model_, "", 100);
}

}  // namespace
}  // namespace mutuals::api
