#include "server/rpc/rpc_metrics.h"

namespace mutuals::rpc {

MethodMetrics::MethodMetrics(metrics::Registry& registry, const std::string& type,
                             const std::string& service, const std::string& method) {
  const metrics::Labels labels = {
      {"grpc_type", type}, {"grpc_service", service}, {"grpc_method", method}};
  started_ = &registry.AddCounter("grpc_server_started_total", "Calls that have arrived.", labels);
  seconds_ = &registry.AddHistogram("grpc_server_handling_seconds",
                                    "Time from a call's arrival to its outcome.", labels);
  // In the order of their numbers, and spelt as Go spells them.
  constexpr const char* kCodes[] = {
      "OK",       "Canceled",       "Unknown",          "InvalidArgument",   "DeadlineExceeded",
      "NotFound", "AlreadyExists",  "PermissionDenied", "ResourceExhausted", "FailedPrecondition",
      "Aborted",  "OutOfRange",     "Unimplemented",    "Internal",          "Unavailable",
      "DataLoss", "Unauthenticated"};
  for (size_t code = 0; code < handled_.size(); ++code) {
    metrics::Labels with_code = labels;
    with_code.emplace_back("grpc_code", kCodes[code]);
    handled_[code] = &registry.AddCounter("grpc_server_handled_total",
                                          "Calls that have ended, by outcome.", with_code);
  }
}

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

}  // namespace mutuals::rpc
