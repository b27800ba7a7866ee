#include "core/evaluate/lessons.h"

#include <algorithm>

#include "core/rank/learned/pool.h"

namespace mutuals::evaluate {
namespace {

// Recall stops rising at about this many, which take 240 MB at most.
constexpr size_t kLessons = 24'000;
// Bounds the time spent on a graph whose pools seldom hold a hidden edge.
constexpr size_t kMaxViewers = 60'000;
constexpr size_t kViewersPerBatch = 1'000;

// Empty if it has nothing to teach.
Lesson LessonOf(const Holdout& holdout, Node viewer, rank::Scratch& scratch, rank::Meter& meter) {
  const rank::Query query = {viewer};
  const auto pool =
      rank::learned::DescribePool(rank::Search(holdout.view(), query, scratch, meter));
  const std::span<const Edge> hidden = holdout.HiddenFrom(viewer);
  const auto wanted = [&](const rank::Suggestion& each) { return Leads(hidden, each.node); };
  if (std::ranges::none_of(pool.candidates, wanted)) return {};

  Lesson lesson = {{pool.features.begin(), pool.features.end()}};
  for (const rank::Suggestion& each : pool.candidates) {
    lesson.gains.push_back(wanted(each) ? 1 / static_cast<float>(hidden.size()) : 0);
  }
  return lesson;
}

}  // namespace

std::vector<Lesson> GatherLessons(const Network& network, std::span<const Role> test,
                                  Random& random, Job& job) {
  std::vector<Lesson> lessons;
  size_t asked = 0;
  // A small graph is split again and again, until it has little more to show.
  for (size_t fold = 0; fold < kFolds && lessons.size() < kLessons && asked < kMaxViewers; ++fold) {
    job.ThrowIfStopped();
    const Holdout holdout(network, HideForFitting(test, random));
    const std::vector<Node> viewers = holdout.DrawViewers(kMaxViewers - asked, random);
    for (std::span<const Node> rest = viewers; !rest.empty() && lessons.size() < kLessons;) {
      std::vector<Lesson> batch(std::min(rest.size(), kViewersPerBatch));
      job.ForEach(batch.size(), [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
        batch[i] = LessonOf(holdout, rest[i], scratch, meter);
      });
      for (Lesson& lesson : batch) {
        if (!lesson.gains.empty()) lessons.push_back(std::move(lesson));
      }
      asked += batch.size();
      rest = rest.subspan(batch.size());
    }
  }
  return lessons;
}

uint64_t EstimateLessonBytes(uint64_t nodes) {
  return std::min(kLessons, kFolds * nodes) * std::min(rank::learned::kPoolSize, nodes) *
         (sizeof(rank::learned::Features) + sizeof(float));
}

}  // namespace mutuals::evaluate
