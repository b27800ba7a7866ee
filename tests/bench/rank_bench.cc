// Times ranking in process. Usage: rank_bench EDGE_LIST [PART...], where a part is "suite",
// "churn", "threads", "learned", "audience" or "graphblas"; all by default. It prints one line of
// JSON for each measurement.
//
// Contestants take turns on the same fresh viewers, so that noise falls on both alike and no answer
// is ever warm from the round before.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>

#include "core/rank/suggest.h"
#include "tests/bench/audience_bench.h"
#include "tests/bench/baseline.h"
#include "tests/bench/graphblas_peer.h"
#include "tests/bench/learned_bench.h"

namespace mutuals::bench {
namespace {

using Viewers = std::vector<uint32_t>;
// Returns the sum of the scores that it found.
using Contestant = std::function<double(const Viewers&)>;

constexpr int kRounds = 5;

Viewers Draw(const EdgeList& graph, bool by_degree, size_t count) {
  static std::mt19937_64 random(1);
  Viewers viewers(count);
  for (uint32_t& viewer : viewers) {
    viewer = by_degree ? graph.neighbors[random() % graph.neighbors.size()]
                       : random() % graph.node_count();
  }
  return viewers;
}

// It starts from the viewer's id, as a call does.
double RankEach(const EdgeList& graph, const graph::View& view, rank::Scorer scorer,
                std::span<const uint32_t> viewers, rank::Scratch& scratch) {
  double total = 0;
  rank::Meter meter;
  for (const uint32_t viewer : viewers) {
    const rank::Query query = {view.Find(graph.ids[viewer]), scorer};
    for (const rank::Suggestion& each : rank::Suggest(view, query, scratch, meter))
      total += each.score;
  }
  return total;
}

Contestant Mutuals(const EdgeList& graph, const graph::View& view, rank::Scorer scorer) {
  return [&, scorer](const Viewers& viewers) {
    static rank::Scratch scratch;
    return RankEach(graph, view, scorer, viewers, scratch);
  };
}

// Microseconds for each viewer, in the round with the median ratio.
std::pair<double, double> Race(const Contestant& first, const Contestant& second,
                               const std::function<Viewers()>& draw) {
  std::vector<std::pair<double, double>> rounds;
  for (int round = 0; round <= kRounds; ++round) {
    const Viewers viewers = draw();
    const auto time = [&](const Contestant& contestant, double& total) {
      const auto began = std::chrono::steady_clock::now();
      total = contestant(viewers);
      return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
                 .count() /
             viewers.size();
    };
    double first_total = 0;
    double second_total = 0;
    const double first_time = time(first, first_total);
    const double second_time = time(second, second_total);
    if (std::abs(first_total - second_total) > 1e-5 * first_total) {
      throw std::logic_error(
          fmt::format("the scores disagree: {} and {}", first_total, second_total));
    }
    // The first round only warms up.
    if (round > 0) rounds.emplace_back(first_time, second_time);
  }
  std::ranges::sort(rounds, {}, [](const auto& times) { return times.first / times.second; });
  return rounds[kRounds / 2];
}

void RaceCell(const char* part, const EdgeList& graph, const graph::View& view,
              const Contestant& reference, rank::Scorer scorer, bool by_degree) {
  const auto [theirs, ours] = Race(reference, Mutuals(graph, view, scorer),
                                   [&] { return Draw(graph, by_degree, by_degree ? 400 : 2000); });
  fmt::print(R"({{"part": "{}", "viewers": "{}", "scorer": "{}", )"
             R"("reference_us": {:.2f}, "us": {:.2f}}})"
             "\n",
             part, by_degree ? "by degree" : "uniform", rank::NameOf(scorer), theirs, ours);
}

// Races every scorer on both mixes of viewers.
void RaceSuite(const char* part, const EdgeList& graph, const graph::View& view,
               const std::function<Contestant(rank::Scorer)>& reference) {
  for (const bool by_degree : {false, true}) {
    for (const rank::Scorer scorer : rank::kFormulas) {
      RaceCell(part, graph, view, reference(scorer), scorer, by_degree);
    }
  }
}

void RaceThreads(const EdgeList& graph, const graph::View& view) {
  constexpr auto kScorer = rank::Scorer::kAdamicAdar;
  const Contestant two_threads = [&](const Viewers& viewers) {
    static std::array<rank::Scratch, 2> scratch;
    const size_t half = viewers.size() / 2;
    double other = 0;
    std::thread helper([&] {
      other = RankEach(graph, view, kScorer, std::span(viewers).first(half), scratch[0]);
    });
    const double own = RankEach(graph, view, kScorer, std::span(viewers).subspan(half), scratch[1]);
    helper.join();
    return own + other;
  };
  const auto [one, two] =
      Race(Mutuals(graph, view, kScorer), two_threads, [&] { return Draw(graph, false, 40'000); });
  fmt::print(R"({{"part": "threads", "reference_us": {:.2f}, "us": {:.2f}}})"
             "\n",
             one, two);
}

void Run(const std::string& path, const std::set<std::string>& parts) {
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  const EdgeList graph(path);
  const auto imported = graph.Import();
  const auto view = imported->Publish();

  const auto baseline = [&](rank::Scorer scorer) -> Contestant {
    return [frozen = Baseline(graph, scorer)](const Viewers& viewers) mutable {
      double total = 0;
      for (const uint32_t viewer : viewers) total += frozen.SumOfTopTen(viewer);
      return total;
    };
  };
  if (wanted("suite")) RaceSuite("suite", graph, *view, baseline);
  if (wanted("churn")) {
    const auto loaded = graph.Load();
    const auto churned = graph.Churn();
    const auto loaded_view = loaded->Publish();
    RaceSuite("churn", graph, *churned->Publish(),
              [&](rank::Scorer scorer) { return Mutuals(graph, *loaded_view, scorer); });
  }
  if (wanted("threads")) RaceThreads(graph, *view);
  if (wanted("learned")) RaceLearned(graph, *view);
  if (wanted("audience")) RaceAudience(graph);
  if (wanted("graphblas")) {
    RaceCell("graphblas", graph, *view, baseline(rank::Scorer::kAdamicAdar),
             rank::Scorer::kAdamicAdar, false);
    const Viewers viewers = Draw(graph, false, 1000);
    fmt::print(R"({{"part": "graphblas", "us": {:.2f}}})"
               "\n",
               GraphBlasSeconds(graph, viewers) * 1e6 / viewers.size());
  }
}

}  // namespace
}  // namespace mutuals::bench

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: rank_bench EDGE_LIST [PART...]");
  mutuals::bench::Run(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "rank_bench: %s\n", error.what());
  return 1;
}
