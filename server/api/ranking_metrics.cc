#include "server/api/ranking_metrics.h"

namespace mutuals::api {

RankingMetrics::RankingMetrics(metrics::Registry& registry)
    : paths_(registry.AddCounter("mutuals_paths_scanned_total",
                                 "Two-hop paths that ranking read rather than pruned.")),
      answers_(registry.AddCounter("mutuals_answers_total",
                                   "Pages of suggestions, those within batches included.")),
      empty_answers_(registry.AddCounter("mutuals_empty_answers_total",
                                         "Pages of suggestions that had none.")) {
  for (size_t scorer = 0; scorer < seconds_.size(); ++scorer) {
    seconds_[scorer] = &registry.AddHistogram(
        "mutuals_scoring_seconds", "Time to rank one viewer's candidates.",
        {{"scorer", std::string(rank::NameOf(static_cast<rank::Scorer>(scorer)))}});
  }
}

void RankingMetrics::Record(const Sample& sample) {
  seconds_[static_cast<size_t>(sample.scorer)]->Observe(sample.duration);
  paths_.Add(sample.paths);
  answers_.Add();
  if (sample.empty) empty_answers_.Add();
}

}  // namespace mutuals::api
