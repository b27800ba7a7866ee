// Ranking against the model, under every plan and every instruction set that this CPU runs.
#include <hwy/targets.h>

#include <cmath>

#include "core/rank/search/buffers.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using graph::Kind;
using rank::Plan;
using rank::Scorer;

constexpr Plan::Choice Plan::*kChoices[] = {
    &Plan::prune_hubs,      &Plan::add_bitmaps,        &Plan::sweep,
    &Plan::wide_counters,   &Plan::tag_counters,       &Plan::rescore_by_list,
    &Plan::probe_popular,   &Plan::walk_popular,       &Plan::score_shortlist,
    &Plan::probe_shortlist, &Plan::fill_from_shortlist};

// The default, each choice forced each way on its own, and a few random mixtures.
std::vector<Plan> Plans(Generator& generator) {
  std::vector<Plan> plans(1);
  for (const auto choice : kChoices) {
    plans.emplace_back().*choice = Plan::kAlways;
    plans.emplace_back().*choice = Plan::kNever;
  }
  for (int i = 0; i < 4; ++i) {
    Plan& plan = plans.emplace_back();
    for (const auto choice : kChoices) plan.*choice = static_cast<Plan::Choice>(generator.Below(3));
  }
  return plans;
}

void ExpectExact(const CheckedGraph& checked, const Request& request, Generator& generator) {
  const std::vector<Answer> expected = checked.model.Suggest(request);
  int index = 0;
  for (const Plan& plan : Plans(generator)) {
    ASSERT_EQ(Suggest(*checked.view, request, plan), expected)
        << request.viewer << ' ' << rank::NameOf(request.scorer) << " limit " << request.limit
        << " plan " << index;
    ++index;
  }

  std::vector<std::string> targets = {generator.AnyId(), generator.SkewedId(), "absent0"};
  if (!expected.empty()) targets.push_back(expected[generator.Below(expected.size())].id);
  const std::string& target = targets[generator.Below(targets.size())];
  const rank::Explanation explanation = Explain(*checked.view, request, target);
  ASSERT_EQ(explanation.reasons, checked.model.ReasonsAgainst(request, target)) << target;
  const size_t place = std::ranges::find(expected, target, &Answer::id) - expected.begin();
  ASSERT_EQ(explanation.rank, place < expected.size() ? place + 1 : 0) << target;
  ASSERT_TRUE(explanation.reasons != 0 || explanation.rank > 0 || expected.size() == request.limit);
}

void ExpectRandomRequestsExact(const CheckedGraph& checked, Generator& generator, int count) {
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i)
    ExpectExact(checked, generator.AnyRequest(), generator);
}

class RankTest : public testing::TestWithParam<Kind> {};
INSTANTIATE_TEST_SUITE_P(, RankTest, kBothKinds, KindName);

TEST_P(RankTest, SmallGraphsFullOfTies) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    CheckedGraph checked(GetParam());
    Generator generator(seed, 8 + seed * 6);
    for (int round = 0; round < 10; ++round) {
      checked.ChangeTimeAndPolicy(generator);
      checked.CommitRandom(generator, 20 + seed * 6, 20);
      ExpectRandomRequestsExact(checked, generator, 30);
    }
  }
}

// With so few edges, most pages come from groups.
TEST_P(RankTest, GraphsOfMostlyGroups) {
  for (const size_t id_count : {10, 30, 100, 500, 6000}) {
    SCOPED_TRACE(id_count);
    CheckedGraph checked(GetParam());
    Generator generator(id_count, id_count);
    for (int round = 0; round < 4; ++round) {
      checked.ChangeTimeAndPolicy(generator);
      checked.CommitRandom(generator, id_count, 20);
      std::vector<graph::Change> joins(id_count);
      std::ranges::generate(joins, [&] { return generator.Join(); });
      checked.Commit(joins);
      ExpectRandomRequestsExact(checked, generator, 60);
    }
  }
}

