#include "core/evaluate/training_examples.h"

#include <algorithm>

#include "core/rank/learned/pool.h"

namespace mutuals::evaluate {
namespace {

// Recall stops rising at about this many, which take 240 MB at most.
constexpr size_t kExamples = 24'000;
// Bounds the time spent on a graph whose pools seldom hold a hidden edge.
constexpr size_t kMaxViewers = 60'000;
constexpr size_t kViewersPerBatch = 1'000;

// Empty if no hidden edge leads into the pool.
TrainingExample ExampleOf(const Holdout& holdout, Node viewer, rank::Scratch& scratch,
                          rank::Meter& meter) {
  const rank::Query query = {viewer};
  const auto pool = rank::learned::BuildPool(rank::Search(holdout.view(), query, scratch, meter));
  const std::span<const Edge> hidden = holdout.HiddenFrom(viewer);
  const auto wanted = [&](const rank::Suggestion& each) { return HasTarget(hidden, each.node); };
  if (std::ranges::none_of(pool.candidates, wanted)) return {};

  TrainingExample example = {{pool.features.begin(), pool.features.end()}};
  for (const rank::Suggestion& each : pool.candidates) {
    example.gains.push_back(wanted(each) ? 1 / static_cast<float>(hidden.size()) : 0);
  }
  return example;
}

}  // namespace

std::vector<TrainingExample> GatherTrainingExamples(const EdgeList& list,
                                                    std::span<const Role> test, Random& random,
                                                    Job& job) {
  std::vector<TrainingExample> examples;
  size_t asked = 0;
  // A small graph is split again and again, until it has little more to show.
  for (size_t fold = 0; fold < kFolds && examples.size() < kExamples && asked < kMaxViewers;
       ++fold) {
    job.ThrowIfStopped();
    const Holdout holdout(list, HideForFitting(test, random));
    const std::vector<Node> viewers = holdout.DrawViewers(kMaxViewers - asked, random);
    for (std::span<const Node> rest = viewers; !rest.empty() && examples.size() < kExamples;) {
      std::vector<TrainingExample> batch(std::min(rest.size(), kViewersPerBatch));
      job.ForEach(batch.size(), [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
        batch[i] = ExampleOf(holdout, rest[i], scratch, meter);
      });
      for (TrainingExample& example : batch) {
        if (!example.gains.empty()) examples.push_back(std::move(example));
      }
      asked += batch.size();
      rest = rest.subspan(batch.size());
    }
  }
  return examples;
}

uint64_t EstimateTrainingBytes(uint64_t nodes) {
  return std::min(kExamples, kFolds * nodes) * std::min(rank::learned::kPoolSize, nodes) *
         (sizeof(rank::learned::Features) + sizeof(float));
}

}  // namespace mutuals::evaluate
