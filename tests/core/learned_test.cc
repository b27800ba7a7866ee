// The learned scorer keeps every promise of the formulas, whatever its weights are.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "core/rank/learned/neighborhood.h"
#include "core/rank/learned/pool.h"
#include "core/rank/learned/ranking.h"
#include "core/rank/learned/signals.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

namespace learned = rank::learned;
using graph::Change;
using graph::Relation;

const rank::Model kModel = [] {
  std::mt19937_64 random(1);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-0.2, 0.2)(random); };
  learned::Weights weights{};
  for (auto& layer : weights.input) std::ranges::generate(layer, draw);
  std::ranges::generate(weights.output, draw);
  return weights;
}();

std::vector<Answer> Ask(const graph::View& view, const Request& request, rank::Meter meter = {}) {
  return Suggest(view, request, {}, &kModel, std::move(meter));
}

std::map<std::string, uint32_t> MutualCounts(const std::vector<Answer>& page) {
  std::map<std::string, uint32_t> counts;
  for (const Answer& each : page) counts[each.id] = each.mutual_count;
  return counts;
}

// With every candidate.
Request Everything(const std::string& viewer) {
  return {viewer, rank::Scorer::kResourceAllocation, 100'000};
}

class LearnedTest : public testing::TestWithParam<graph::Kind> {
 protected:
  LearnedTest() : checked_(GetParam()) { checked_.CommitRandom(random_, 8000, 10); }

  Generator random_{3, 800};
  CheckedGraph checked_;
};
INSTANTIATE_TEST_SUITE_P(, LearnedTest, kBothKinds, KindName);

TEST_P(LearnedTest, RanksTheFormulasCandidatesThenFollowsResourceAllocation) {
  size_t beyond_pools = 0;
  for (int i = 0; i < 60; ++i) {
    const Request request = Everything(random_.SkewedId());
    std::vector<Answer> ranking = Ask(*checked_.view, request);
    EXPECT_EQ(MutualCounts(ranking), MutualCounts(checked_.model.Suggest(request)));
    EXPECT_TRUE(std::ranges::is_sorted(ranking, {}, [&](const Answer& each) {
      return std::tuple(-each.score, -std::ssize(checked_.model.In(each.id)), each.id);
    }));

    Request rest = request;
    while (!ranking.empty() && ranking.front().score > 1) {
      rest.exclude.insert(ranking.front().id);
      ranking.erase(ranking.begin());
    }
    EXPECT_LE(rest.exclude.size(), learned::kPoolSize);
    EXPECT_TRUE(
        std::ranges::equal(ranking, Suggest(*checked_.view, rest), {}, &Answer::id, &Answer::id));
    beyond_pools += ranking.size();
  }
  EXPECT_GT(beyond_pools, 0);
}

TEST_P(LearnedTest, EveryPageIsTheStartOfOneRankingLessWhatItsRulesLeaveOut) {
  for (int i = 0; i < 300; ++i) {
    Request request = random_.AnyRequest();
    request.seeds.clear();
    request.similar_to.clear();
    checked_.SetPolicy({});
    std::vector<Answer> expected =
        Ask(*checked_.view, {.viewer = request.viewer, .limit = 100'000, .now = request.now});
    checked_.SetPolicy(random_.AnyPolicy());
    std::erase_if(expected, [&](const Answer& each) {
      return each.mutual_count < request.min_mutuals ||
             checked_.model.ReasonsAgainst(request, each.id) != 0;
    });
    Request whole = request;
    whole.limit = 100'000;
    std::ranges::copy_if(checked_.model.Suggest(whole), std::back_inserter(expected),
                         [](const Answer& each) { return each.mutual_count == 0; });
    expected.resize(std::min<size_t>(expected.size(), request.limit));
    EXPECT_EQ(Ask(*checked_.view, request), expected);
  }
}

TEST_P(LearnedTest, SeedsRankAsRealEdgesWould) {
  for (int i = 0; i < 100; ++i) {
    Request request = {i % 4 == 0 ? "new" + std::to_string(i) : random_.AnyId()};
    request.min_mutuals = 1 + i % 2;
    request.limit = 150;
    for (int seed = 0; seed < 8; ++seed) request.seeds.insert(random_.SkewedId());
    request.seeds.insert("absent" + std::to_string(i));
    request.seeds.erase(request.viewer);
    const std::vector<Answer> seeded = Ask(*checked_.view, request);
    const std::vector<std::string> seeds(request.seeds.begin(), request.seeds.end());
    checked_.Commit(Star(request.viewer, seeds));
    request.seeds.clear();
    EXPECT_EQ(seeded, Ask(*checked_.view, request));
  }
}

TEST_P(LearnedTest, AnswersDependOnNeitherHistoryNorInstructionSet) {
  std::vector<Change> changes;
  const Ids named = checked_.model.Named();
  for (const std::string& id : named) {
    const auto [suggestible, usable] = checked_.model.VisibilityOf(id);
    changes.push_back({Change::Action::kSetVisibility, id, {}, {}, suggestible, usable});
    for (const Relation relation : graph::kRelations) {
      for (const std::string& other :
           checked_.model.Links(id, relation, graph::Direction::kOutgoing)) {
        changes.push_back(Add(id, other, relation));
      }
    }
  }
  std::ranges::shuffle(changes, std::mt19937_64(1));
  graph::Graph rebuilt(GetParam());
  rebuilt.Apply(changes);
  const auto view = rebuilt.Publish();

  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    for (int i = 0; i < 30; ++i) {
      const Request request = random_.PlainRequest();
      const std::vector<Answer> expected = Ask(*checked_.view, request);
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(Ask(*view, request), expected);
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST_P(LearnedTest, ThreeStepSignalsAreCloseToTheirDefinitions) {
  const Model& model = checked_.model;
  rank::Scratch scratch;
  rank::Meter meter;
  size_t compared = 0;
  for (int i = 0; i < 5; ++i) {
    const std::string& viewer = random_.AnyId();
    const rank::Query query = {checked_.view->Find(viewer)};
    if (!query.viewer) continue;
    const learned::Pool pool =
        learned::BuildPool(rank::Search(*checked_.view, query, scratch, meter));
    const auto blocked = [&](const std::string& a, const std::string& b) {
      return model.Links(a, Relation::kBlock, graph::Direction::kOutgoing).contains(b);
    };
    for (size_t index = 0; index < pool.candidates.size(); ++index) {
      double walk = 0;
      for (const std::string& w :
           model.In(std::string(checked_.view->Id(pool.candidates[index].node)))) {
        if (w == viewer || model.Out(viewer).contains(w) ||
            !model.VisibilityOf(w).usable_as_mutual || blocked(viewer, w) || blocked(w, viewer)) {
          continue;
        }
        for (const std::string& z : model.Mutuals(viewer, w)) {
          walk += 1.0 / model.Out(viewer).size() / model.Degree(z) / model.Degree(w);
        }
      }
      // A rough logarithm or power is within 0.09 of an octave.
      EXPECT_NEAR(pool.features[index][learned::kSecondHopSignalsBegin + 2],
                  std::log2(1 + std::ldexp(walk, learned::kWholeBits)), 0.2);
      compared += walk > 0;
    }
  }
  EXPECT_GT(compared, 50);
}

TEST_P(LearnedTest, NoFeatureWalksThroughAPrivateOrBlockedNode) {
  // Both graphs have the same degrees. They differ in whether `spy` links to a or to b.
  const auto ask = [&](bool to_a, const std::vector<Change>& privacy) {
    CheckedGraph checked(GetParam());
    checked.Commit({Add("x", "z"), Add("z", "a"), Add("z", "b"), Add("z", "spy"),
                    Add("spy", to_a ? "a" : "b"), Add("far", to_a ? "b" : "a")});
    checked.Commit(privacy);
    return Ask(*checked.view, {.viewer = "x", .exclude = {"spy"}});
  };
  EXPECT_NE(ask(true, {}), ask(false, {}));
  const Change unusable = {Change::Action::kSetVisibility, "spy", {}, {}, {}, false};
  for (const Change& privacy :
       {unusable, Add("x", "spy", Relation::kBlock), Add("spy", "x", Relation::kBlock)}) {
    EXPECT_EQ(ask(true, {privacy}), ask(false, {privacy}));
  }
}

TEST_P(LearnedTest, HubsTooWideToWalkStillCountAndAnInterruptionLeavesNoTrace) {
  const std::vector<std::string> leaves = Numbered("leaf", learned::Neighborhood::kMaxPaths + 10);
  CheckedGraph checked(GetParam());
  checked.Commit(Star("hub", leaves));
  checked.Commit({Add("x", "hub"), Add("x", "z"), Add("z", "leaf7"), Add("leaf1", "y")});
  for (const char* viewer : {"x", "hub"}) {
    EXPECT_EQ(MutualCounts(Ask(*checked.view, Everything(viewer))),
              MutualCounts(Suggest(*checked.view, Everything(viewer))));
  }

  const Request request = {.viewer = "x", .limit = 1000};
  const std::vector<Answer> expected = Ask(*checked.view, request);
  for (const int checks : {0, 1}) {
    const rank::Meter meter([left = checks](uint64_t /*work*/) mutable { return left-- > 0; });
    EXPECT_THROW(Ask(*checked.view, request, meter), rank::Interrupted);
    EXPECT_EQ(Ask(*checked.view, request), expected);
  }
}

TEST_P(LearnedTest, AFamousCandidateIsProbedForTheSameSums) {
  const std::vector<std::string> fans = Numbered("fan", 300);
  const auto describe = [&](size_t fan_count) {
    CheckedGraph checked(GetParam());
    checked.Commit(
        {Add("x", "z"), Add("z", "star"), Add("z", "w"), Add("w", "star"), Add("z", "v")});
    for (size_t i = 0; i < fan_count; ++i) checked.Commit({Add(fans[i], "star")});
    const graph::View& view = *checked.view;
    EXPECT_EQ(static_cast<bool>(view.In(*view.Find("star")).bitmap()), fan_count > 0);
    rank::Scratch scratch;
    rank::Meter meter;
    const learned::Pool pool =
        learned::BuildPool(rank::Search(view, {view.Find("x")}, scratch, meter));
    const auto star =
        std::ranges::find(pool.candidates, *view.Find("star"), &rank::Suggestion::node);
    const learned::Features& features = pool.features[star - pool.candidates.begin()];
    return std::vector(features.begin(), features.begin() + learned::kSignalCount);
  };
  EXPECT_EQ(describe(fans.size()), describe(0));
}

TEST_P(LearnedTest, APairScoresAsItDoesOnAPage) {
  const graph::View& view = *checked_.view;
  rank::Scratch scratch;
  rank::Meter meter;
  std::vector<rank::Model> models(std::begin(rank::kFormulas), std::end(rank::kFormulas));
  models.push_back(kModel);
  const graph::Node viewer =
      *view.Find(std::ranges::max(checked_.model.Named(), {}, [&](const std::string& id) {
        return checked_.model.Out(id).size();
      }));
  for (const rank::Model& model : models) {
    const auto page = rank::Suggest(
        view, {.viewer = viewer, .scorer = rank::Scorer::kLearned, .limit = 150, .model = &model},
        scratch, meter);
    EXPECT_GT(page.size(), learned::kPoolSize);
    for (const rank::Suggestion& each : page) {
      EXPECT_EQ(learned::Score(model, view, viewer, each.node, scratch, meter), each.score);
    }
  }
}

TEST(Learned, OneNarrowFriendDoesNotSpeakForHundredsOfWideOnes) {
  CheckedGraph checked(graph::Kind::kFriends);
  const std::vector<std::string> wide = Numbered("wide", 300);
  checked.Commit(Star("x", wide));
  checked.Commit(Star("best", wide));
  for (const std::string& id : wide) checked.Commit(Star(id, Numbered(id + "-", 120)));
  checked.Commit(Star("narrow", Numbered("stranger", 12)));
  checked.Commit({Add("x", "narrow")});
  EXPECT_EQ(Ask(*checked.view, {"x"}).front().id, "best");
}

}  // namespace
}  // namespace mutuals::test
