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
constexpr auto kReportInterval = 100ms;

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
    absl::StatusOr<Reconciler::Progress> found = Compare();
    for (int tries = 1; absl::IsAborted(found.status()) && tries < kMostTries; ++tries) {
      spdlog::warn("{}; trying again", MessageOf(found.status()));
      std::this_thread::sleep_for(kPauseBetweenTries);
      found = Compare();
    }
    RETURN_IF_ERROR(found.status());
    ASSIGN_OR_RETURN(found->summary.policy_differed,
                     ReconcilePolicy(client_, config_, options_.dry_run));
    if (!options_.dry_run) {
      RETURN_IF_ERROR(Send(found->changes));
      RETURN_IF_ERROR(feed_.Release(found->as_of));
    }
    observer_.on_reconciled(found->summary);
    return found->summary.CheckNothingWithheld();
  }

 private:
  absl::StatusOr<std::shared_ptr<const Schema>> Inspect() const {
    Database database(config_);
    ASSIGN_OR_RETURN(Preflight found, RunPreflight(database, config_, Purpose::kRead));
    RETURN_IF_ERROR(found.Judge(Problem::Severity::kRefusesStart));
    return std::make_shared<const Schema>(std::move(found.schema));
  }

  absl::StatusOr<Reconciler::Progress> Compare() {
    ASSIGN_OR_RETURN(const auto schema, Inspect());
    ASSIGN_OR_RETURN(const auto stats, CheckServer(client_, config_));
    if (!options_.dry_run) RETURN_IF_ERROR(feed_.Claim());
    Reconciler reconciler(schema, {&client_, client::KindOf(stats), feed_.revision()},
                          ExpectedRemovals::AllIf(options_.allow_shrink));
    reconcile::ChangeSet changes;
    while (true) {
      ASSIGN_OR_RETURN(Reconciler::Progress progress, reconciler.TakeProgress(kReportInterval));
      changes.Splice(std::move(progress.changes));
      if (progress.is_done) {
        progress.changes = std::move(changes);
        return progress;
      }
      observer_.on_read(reconciler.rows_read());
      if (!options_.dry_run && feed_.is_heartbeat_due()) RETURN_IF_ERROR(Write({}));
    }
  }

  // A write stays within one phase, so that a full server takes all that it can.
  absl::Status Send(reconcile::ChangeSet& changes) {
    const uint64_t total = changes.size();
    client::RequestEncoder encoder;
    for (uint64_t sent = 0; !changes.empty(); observer_.on_sent(sent += encoder.items(), total)) {
      encoder.Clear();
      RETURN_IF_ERROR(reconcile::Encode(changes.TakeWrite(changes.EndOfFirstPhase()), encoder));
      RETURN_IF_ERROR(Write(encoder));
    }
    return absl::OkStatus();
  }

  absl::Status Write(const client::RequestEncoder& encoder) {
    return client::RetryOverload([&]() -> absl::StatusOr<bool> {
             RETURN_IF_ERROR(feed_.Write(encoder, std::nullopt));
             return true;
           })
        .status();
  }

  const Config& config_;
  const client::Client& client_;
  const OnceOptions& options_;
  const Observer& observer_;
  FeedWriter feed_;
};

}  // namespace

absl::Status ReconcileOnce(const Config& config, const client::Client& client,
                           const OnceOptions& options, const Observer& observer) {
  return SingleRun(config, client, options, observer).Run();
}

}  // namespace mutuals::sync
