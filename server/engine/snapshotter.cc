#include "server/engine/snapshotter.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "server/base/resources.h"
#include "server/engine/snapshot.h"

namespace mutuals::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckInterval = 250ms;
constexpr auto kRetryInterval = 5s;

// Under a stream of writes a snapshot waits until it would be half the size of the log, so a bulk
// load spends nothing on snapshots that save no space. When writes pause, a far shorter log is
// folded in, which keeps restarts quick.
constexpr uint64_t kMinBusyLogBytes = 16 << 20;
constexpr uint64_t kMinIdleLogBytes = 1 << 20;
constexpr auto kIdleAfter = 1s;

uint64_t EstimateSnapshotBytes(const graph::Counts& counts) {
  return 16 * counts.nodes + 4 * std::reduce(counts.links.begin(), counts.links.end());
}

}  // namespace

Snapshotter::Snapshotter(const Options& options, store::Store& store,
                         const StatePublisher& publisher, metrics::Registry& registry)
    : options_(options),
      store_(store),
      publisher_(publisher),
      saved_(registry.AddCounter("mutuals_snapshots_total", "Snapshots that this server wrote.")),
      failed_(registry.AddCounter("mutuals_snapshot_failures_total", "Snapshots that failed.")) {
  const auto add = [&](const char* name, const char* help, uint64_t store::Usage::*bytes) {
    registry.AddReading(name, help, [this, bytes] {
      const MutexLock lock(mutex_);
      return usage_.value_or(store::Usage()).*bytes;
    });
  };
  add("mutuals_snapshot_bytes", "The size of the store's snapshot.", &store::Usage::snapshot_bytes);
  add("mutuals_log_bytes", "The size of the log that follows the snapshot.",
      &store::Usage::log_bytes);
  registry.AddReading("mutuals_snapshot_age_seconds",
                      "Time since the store's snapshot was written.",
                      [this] { return snapshot_age().count(); });
}

void Snapshotter::Start() {
  thread_ = std::thread([this] { Run(); });
}

void Snapshotter::Stop(Clock::time_point deadline) {
  if (!thread_.joinable()) return;
  {
    const MutexLock lock(mutex_);
    deadline_ = deadline;
  }
  stop_.Signal();
  thread_.join();
}

void Snapshotter::Run() {
  NameThread("snapshot");
  for (bool last_chance = false; !last_chance;) {
    last_chance = !Sleep(kCheckInterval);
    // Replicas come and go, and the next one loses little by reading more log.
    if (last_chance && (store_.shared() || Clock::now() > deadline_.load())) return;
    const absl::Status status = SaveIfDue(last_chance);
    // ABORTED means that another replica is doing the work.
    if (status.ok() || absl::IsAborted(status) || absl::IsCancelled(status)) continue;
    failed_.Add();
    spdlog::warn("no snapshot was written; the log still holds every write: {}", MessageOf(status));
    Sleep(kRetryInterval);
  }
}

bool Snapshotter::Sleep(Clock::duration duration) {
  const Clock::time_point until = Clock::now() + duration;
  const MutexLock lock(mutex_);
  while (deadline_.load() == Clock::time_point::max()) {
    if (!stop_.WaitUntil(mutex_, until)) return true;
  }
  return false;
}

// The store's wall clock may be set back, so it only ever makes a snapshot older.
void Snapshotter::NoteUsage(const store::Usage& usage) {
  const MutexLock lock(mutex_);
  const Clock::time_point written_at = Clock::now() - std::max(usage.snapshot_age, 0ms);
  const bool is_new = !usage_ || usage_->snapshot_sequence != usage.snapshot_sequence;
  snapshot_written_at_ = is_new ? written_at : std::min(snapshot_written_at_, written_at);
  usage_ = usage;
}

std::chrono::duration<double> Snapshotter::snapshot_age() const {
  const MutexLock lock(mutex_);
  return Clock::now() - snapshot_written_at_;
}

bool Snapshotter::Due(const State& state, const store::Usage& usage, bool idle) const {
  if (snapshot_age().count() >= options_.snapshot_interval_seconds) return true;
  if (options_.snapshot_log_bytes > 0) return usage.log_bytes >= options_.snapshot_log_bytes;
  const uint64_t size = EstimateSnapshotBytes(state.view->counts());
  return usage.log_bytes >=
         (idle ? std::max(kMinIdleLogBytes, size / 8) : std::max(kMinBusyLogBytes, size * 2));
}

absl::Status Snapshotter::SaveIfDue(bool last_chance) {
  // The store is the write pipeline's alone until it has recovered.
  if (!publisher_.Peek()) return absl::OkStatus();
  const absl::StatusOr<store::Usage> usage = store_.Describe();
  // The write pipeline reports an outage.
  if (!usage.ok()) return absl::OkStatus();
  NoteUsage(*usage);
  const StatePtr state = publisher_.Peek();
  if (!state || state->position.sequence < usage->snapshot_sequence) return absl::OkStatus();
  // Records may outlast their snapshot, if the server that wrote it died before trimming them.
  if (usage->log_bytes == 0) return absl::OkStatus();

  const Clock::time_point now = Clock::now();
  if (std::exchange(seen_sequence_, state->position.sequence) != state->position.sequence)
    seen_at_ = now;
  if (!last_chance && !Due(*state, *usage, now - seen_at_ >= kIdleAfter)) return absl::OkStatus();

  // With no state published, this one is either obsolete or holding memory that a write needs.
  const auto may_go_on = [&] { return Clock::now() < deadline_.load() && publisher_.Peek(); };
  RETURN_IF_ERROR(SaveSnapshot(*state, store_, may_go_on));
  saved_.Add();
  spdlog::info("wrote a snapshot of revision {} in {:.2f} s", state->revision,
               std::chrono::duration<double>(Clock::now() - now).count());
  return absl::OkStatus();
}

}  // namespace mutuals::engine
