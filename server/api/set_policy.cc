#include "server/api/rpcs.h"
#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::api {

absl::StatusOr<engine::Write> ToWrite(const v1::SetPolicyRequest& request) {
  const auto& keys = request.policy().must_match();
  RETURN_IF_ERROR(CheckIds("policy.must_match", keys, limits::kLabelKeys, "the key"));
  ASSIGN_OR_RETURN(const graph::Duration cooldown,
                   ToDuration("policy.removal_cooldown", request.policy().removal_cooldown(),
                              limits::kRemovalCooldown));
  engine::Write write;
  write.SetPolicy({{keys.begin(), keys.end()}, cooldown});
  return write;
}

}  // namespace mutuals::api
