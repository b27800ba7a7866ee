#include "server/engine/committer.h"

#include <spdlog/spdlog.h>

#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/metrics/shed.h"

namespace mutuals::engine {
namespace {

using namespace std::chrono_literals;

// How often an idle committer polls a shared store, retries a failed one and frees old versions.
constexpr auto kTick = 100ms;
// Enough to spread a sync's cost, little enough that the writes behind it do not wait long.
constexpr size_t kGroupBytes = 2 << 20;
// More than two groups can add: the one being admitted, and the one not yet applied.
constexpr size_t kSpareNodes = kGroupBytes;
// Reading resident memory takes microseconds, too long to do for every small commit.
constexpr auto kMemoryReadingInterval = 10ms;
constexpr size_t kChangesPerMemoryReading = 1000;

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

// What a caller is told when the store fails. Only a full disk is certain to have stored nothing.
absl::Status AsWriteError(const absl::Status& status) {
  if (absl::IsResourceExhausted(status)) return status;
  return Error(Code::kUnavailable, "the store cannot take writes: {}", MessageOf(status));
}

}  // namespace

Committer::Committer(const Options& options, store::Store* store, Board& board,
                     metrics::Registry& registry)
    : options_(options),
      shared_(store != nullptr && store->shared()),
      board_(board),
      follower_(options, store, board, stopping_, registry),
      commit_seconds_(registry.AddHistogram("mutuals_commit_seconds",
                                            "Time to log, sync and apply one group of writes.")),
      changes_(registry.AddCounter("mutuals_changes_total",
                                   "Changes written through this server that had an effect.")),
      shed_for_queue_(metrics::AddShedCounter(registry, "write_queue")),
      shed_for_memory_(metrics::AddShedCounter(registry, "memory")) {}

void Committer::Start() {
  thread_ = std::thread([this] { Run(); });
}

void Committer::Stop() {
  std::deque<PendingWrite> refused;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    refused.swap(queue_);
  }
  work_.notify_one();
  for (const PendingWrite& pending : refused) pending.done(ShuttingDown());
  if (thread_.joinable()) thread_.join();
}

void Committer::Submit(PendingWrite pending) {
  absl::Status refusal = board_.Latest().status();
  if (refusal.ok()) {
    std::unique_lock lock(mutex_);
    if (stopping_) {
      refusal = ShuttingDown();
    } else if (!outage_.ok()) {
      refusal = AsWriteError(outage_);
    } else if (queue_.size() >= limits::kQueuedWrites ||
               queued_bytes_ >= limits::kQueuedWriteBytes) {
      shed_for_queue_.Add();
      refusal =
          absl::ResourceExhaustedError("overloaded: too many writes are waiting; retry later");
    } else {
      queued_bytes_ += pending.write.bytes();
      queue_.push_back(std::move(pending));
      lock.unlock();
      return work_.notify_one();
    }
  }
  pending.done(refusal);
}

void Committer::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  work_.notify_one();
}

absl::Status Committer::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Committer::Run() {
  NameThread("commit");
  if (absl::Status status = Recover(); !status.ok()) {
    const std::lock_guard lock(mutex_);
    if (!stopping_) failure_ = std::move(status);
    return;
  }
  while (!stopping_) {
    if (std::vector<PendingWrite> group = TakeGroup(); !group.empty()) {
      Commit(std::move(group));
    } else {
      if (shared_ || !outage_.ok()) NoteStoreHealth(follower_.CatchUp());
      follower_.Tidy();
    }
    board_.Settle();
  }
  follower_.Tidy();
}

absl::Status Committer::Recover() {
  const Clock::time_point began = Clock::now();
  while (!stopping_) {
    absl::Status status = follower_.CatchUp();
    if (status.ok()) {
      NoteStoreHealth(status);
      spdlog::info("serving revision {} after {:.2f} s", follower_.revision(),
                   std::chrono::duration<double>(Clock::now() - began).count());
      return status;
    }
    if (shared_ && absl::IsUnavailable(status)) {
      NoteStoreHealth(status);
      TakeGroup();
    } else if (!shared_ || !absl::IsAborted(status)) {
      return status;
    }
  }
  return ShuttingDown();
}

std::vector<PendingWrite> Committer::TakeGroup() {
  std::unique_lock lock(mutex_);
  work_.wait_for(lock, kTick, [&] { return !queue_.empty() || woken_ || stopping_; });
  woken_ = false;
  std::vector<PendingWrite> group;
  for (size_t bytes = 0; !queue_.empty() && bytes < kGroupBytes; queue_.pop_front()) {
    bytes += queue_.front().write.bytes();
    queued_bytes_ -= queue_.front().write.bytes();
    group.push_back(std::move(queue_.front()));
  }
  return group;
}

