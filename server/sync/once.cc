#include "server/sync/once.h"

#include <spdlog/spdlog.h>

#include "server/client/graph_kind.h"
#include "server/client/retry.h"
#include "server/sync/feed_writer.h"
#include "server/sync/preflight.h"
#include "server/sync/reconciler.h"
#include "server/sync/server_settings.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

// Enough to outlast an ordinary migration.
constexpr int kMostTries = 60;
constexpr auto kPauseBetweenTries = 1s;
constexpr auto kPollInterval = 10ms;

class SingleRun {
 public:
  SingleRun(const Config& config, const client::Client& client, const OnceOptions& options,
            const Observer& observer)
      : config_(config),
        client_(client),
        options_(options),
        observer_(observer),
        feed_(client, config.name, FeedWriter::Role::kSingleRun) {}

  absl::Status Run() {
    absl::StatusOr<Summary> summary = Reconcile();
    for (int tries = 1; MayRetry(summary.status()) && tries < kMostTries; ++tries) {
      spdlog::warn("{}; trying again", MessageOf(summary.status()));
      std::this_thread::sleep_for(kPauseBetweenTries);
      summary = Reconcile();
    }
    RETURN_IF_ERROR(summary.status());
    summary->policy_differed = policy_differed_;
    observer_.on_reconciled(*summary);
    return summary->CheckNothingWithheld();
  }

 private:
  absl::StatusOr<std::shared_ptr<const Schema>> Inspect() const {
    Database database(config_);
    ASSIGN_OR_RETURN(Preflight found, RunPreflight(database, config_, Purpose::kRead));
    RETURN_IF_ERROR(found.Check(Problem::Severity::kRefusesStart));
    return std::make_shared<const Schema>(std::move(found.schema));
  }

  // Two single runs must not take the feed from each other for ever.
  bool MayRetry(const absl::Status& failure) const {
    return absl::IsAborted(failure) && !feed_.was_displaced();
  }

  absl::StatusOr<Summary> Reconcile() {
    ASSIGN_OR_RETURN(const auto schema, Inspect());
    ASSIGN_OR_RETURN(const auto stats, CheckServer(client_, config_));
    policy_differed_ |= PolicyDiffers(config_, stats);
    if (!options_.dry_run) {
      RETURN_IF_ERROR(feed_.Claim());
      if (policy_differed_) RETURN_IF_ERROR(SendPolicy(config_, client_));
    }
    Reconciler reconciler(schema, {&client_, client::KindOf(stats), feed_.revision()}, stats,
                          ExpectedRemovals::AllIf(options_.allow_shrink));
    Reconciler::Progress progress;
    for (uint64_t sent = 0; !progress.is_done || !progress.changes.empty();) {
      RETURN_IF_ERROR(reconciler.Update(progress).status());
      observer_.on_progress(reconciler.rows_read(), sent);
      if (options_.dry_run) progress.changes = {};
      const std::vector<Spool> writes =
          progress.changes.TakeWritesOfOnePhase(progress.first_unready());
      for (const Spool& write : std::span(writes).subspan(feed_.WriteOverlapped(writes))) {
        RETURN_IF_ERROR(Send(write));
      }
      for (const Spool& write : writes) sent += write.size();
      if (!options_.dry_run && feed_.is_heartbeat_due()) RETURN_IF_ERROR(Send({}));
      if (writes.empty()) std::this_thread::sleep_for(kPollInterval);
    }
    if (!options_.dry_run) RETURN_IF_ERROR(feed_.Release(progress.as_of));
    return progress.summary;
  }

  absl::Status Send(const Spool& changes) {
    encoder_.Clear();
    RETURN_IF_ERROR(reconcile::Encode(changes, encoder_));
    return client::RetryOverload([&] { return feed_.Write(encoder_, std::nullopt); });
  }

  const Config& config_;
  const client::Client& client_;
  const OnceOptions& options_;
  const Observer& observer_;
  FeedWriter feed_;
  client::RequestEncoder encoder_;
  bool policy_differed_ = false;
};

}  // namespace

absl::Status ReconcileOnce(const Config& config, const client::Client& client,
                           const OnceOptions& options, const Observer& observer) {
  return SingleRun(config, client, options, observer).Run();
}

}  // namespace mutuals::sync
