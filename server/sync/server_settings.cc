#include "server/sync/server_settings.h"

#include <google/protobuf/util/time_util.h>

#include <set>

#include "server/base/limits.h"

namespace mutuals::sync {
namespace {

auto Meaning(const v1::Policy& policy) {
  return std::pair(
      std::set<std::string>(policy.must_match().begin(), policy.must_match().end()),
      google::protobuf::util::TimeUtil::DurationToMilliseconds(policy.removal_cooldown()));
}

}  // namespace

absl::StatusOr<v1::GetStatsResponse> CheckServer(const client::Client& client,
                                                 const Config& config) {
  ASSIGN_OR_RETURN(v1::GetStatsResponse stats, client.Call(&client::Stub::GetStats, {}));
  if (config.nodes() == nullptr) return stats;
  size_t keys = stats.label_counts_size();
  for (const auto& [key, sql] : config.nodes()->labels) keys += !stats.label_counts().contains(key);
  if (keys <= limits::kLabelKeys) return stats;
  return Error(Code::kFailedPrecondition,
               "with the config's labels the graph would have {} keys, but the limit is {}; "
               "`mutuals stats` lists those that it has",
               keys, limits::kLabelKeys);
}

bool PolicyDiffers(const Config& config, const v1::GetStatsResponse& stats) {
  return config.policy && Meaning(*config.policy) != Meaning(stats.policy());
}

absl::Status SendPolicy(const Config& config, const client::Client& client) {
  v1::SetPolicyRequest request;
  *request.mutable_policy() = *config.policy;
  return client.Call(&client::Stub::SetPolicy, request).status();
}

}  // namespace mutuals::sync