void Committer::Commit(std::vector<PendingWrite> group) {
  if (!outage_.ok()) {
    for (const PendingWrite& pending : group) pending.done(AsWriteError(outage_));
    return;
  }
  const Clock::time_point began = Clock::now();
  std::vector<absl::StatusOr<bool>> logged(group.size());
  const auto record = follower_.Log([&](stored::Record& draft) {
    std::optional<Feeds> feeds;
    for (size_t i = 0; i < group.size(); ++i) {
      logged[i] = Admit(group[i], feeds);
      if (logged[i].value_or(false)) *draft.add_writes() = std::move(group[i].write.body);
    }
  });
  if (!record.ok()) {
    spdlog::error("a commit failed: {}", MessageOf(record.status()));
    // The record may have been stored after all. Find out before replying, so that memory and disk
    // agree; but callers should not wait for a database that is away.
    NoteStoreHealth(shared_ ? record.status() : follower_.CatchUp());
    for (const PendingWrite& pending : group) pending.done(AsWriteError(record.status()));
    return;
  }

  auto reply = [this, began, group = std::move(group), logged = std::move(logged)](
                   std::span<const uint32_t> changed_counts, const std::string& revision) {
    commit_seconds_.Observe(Clock::now() - began);
    auto next_count = changed_counts.begin();
    for (size_t i = 0; i < group.size(); ++i) {
      if (!logged[i].ok()) {
        group[i].done(logged[i].status());
        continue;
      }
      const uint32_t changed = *logged[i] ? *next_count++ : 0;
      changes_.Add(changed);
      group[i].done(Receipt{changed, revision});
    }
  };
  follower_.Apply(*record, /*overlap=*/HasQueued(), std::move(reply));
}

bool Committer::HasQueued() const {
  const std::lock_guard lock(mutex_);
  return !queue_.empty();
}

absl::StatusOr<bool> Committer::Admit(const PendingWrite& pending, std::optional<Feeds>& feeds) {
  if (pending.deadline != Clock::time_point::max() && Clock::now() > pending.deadline) {
    return absl::DeadlineExceededError("the deadline passed before the write was logged");
  }
  const stored::Write& body = pending.write.body;
  if (body.has_feed()) {
    if (!feeds) feeds = follower_.feeds();
    const auto found = feeds->find(body.feed().name());
    const std::string_view position = found == feeds->end() ? std::string_view() : found->second;
    if (position == body.feed().position()) return false;
    if (position != pending.write.expected_feed_position) {
      return Error(Code::kAborted, "the feed is at \"{}\", not at expected_position", position);
    }
    if (found == feeds->end() && feeds->size() >= limits::kFeeds) {
      return Error(Code::kResourceExhausted,
                   "the graph has {} feeds already; forget one by moving it to an empty position",
                   limits::kFeeds);
    }
  }
  if (pending.write.grows) {
    RETURN_IF_ERROR(CheckMemory(body.operations_size()));
    if (follower_.spare_nodes() < kSpareNodes) {
      return Error(Code::kResourceExhausted, "the graph is at its limit of {} nodes",
                   graph::kMaxNodes);
    }
  }
  if (body.has_feed()) MoveFeed(body.feed(), *feeds);
  return !body.operations().empty() || body.ByteSizeLong() > 0;
}

absl::Status Committer::CheckMemory(size_t changes) {
  const Clock::time_point now = Clock::now();
  changes_since_reading_ += changes;
  if (now >= next_reading_ || changes_since_reading_ >= kChangesPerMemoryReading) {
    resident_bytes_ = MemoryInUse().resident_bytes;
    next_reading_ = now + kMemoryReadingInterval;
    changes_since_reading_ = 0;
  }
  if (resident_bytes_ <= options_.memory_limit_bytes) return absl::OkStatus();
  shed_for_memory_.Add();
  return Error(Code::kResourceExhausted,
               "the server is using {} MiB, past its memory limit of {} MiB, and takes only "
               "removals; raise --memory-limit",
               resident_bytes_ >> 20, options_.memory_limit_bytes >> 20);
}

void Committer::NoteStoreHealth(const absl::Status& status) {
  if (status == outage_ || stopping_) return;
  if (status.ok()) {
    spdlog::info("the store is back");
  } else if (status.code() != outage_.code()) {
    spdlog::warn("cannot follow the store, and will keep trying: {}", MessageOf(status));
  }
  const std::lock_guard lock(mutex_);
  outage_ = status;
}

}  // namespace mutuals::engine
