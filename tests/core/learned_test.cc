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

learned::Weights RandomWeights(learned::Inputs inputs, uint32_t finalists) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-0.2, 0.2)(random); };
  learned::Weights weights = {inputs, finalists};
  for (learned::Network* network : {&weights.screening, &weights.final}) {
    for (auto& layer : network->input) std::ranges::generate(layer, draw);
    std::ranges::generate(network->output, draw);
  }
  return weights;
}

const rank::Model kModel = RandomWeights({.times = true, .groups = true}, 16);
const rank::Model kTimelessModel = RandomWeights({.groups = true}, 16);
const rank::Model kBareModel = RandomWeights({}, 16);

std::vector<Answer> Ask(const graph::View& view, const Request& request,
                        const rank::Model& model = kModel, rank::Meter meter = {}) {
  return Suggest(view, request, {}, &model, std::move(meter));
}

// Of the whole pool, by id.
std::map<std::string, learned::Features> FeaturesFor(const graph::View& view,
                                                     const std::string& viewer) {
  rank::Scratch scratch;
  rank::Meter meter;
  const rank::Query query = {view.Find(viewer)};
  const rank::Search search(view, query, scratch, meter);
  const learned::Weights weights = RandomWeights({}, learned::kMaxFinalists);
  learned::Pool pool(search, weights, view.timeline().clock());
  std::map<std::string, learned::Features> features;
  for (learned::Index member = 0; const rank::Suggestion& each : pool.candidates()) {
    pool.Describe({&member, 1});
    features.emplace(view.Id(each.node), pool.features()[member++]);
  }
  return features;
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
    std::vector<Answer> ranking = Ask(*checked_.view, request, i % 2 == 0 ? kModel : kBareModel);
    EXPECT_EQ(MutualCounts(ranking), MutualCounts(checked_.model.Suggest(request)));
    EXPECT_TRUE(std::ranges::is_sorted(ranking, std::greater(), &Answer::score));
    const auto pool_end =
        std::ranges::find_if(ranking, [](const Answer& each) { return each.score < 1; });
    EXPECT_TRUE(std::ranges::is_sorted(ranking.begin(), pool_end, {}, [&](const Answer& each) {
      return std::tuple(-each.score, -std::ssize(checked_.model.In(each.id)), each.id);
    }));

    Request rest = request;
    while (!ranking.empty() && ranking.front().score > 1) {
      EXPECT_TRUE(i % 2 == 0 || ranking.front().mutual_count > 0);
      rest.exclude.insert(ranking.front().id);
      ranking.erase(ranking.begin());
    }
    EXPECT_LE(rest.exclude.size(), learned::kMaxPool);
    EXPECT_TRUE(
        std::ranges::equal(ranking, Suggest(*checked_.view, rest), {}, &Answer::id, &Answer::id));
    beyond_pools += ranking.size();
  }
  EXPECT_GT(beyond_pools, 0);
}

TEST_P(LearnedTest, EveryPageIsTheStartOfARankingOfWhatItsRulesAllow) {
  size_t compared = 0;
  for (int i = 0; i < 300; ++i) {
    const rank::Model& model = i % 2 == 0 ? kModel : kBareModel;
    Request request = random_.AnyRequest();
    request.similar_to.clear();
    checked_.SetPolicy({});
    const std::vector<Answer> unruled =
        Ask(*checked_.view, {.viewer = request.viewer, .seeds = request.seeds}, model);
    checked_.SetPolicy(random_.AnyPolicy());
    Request whole = request;
    whole.limit = 100'000;
    std::vector<Answer> ranking = Ask(*checked_.view, whole, model);
    const std::vector<Answer> allowed = checked_.model.Suggest(whole);
    EXPECT_EQ(ranking.size(), allowed.size());
    EXPECT_EQ(MutualCounts(ranking), MutualCounts(allowed));

    // Rules decide who is a finalist, but not what a finalist scores.
    for (const Answer& each : unruled) {
      const auto found = std::ranges::find(ranking, each.id, &Answer::id);
      if (found == ranking.end() || std::min(found->score, each.score) < 1.5) continue;
      EXPECT_EQ(*found, each);
      ++compared;
    }
    ranking.resize(std::min<size_t>(ranking.size(), request.limit));
    EXPECT_EQ(Ask(*checked_.view, request, model), ranking);
  }
  EXPECT_GT(compared, 300);
}