TEST_P(RankTest, GraphsWithHubsOnEveryInstructionSet) {
  CheckedGraph checked(GetParam());
  Generator generator(7, 5000);
  checked.CommitRandom(generator, 30'000, 0);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    checked.CommitRandom(generator, 4000, 20);
    ExpectRandomRequestsExact(checked, generator, 40);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(RankTest, GraphsWithHubsUnderEachKindOfPolicy) {
  CheckedGraph checked(GetParam());
  Generator generator(12, 3000);
  checked.CommitRandom(generator, 40'000, 0);
  for (const graph::Policy& policy : {graph::Policy{{"age"}}, {{"school"}}, {{"age", "team"}}}) {
    checked.SetPolicy(policy);
    checked.CommitRandom(generator, 2000, 20);
    ExpectRandomRequestsExact(checked, generator, 40);
  }
}

TEST_P(RankTest, RotationDrawsAnOrderedPageFromTheBestFour) {
  CheckedGraph checked(GetParam());
  Generator generator(13, 300);
  checked.CommitRandom(generator, 4000, 0);
  for (int i = 0; i < 200; ++i) {
    Request request = generator.AnyRequest();
    Request longer = request;
    longer.limit *= 4;
    std::vector<Answer> expected = checked.model.Suggest(longer);
    request.rotation = std::to_string(i);
    const std::vector<Answer> page = Suggest(*checked.view, request);
    ASSERT_EQ(page.size(), std::min<size_t>(expected.size(), request.limit));
    std::erase_if(expected,
                  [&](const Answer& each) { return std::ranges::count(page, each) == 0; });
    ASSERT_EQ(page, expected);
  }
}

TEST(Rank, RotationFavoursTheHigherRanks) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit(Star("hub", Numbered("leaf", 41)));
  const std::vector<Answer> ranking = checked.model.Suggest({.viewer = "leaf40", .limit = 40});
  std::array<int, 4> drawn_from_page{};
  for (int day = 0; day < 200; ++day) {
    for (const Answer& each :
         Suggest(*checked.view, {.viewer = "leaf40", .rotation = std::to_string(day)})) {
      ++drawn_from_page.at((std::ranges::find(ranking, each) - ranking.begin()) / 10);
    }
  }
  EXPECT_TRUE(std::ranges::is_sorted(drawn_from_page, std::greater()));
  EXPECT_GT(drawn_from_page.back(), 100);
}

TEST_P(RankTest, DenseGraphWhereMostNodesAreHubs) {
  CheckedGraph checked(GetParam());
  Generator generator(8, 400);
  checked.CommitRandom(generator, 40'000, 0);
  ExpectRandomRequestsExact(checked, generator, 40);
}

TEST_P(RankTest, ViewerWithThousandsOfDismissalsRequestsOrSnoozes) {
  CheckedGraph checked(GetParam());
  Generator generator(11, 5000);
  checked.CommitRandom(generator, 30'000, 0);
  for (int i = 0; i < 30; ++i) {
    const Request request = generator.AnyRequest();
    constexpr graph::Relation kKinds[] = {graph::Relation::kDismissal, graph::Relation::kPending,
                                          graph::Relation::kSnooze};
    std::vector<graph::Change> links;
    while (links.size() < 2000) {
      const std::string& id = generator.Below(8) == 0 ? generator.SkewedId() : generator.AnyId();
      if (id == request.viewer) continue;
      links.push_back(Add(request.viewer, id, kKinds[i % 3]));
      links.back().until = generator.AnyTime();
    }
    checked.Commit(links);
    ExpectExact(checked, request, generator);
  }
}

// One more via than a counter of each width can count, all leading to the same two nodes.
TEST(Rank, CountersNeverOverflow) {
  for (const size_t count : {255, 256, 2048, 2049, 65'535, 65'536}) {
    CheckedGraph checked(Kind::kFriends);
    const std::vector<std::string> vias = Numbered("via", count);
    checked.Commit(Star("viewer", vias));
    checked.Commit(Star("all", vias));
    checked.Commit(Star("most", std::span(vias).subspan(1)));
    for (const Scorer scorer : rank::kFormulas) {
      const Request request = {"viewer", scorer};
      EXPECT_EQ(Suggest(*checked.view, request), checked.model.Suggest(request)) << count;
    }
  }
}

TEST(Rank, MoreTiesThanACounterCanNumber) {
  CheckedGraph checked(Kind::kFriends);
  const std::vector<std::string> friends = Numbered("friend", 12);
  checked.Commit(Star("hub", Numbered("leaf", 70'000)));
  checked.Commit(Star("viewer", friends));
  checked.Commit(Star("shared", friends));
  checked.Commit({Add("viewer", "hub")});
  const Request request = {"viewer", Scorer::kAdamicAdar};
  EXPECT_EQ(Suggest(*checked.view, request), checked.model.Suggest(request));
}

TEST(Rank, FillGoesPastTheNodesKeptInOrder) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit(Star("hub", Numbered("", 20'000)));
  const std::vector<std::string> popular = checked.model.Popular();
  std::vector<graph::Change> dismissals;
  for (size_t i = 0; i < 17'000; ++i)
    dismissals.push_back(Add("new", popular[i], graph::Relation::kDismissal));
  checked.Commit(dismissals);
  const Request request = {.viewer = "new", .fill_with_popular = true};
  EXPECT_EQ(Suggest(*checked.view, request), checked.model.Suggest(request));
}

TEST_P(RankTest, PairsMatchModel) {
  CheckedGraph checked(GetParam());
  Generator generator(9, 3000);
  checked.CommitRandom(generator, 20'000, 10);
  const graph::View& view = *checked.view;
  rank::Scratch scratch;
  rank::Meter meter;
  for (int i = 0; i < 400; ++i) {
    const graph::Change pair = generator.Link();
    const std::string x(pair.source);
    const std::string y(pair.target);
    const std::vector<std::string> mutuals = checked.model.Mutuals(x, y);
    std::vector<uint32_t> degrees(mutuals.size());
    std::ranges::transform(mutuals, degrees.begin(),
                           [&](const auto& id) { return checked.model.Degree(id); });
    const auto expected = [&](Scorer scorer) {
      return checked.model.Score(scorer, checked.model.Out(x).size(), y, degrees);
    };

    const rank::PairScores scores =
        rank::ScorePair(view, view.Find(x), view.Find(y), scratch, meter);
    ASSERT_EQ(scores.common_neighbors, expected(Scorer::kCommonNeighbors));
    ASSERT_EQ(scores.jaccard, expected(Scorer::kJaccard));
    ASSERT_EQ(scores.resource_allocation, expected(Scorer::kResourceAllocation));
    ASSERT_EQ(scores.adamic_adar, expected(Scorer::kAdamicAdar));
    ASSERT_EQ(scores.preferential_attachment, expected(Scorer::kPreferentialAttachment));
    ASSERT_EQ(scores.total_neighbors,
              checked.model.Out(x).size() + checked.model.In(y).size() - mutuals.size());
    ASSERT_EQ(scores.connected, checked.model.Out(x).contains(y));
    if (!view.Find(x) || !view.Find(y)) continue;

    const auto expect_named = [&](auto find, std::vector<std::string> ids) {
      auto found = find(view, *view.Find(x), *view.Find(y), scratch, meter);
      EXPECT_EQ(found.size(), ids.size());
      rank::KeepMostTelling(view, 5, found);
      ids.resize(std::min<size_t>(ids.size(), 5));
      EXPECT_TRUE(std::ranges::equal(found, ids, {},
                                     [&](rank::Mutual each) { return view.Id(each.node); }));
    };
    expect_named(rank::FindMutuals, mutuals);
    expect_named(rank::FindSharedGroups, checked.model.SharedGroups(x, y));
  }
}

TEST(Rank, WeightsAreRightAtEveryScale) {
  for (uint32_t degree = 2; degree < graph::kMaxNodes; degree += 1 + degree / 50) {
    EXPECT_NEAR(rank::WeightOf(Scorer::kAdamicAdar, degree) * rank::kWeightUnit * std::log(degree),
                1, 1e-14);
    EXPECT_NEAR(rank::WeightOf(Scorer::kResourceAllocation, degree) * rank::kWeightUnit * degree, 1,
                1e-9);
  }
}

TEST(Rank, InterruptedQueryLeavesScratchClean) {
  CheckedGraph checked(Kind::kFriends);
  Generator generator(10, 5000);
  checked.CommitRandom(generator, 60'000, 0);
  const graph::View& view = *checked.view;
  rank::Scratch scratch;
  int interruptions = 0;
  for (int i = 0; i < 400; ++i) {
    const std::vector<Plan> plans = Plans(generator);
    const rank::Query query = {.viewer = view.Find(generator.SkewedId()),
                               .scorer = rank::kFormulas[i % 5],
                               .limit = 1000,
                               .plan = plans[generator.Below(plans.size())]};
    rank::Meter meter(
        [checks = generator.Below(2)](uint64_t /*work*/) mutable { return checks-- > 0; });
    try {
      // So that the first check falls anywhere in the search.
      meter.Spend(generator.Below(1 << 15));
      rank::Suggest(view, query, scratch, meter);
    } catch (const rank::Interrupted&) {
      ++interruptions;
    }
    const std::span counters(scratch.buffers().Counters<uint32_t>(view.node_limit()),
                             view.node_limit());
    ASSERT_EQ(std::ranges::max(counters), 0U);
  }
  EXPECT_GT(interruptions, 40);
}

}  // namespace
}  // namespace mutuals::test
