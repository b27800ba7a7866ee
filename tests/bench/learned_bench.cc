#include "tests/bench/learned_bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "core/evaluate/trial.h"
#include "core/rank/suggest.h"
#include "tests/bench/baseline.h"

namespace mutuals::bench {
namespace {

constexpr size_t kRounds = 7;
constexpr size_t kViewers = 500;

rank::Model Tune(const graph::View& view) {
  evaluate::Job job(1, [](size_t count, evaluate::Job::RangeBody body) { body(0, 0, count); });
  return RunTrial(evaluate::EdgeList::CopyOf(view), {.sample = 1, .score_pairs = false}, job).model;
}

template <typename Rank>
double MicrosecondsEach(std::span<const uint32_t> viewers, Rank rank) {
  const auto began = std::chrono::steady_clock::now();
  for (const uint32_t viewer : viewers) rank(viewer);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - began;
  return taken.count() / static_cast<double>(viewers.size());
}

}  // namespace

void RaceLearned(const EdgeList& graph, const graph::View& view) {
  std::mt19937_64 random(1);
  const rank::Model model = Tune(view);
  Baseline baseline(graph, rank::Scorer::kAdamicAdar);
  rank::Scratch scratch;
  rank::Meter meter;
  const auto theirs = [&](uint32_t viewer) { baseline.SumOfTopTen(viewer); };
  const auto ours = [&](uint32_t viewer) {
    rank::Suggest(
        view,
        {.viewer = view.Find(graph.ids[viewer]), .scorer = rank::Scorer::kLearned, .model = &model},
        scratch, meter);
  };

  for (const bool by_degree : {false, true}) {
    std::vector<std::pair<double, double>> rounds(kRounds);
    for (auto& times : rounds) {
      std::vector<uint32_t> viewers(kViewers);
      std::ranges::generate(viewers, [&] {
        return by_degree ? graph.neighbors[random() % graph.neighbors.size()]
                         : random() % graph.node_count();
      });
      times = {MicrosecondsEach(viewers, theirs), MicrosecondsEach(viewers, ours)};
    }
    std::ranges::sort(rounds, {}, [](const auto& times) { return times.second / times.first; });
    const auto [reference, learned] = rounds[kRounds / 2];
    fmt::print(R"({{"part": "learned", "viewers": "{}", "reference_us": {:.2f}, "us": {:.2f}}}{})",
               by_degree ? "by degree" : "uniform", reference, learned, '\n');
  }
}

}  // namespace mutuals::bench