TEST_P(LearnedTest, ThePoolIsChosenAfterTheRules) {
  // The closest 2,000 are ruled out, by each kind of rule in turn.
  const std::vector<std::string> close = Numbered("close", 2000);
  const std::vector<std::string> far = Numbered("far", 12);
  const graph::Label wanted[] = {{"key", "value"}};
  CheckedGraph checked(GetParam());
  checked.Commit({Add("x", "y"), Add("x", "z")});
  for (const char* via : {"y", "z"}) checked.Commit(Star(via, close));
  checked.Commit(Star("z", far));
  for (const std::string& id : far) {
    checked.Commit({{.action = Change::Action::kSetLabels, .source = id, .labels = wanted}});
  }
  const auto expect_finalists = [&](const Request& request) {
    const std::vector<Answer> page = Ask(*checked.view, request, kBareModel);
    ASSERT_EQ(page.size(), 10);
    EXPECT_GT(page.back().score, 1.5);
  };
  expect_finalists({.viewer = "x", .exclude = {close.begin(), close.end()}});
  expect_finalists({.viewer = "x", .filters = {{"key", rank::Filter::kAnyOf, {"value"}}}});
  expect_finalists({.viewer = "x", .candidates = Ids(far.begin(), far.end())});
  std::vector<Change> dismissals = Star("x", close);
  for (Change& change : dismissals) change.relation = Relation::kDismissal;
  checked.Commit(dismissals);
  expect_finalists({"x"});
  for (Change& change : dismissals) change.action = Change::Action::kUnlink;
  for (const std::string& id : close)
    dismissals.push_back({Change::Action::kSetVisibility, id, {}, {}, false});
  checked.Commit(dismissals);
  expect_finalists({"x"});
}

TEST_P(LearnedTest, OfAGroupTooLargeToWalkTheBestKnownMembersAreRanked) {
  CheckedGraph checked(GetParam());
  const std::vector<std::string> members =
      Numbered("member", learned::Neighborhood::kMaxMembers + 1);
  std::vector<Change> changes = {Join("x", "city"), Add("fan", members[5]), Add("fan", "outsider")};
  for (const std::string& id : members) changes.push_back(Join(id, "city"));
  checked.Commit(changes);
  const std::vector<Answer> page = Ask(*checked.view, {.viewer = "x", .limit = 2});
  EXPECT_EQ(page.at(0).id, members[5]);
  EXPECT_GT(page.at(0).score, 1.5);
  EXPECT_EQ(page.at(1), (Answer{members[0], 0, 0}));
}

TEST_P(LearnedTest, HistoryRanksAlikeInAnyYearAndTouchesHaveNoSay) {
  const auto ask = [&](graph::Second start, graph::Second spacing, bool touch) {
    Generator random(7, 200);
    CheckedGraph checked(GetParam());
    std::vector<Change> changes;
    for (graph::Second i = 0; i < 1000; ++i) {
      changes.emplace_back(random.Link()).time = graph::ToTime(start + i * spacing);
      if (touch)
        changes.push_back({.action = Change::Action::kTouch,
                           .source = changes.back().source,
                           .time = graph::ToTime(start + 2000 * spacing)});
    }
    checked.Commit(changes);
    return Ask(*checked.view, {std::string(changes.front().source)});
  };
  EXPECT_EQ(ask(1'000'000'000, 5000, false), ask(1'700'000'001, 5000, true));
  EXPECT_NE(ask(1'000'000'000, 5000, false), ask(1'000'000'000, 50, false));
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

TEST_P(LearnedTest, AnswersDependOnNeitherNodeNumbersNorInstructionSet) {
  std::vector<Change> changes;
  const Ids named = checked_.model.Named();
  for (const std::string& id : named) {
    const auto [suggestible, usable, withdrawn] = checked_.model.SettingsOf(id);
    changes.push_back({Change::Action::kSetVisibility, id, {}, {}, suggestible, usable, withdrawn});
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
      const std::vector<Answer> timeless = Ask(*checked_.view, request, kTimelessModel);
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(Ask(*checked_.view, request), expected);
      EXPECT_EQ(Ask(*view, request, kTimelessModel), timeless);
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST_P(LearnedTest, ThreeStepSignalsAreCloseToTheirDefinitions) {
  const Model& model = checked_.model;
  size_t compared = 0;
  for (int i = 0; i < 5; ++i) {
    const std::string& viewer = random_.AnyId();
    const auto blocked = [&](const std::string& a, const std::string& b) {
      return model.Links(a, Relation::kBlock, graph::Direction::kOutgoing).contains(b);
    };
    for (const auto& [id, features] : FeaturesFor(*checked_.view, viewer)) {
      double walk = 0;
      for (const std::string& w : model.In(id)) {
        if (w == viewer || model.Out(viewer).contains(w) ||
            !model.VisibilityOf(w).usable_as_mutual || blocked(viewer, w) || blocked(w, viewer)) {
          continue;
        }
        for (const std::string& z : model.Mutuals(viewer, w)) {
          walk += 1.0 / model.Out(viewer).size() / model.Degree(z) / model.Degree(w);
        }
      }
      // A rough logarithm or power is within 0.09 of an octave.
      EXPECT_NEAR(features[learned::kSecondHopSignalsBegin + 2],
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
                    Add("spy", to_a ? "a" : "b"), Add("far", to_a ? "b" : "a"), Join("x", "club"),
                    Join("spy", "club"), AddAt("spy", "new", 1000)});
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
    EXPECT_THROW(Ask(*checked.view, request, kModel, meter), rank::Interrupted);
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
    const learned::Features features = FeaturesFor(view, "x").at("star");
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
        view, {.viewer = viewer, .scorer = rank::Scorer::kLearned, .limit = 400, .model = &model},
        scratch, meter);
    EXPECT_GT(page.size(), 100);
    for (const rank::Suggestion& each : page) {
      if (each.score == 0) continue;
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
