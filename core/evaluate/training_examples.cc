#include "core/evaluate/training_examples.h"

#include <algorithm>
#include <cmath>

#include "core/evaluate/holdout.h"
#include "core/rank/learned/pool.h"

namespace mutuals::evaluate {
namespace {

namespace learned = rank::learned;

// These bound the time spent building graphs to ask in, and the memory.
constexpr size_t kMaxEdgesBuilt = 10'000'000;
constexpr size_t kMaxBytes = 240 << 20;
constexpr size_t kViewersPerBatch = 1'000;
constexpr size_t kUnwantedPerSample = 5;
// With fewer from replaying the past, random splits make up the number.
constexpr size_t kEnoughDatedViewers = 4000;
constexpr size_t kMaxSplits = 16;
// Up to this many edges, a viewer is a newcomer. Those get a quarter of a random split's places
// first.
constexpr size_t kNewcomerDegree = 4;

// One edge can move a graph's clock far ahead, as the first live one does after an old export was
// loaded. So some viewers are asked as if after a pause of 18 hours to 8 years, which teaches the
// model to do without recent counts.
graph::Second PauseBefore(size_t question) {
  constexpr size_t kQuestionsPerPause = 6;
  return question % kQuestionsPerPause == 0 ? 1U << (16 + question / kQuestionsPerPause % 13) : 0;
}

class Gatherer {
 public:
  Gatherer(const learned::Weights& weights, Stage stage, Job& job)
      : weights_(weights), stage_(stage), job_(job) {}

  void Ask(const Holdout& holdout, std::span<const Node> viewers) {
    while (!viewers.empty() && bytes_ < kMaxBytes) {
      std::vector<TrainingExample> batch(std::min(viewers.size(), kViewersPerBatch));
      job_.ForEach(batch.size(), [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
        batch[i] = ExampleOf(holdout, viewers[i], PauseBefore(asked_ + i), scratch, meter);
      });
      for (TrainingExample& example : batch) {
        bytes_ += example.features.size() * sizeof(float);
        if (!example.gains.empty()) examples_.push_back(std::move(example));
      }
      asked_ += batch.size();
      viewers = viewers.subspan(batch.size());
    }
  }

  size_t asked() const { return asked_; }
  std::vector<TrainingExample> Take() && { return std::move(examples_); }

 private:
  // Empty if no hidden edge leads to a candidate.
  TrainingExample ExampleOf(const Holdout& holdout, Node viewer, graph::Second pause,
                            rank::Scratch& scratch, rank::Meter& meter) const {
    const rank::Query query = {viewer};
    const rank::Search search(holdout.view(), query, scratch, meter);
    if (!learned::Neighborhood::Suits(search)) return {};
    const uint64_t now = uint64_t{holdout.view().timeline().clock()} + pause;
    learned::Pool pool(search, weights_, std::min<uint64_t>(now, UINT32_MAX));
    const std::span<const Edge> hidden = holdout.HiddenFrom(viewer);
    const auto wanted = [&](size_t member) {
      return HasTarget(hidden, pool.candidates()[member].node);
    };

    std::vector<learned::Index> members;
    if (stage_ == Stage::kFinal) {
      std::ranges::copy(pool.Screen(), std::back_inserter(members));
      std::ranges::sort(members, std::greater(),
                        [&](size_t member) { return pool.candidates()[member].score; });
    } else {
      // A sample of those who are not wanted teaches the same order, in less time.
      for (size_t member = 0; member < pool.candidates().size(); ++member) {
        if (wanted(member) || (member + viewer) % kUnwantedPerSample == 0)
          members.push_back(member);
      }
    }
    if (std::ranges::none_of(members, wanted)) return {};
    if (stage_ == Stage::kFinal) pool.Describe(members);

    const learned::FeatureRange range = stage_ == Stage::kFinal
                                            ? learned::FinalFeatures(weights_.inputs)
                                            : learned::ScreeningFeatures(weights_.inputs);
    TrainingExample example;
    example.features.reserve(members.size() * range.size());
    for (const learned::Index member : members) {
      const learned::Features& features = pool.features()[member];
      example.features.insert(example.features.end(), features.begin() + range.begin,
                              features.begin() + range.end);
      // What it adds to the viewer's recall, except that a newcomer is not discounted for having
      // more friends to find than a page can hold.
      example.gains.push_back(wanted(member) ? 1 / std::min<float>(hidden.size(), kPage) : 0);
    }
    return example;
  }

  const learned::Weights& weights_;
  const Stage stage_;
  Job& job_;
  std::vector<TrainingExample> examples_;
  size_t asked_ = 0;
  size_t bytes_ = 0;
};

std::vector<Node> DrawWithNewcomers(const Holdout& holdout, size_t count, Random& random) {
  std::vector<Node> viewers = holdout.DrawViewers(SIZE_MAX, random);
  size_t newcomers = 0;
  for (size_t i = 0; i < viewers.size() && newcomers < count / 4; ++i) {
    const bool is_newcomer = holdout.view().Out(viewers[i]).size() <= kNewcomerDegree;
    if (is_newcomer) std::swap(viewers[i], viewers[newcomers++]);
  }
  viewers.resize(std::min(count, viewers.size()));
  return viewers;
}

}  // namespace

std::vector<TrainingExample> GatherTrainingExamples(const EdgeList& list, const Split& test,
                                                    const learned::Weights& weights, Stage stage,
                                                    size_t viewers, Random& random, Job& job) {
  Gatherer gatherer(weights, stage, job);
  if (test.by_time()) {
    Holdout past(list, SplitPast(list, test));
    do {
      job.ThrowIfStopped();
      gatherer.Ask(past, past.DrawViewers(past.ShareOf(viewers), random));
    } while (past.NextStep());
    // Undated edges have as much to teach about the graph's shape, and only random splits use them.
    const size_t undated =
        std::ranges::count_if(list.times, [](double time) { return std::isnan(time); });
    viewers =
        std::max(std::min(viewers, kEnoughDatedViewers), viewers * undated / list.times.size());
    // A few more are not worth building another graph for.
    if (gatherer.asked() > viewers / 2) return std::move(gatherer).Take();
  }
  // A small graph is split again and again, which shows each edge in more than one light.
  const size_t edges = std::max<size_t>(test.CountOf(Role::kVisible), 1);
  for (size_t folds = std::clamp<size_t>(kMaxEdgesBuilt / edges, 1, kMaxSplits);
       folds > 0 && gatherer.asked() < viewers; --folds) {
    job.ThrowIfStopped();
    const Holdout holdout(list, SplitAtRandom(list, test, random));
    gatherer.Ask(holdout, DrawWithNewcomers(
                              holdout, (viewers - gatherer.asked() + folds - 1) / folds, random));
  }
  return std::move(gatherer).Take();
}

uint64_t EstimateTrainingBytes(uint64_t nodes) {
  return std::min<uint64_t>(kMaxBytes, kFolds * nodes *
                                           std::min<uint64_t>(learned::kMaxFinalists, nodes) *
                                           sizeof(learned::Features));
}

}  // namespace mutuals::evaluate
