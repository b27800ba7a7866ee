#include "server/sync/follow.h"

#include "server/base/temporary_file.h"
#include "server/sync/once.h"
#include "server/sync/session.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

// A session that lasts this long has not failed for the same cause as the one before.
constexpr auto kHealthySession = 2s;

bool MayPass(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) ||
         absl::IsAborted(failure) || absl::IsResourceExhausted(failure);
}

}  // namespace

absl::Status Follow(const Config& config, const client::Client& client, bool allow_shrink,
                    SyncMetrics& metrics, const Observer& observer) {
  // Better now than in the middle of the first large transaction.
  RETURN_IF_ERROR(TemporaryFile().Append(" ").status());
  Follower follower = {config,
                       client,
                       observer,
                       metrics,
                       FeedWriter(client, config.name, FeedWriter::Role::kFollower),
                       FailureLog(metrics.errors),
                       ExpectedRemovals::AllIf(allow_shrink)};
  Clock::time_point next_fallback;
  for (Backoff pause(50ms, 1s);; client.Pause(pause.Next())) {
    const Clock::time_point began = Clock::now();
    absl::Status failure = Session(follower).Run();
    // A supervisor will start it again, with the token that has replaced this one.
    if (absl::IsUnauthenticated(failure)) return failure;
    if (!follower.has_started && !MayPass(failure)) return failure;
    follower.failures.Note(failure);
    if (const Clock::time_point now = Clock::now();
        absl::IsOutOfRange(failure) && now > next_fallback) {
      const absl::Status reconciled = ReconcileOnce(config, client, {}, observer);
      if (!reconciled.ok()) follower.failures.Note(reconciled);
      next_fallback = EarliestReconcileAfter(now);
    }
    if (Clock::now() > began + kHealthySession) pause.Reset();
  }
}

}  // namespace mutuals::sync
