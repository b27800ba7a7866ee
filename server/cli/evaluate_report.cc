#include "server/cli/evaluate_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

using evaluate::kBands;
using evaluate::Trial;
using rank::Scorer;
using Json = nlohmann::ordered_json;

constexpr int kBarWidth = 20;

// The sample standard deviation over the runs.
template <typename Figure>
double Spread(std::span<const Trial> trials, const Trial& mean, Figure figure) {
  double squares = 0;
  for (const Trial& trial : trials) squares += std::pow(figure(trial) - figure(mean), 2);
  return std::sqrt(squares / static_cast<double>(std::max<size_t>(trials.size() - 1, 1)));
}

double AucSpread(std::span<const Trial> trials, const Trial& mean, Scorer scorer) {
  return Spread(trials, mean, [&](const Trial& trial) { return trial.of(scorer).auc; });
}

double RecallSpread(std::span<const Trial> trials, const Trial& mean, Scorer scorer) {
  return Spread(trials, mean, [&](const Trial& trial) { return trial.of(scorer).pages.recall; });
}

std::string BandName(size_t band) {
  return RangeName(kBands[band],
                   band + 1 == kBands.size() ? std::nullopt : std::optional(kBands[band + 1] - 1));
}

void PrintScorers(const Evaluation& evaluation, const Trial& mean) {
  const auto spread = [&](double deviation) {
    return evaluation.trials.size() > 1 ? fmt::format(" ±{:.3f}", deviation) : "";
  };
  const double highest =
      std::max(mean.of(BestFormula(mean)).pages.recall, mean.of(Scorer::kLearned).pages.recall);
  Table table = {
      {"SCORER", fmt::format("RECALL@{}", evaluation.k), "HIT RATE", "MRR", "AUC", "QUERY"}};
  for (const Scorer scorer : rank::kScorers) {
    const auto& [pages, auc] = mean.of(scorer);
    table.push_back(
        {FlagNameOf(scorer),
         WithBar(pages.recall, highest) + spread(RecallSpread(evaluation.trials, mean, scorer)),
         fmt::format("{:.3f}", pages.hit_rate), fmt::format("{:.3f}", pages.reciprocal_rank),
         fmt::format("{:.3f}{}", auc, spread(AucSpread(evaluation.trials, mean, scorer))),
         fmt::format("{:.1f} µs", pages.query_seconds * 1e6)});
  }
  PrintTable(table);
}

void PrintBands(const Evaluation& evaluation, const Trial& mean) {
  const bool follows = evaluation.list.kind == graph::Kind::kFollows;
  Table table = {{fmt::format("RECALL BY {}", follows ? "FOLLOWS" : "FRIENDS")}, {"(viewers)"}};
  for (const Scorer scorer : rank::kScorers) table.push_back({FlagNameOf(scorer)});
  for (size_t band = 0; band < kBands.size(); ++band) {
    if (mean.viewers_by_band[band] == 0) continue;
    auto row = table.begin();
    (row++)->push_back(BandName(band));
    (row++)->push_back(fmt::format("{:.0f}", mean.viewers_by_band[band]));
    for (const Trial::Result& result : mean.results) {
      (row++)->push_back(fmt::format("{:.3f}", result.pages.recall_by_band[band]));
    }
  }
  PrintTable(table);
}

Json ScorerAsJson(std::span<const Trial> trials, const Trial& mean, Scorer scorer) {
  const auto& [pages, auc] = mean.of(scorer);
  Json bands = Json::object();
  for (size_t band = 0; band < kBands.size(); ++band) {
    if (mean.viewers_by_band[band] > 0) bands[BandName(band)] = pages.recall_by_band[band];
  }
  return {{"auc", auc},
          {"auc_stddev", AucSpread(trials, mean, scorer)},
          {"recall_at_k", pages.recall},
          {"recall_at_k_stddev", RecallSpread(trials, mean, scorer)},
          {"hit_rate", pages.hit_rate},
          {"mrr", pages.reciprocal_rank},
          {"query_microseconds", pages.query_seconds * 1e6},
          {"recall_by_degree", bands}};
}

}  // namespace

void PrintAsText(const Evaluation& evaluation) {
  const evaluate::EdgeList& list = evaluation.list;
  const Trial mean = MeanOf(evaluation.trials);
  fmt::print(
      "{}, {}. Hid {} {}{}.\n", Counted(list.ids.size(), "node"),
      Counted(list.edges.size(), "edge"), fmt::group_digits(mean.hidden_edges),
      mean.by_time ? "that came last" : "at random",
      evaluation.trials.size() > 1 ? fmt::format(", {} times", evaluation.trials.size()) : "");
  fmt::print("{:.1f}% of those lie within two hops, and {} can suggest the rest.\n\n",
             100 * mean.within_two_hops, list.memberships.empty() ? "no scorer" : "only groups");
  PrintScorers(evaluation, mean);
  fmt::print("\n");
  PrintBands(evaluation, mean);

  if (!ClearWinner(mean)) {
    return fmt::print(
        "\nUse adamic-adar, the default. No other beat it by more than chance would.\n");
  }
  const Scorer formula = BestFormula(mean);
  if (BestScorer(mean) == formula) return fmt::print("\nUse {}.\n", FlagNameOf(formula));
  fmt::print("\nUse learned, after `mutuals tune`. It found {} {}, the best formula.\n",
             GainOver(mean.of(Scorer::kLearned).pages.recall, mean.of(formula).pages.recall),
             FlagNameOf(formula));
}

void PrintAsJson(const Evaluation& evaluation) {
  const Trial mean = MeanOf(evaluation.trials);
  Json report = {
      {"node_count", evaluation.list.ids.size()}, {"edge_count", evaluation.list.edges.size()},
      {"hidden_count", mean.hidden_edges},        {"split", mean.by_time ? "time" : "random"},
      {"runs", evaluation.trials.size()},         {"k", evaluation.k},
      {"within_two_hops", mean.within_two_hops}};
  for (size_t band = 0; band < kBands.size(); ++band) {
    report["viewers_by_degree"][BandName(band)] = mean.viewers_by_band[band];
  }
  for (const Scorer scorer : rank::kScorers) {
    report["scorers"][std::string(NameOf(scorer))] = ScorerAsJson(evaluation.trials, mean, scorer);
  }
  report["best_formula"] = NameOf(BestFormula(mean));
  report["recommended"] = NameOf(ClearWinner(mean).value_or(Scorer::kAdamicAdar));
  fmt::print("{}\n", report.dump());
}

std::string FlagNameOf(Scorer scorer) {
  std::string name(NameOf(scorer));
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string RangeName(uint32_t first, std::optional<uint32_t> last) {
  if (!last) return fmt::format("{}+", first);
  return last == first ? fmt::to_string(first) : fmt::format("{}-{}", first, *last);
}

std::string WithBar(double value, double highest) {
  const auto filled = static_cast<int>(highest > 0 ? std::lround(kBarWidth * value / highest) : 0);
  return fmt::format("{:█<{}}{:<{}} {:.3f}", "", filled, "", kBarWidth - filled, value);
}

std::string GainOver(double better, double worse) {
  return worse > 0 ? fmt::format("{:.1f}% more than", 100 * (better / worse - 1)) : "more than";
}

}  // namespace mutuals::cli
