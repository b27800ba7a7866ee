#include "server/engine/write_pipeline.h"

#include <spdlog/spdlog.h>

#include "server/base/limits.h"
#include "server/base/random_id.h"
#include "server/base/resources.h"
#include "server/base/wall_clock.h"
#include "server/metrics/shed.h"
#include "server/store/blob.h"

namespace mutuals::engine {
namespace {

using namespace std::chrono_literals;

// How often an idle pipeline polls a shared store, retries a failed one and frees old versions.
constexpr auto kTick = 100ms;
// Enough to spread a sync's cost, little enough that the writes behind it do not wait long.
constexpr size_t kGroupBytes = 2 << 20;

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

// What a caller is told when the store fails. Only a full disk is certain to have stored nothing.
absl::Status AsWriteError(const absl::Status& status) {
  if (absl::IsResourceExhausted(status)) return status;
  return Error(Code::kUnavailable, "the store cannot take writes: {}", MessageOf(status));
}

template <typename Writes>
void Refuse(const Writes& writes, const absl::Status& reason) {
  for (const PendingWrite& pending : writes) pending.done(reason);
}

}  // namespace

WritePipeline::WritePipeline(const Options& options, store::Store* store, LogApplier& applier,
                             metrics::Registry& registry)
    : store_(store),
      shared_(store != nullptr && store->shared()),
      applier_(applier),
      admission_(options, registry),
      commit_seconds_(registry.AddHistogram("mutuals_commit_seconds",
                                            "Time to log, sync and apply one group of writes.")),
      changes_(registry.AddCounter("mutuals_changes_total",
                                   "Changes written through this server that had an effect.")),
      shed_(metrics::AddShedCounter(registry, "write_queue")) {}

void WritePipeline::Start() {
  thread_ = std::thread([this] { Run(); });
}

void WritePipeline::Stop() {
  std::deque<PendingWrite> queued;
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
    queued.swap(queue_);
  }
  work_.Signal();
  Refuse(queued, ShuttingDown());
  if (thread_.joinable()) thread_.join();
}

void WritePipeline::Submit(PendingWrite pending) {
  absl::Status refusal;
  {
    const MutexLock lock(mutex_);
    if (stopping_) {
      refusal = ShuttingDown();
    } else if (!outage_.ok()) {
      refusal = AsWriteError(outage_);
    } else if (queue_.size() >= limits::kQueuedWrites ||
               queued_bytes_ >= limits::kQueuedWriteBytes) {
      shed_.Add();
      refusal =
          absl::ResourceExhaustedError("overloaded: too many writes are waiting; retry later");
    } else {
      queued_bytes_ += pending.write.bytes();
      queue_.push_back(std::move(pending));
    }
  }
  refusal.ok() ? work_.Signal() : pending.done(refusal);  // NOLINT(bugprone-use-after-move)
}

absl::Status WritePipeline::failure() const {
  const MutexLock lock(mutex_);
  return failure_;
}

void WritePipeline::Wake() {
  if (!shared_) return;
  {
    const MutexLock lock(mutex_);
    woken_ = true;
  }
  work_.Signal();
}

void WritePipeline::Run() {
  NameThread("commit");
  if (absl::Status status = Recover(); !status.ok()) {
    const MutexLock lock(mutex_);
    if (!stopping_) failure_ = std::move(status);
    return;
  }
  while (std::optional<std::vector<PendingWrite>> writes = TakeWrites()) {
    if (!writes->empty()) {
      Commit(*std::move(writes));
      continue;
    }
    if (shared_ || !outage().ok()) NoteStoreHealth(CatchUp());
    AwaitApplier().ExpireSnoozes();
    applier_.Reclaim();
  }
  apply_thread_.Wait();
}

absl::Status WritePipeline::Recover() {
  const Clock::time_point began = Clock::now();
  absl::Status status = CatchUp();
  // A database may be away for a while, and another replica may trim the log as it is read.
  for (; shared_ && (absl::IsUnavailable(status) || absl::IsAborted(status)); status = CatchUp()) {
    NoteStoreHealth(status);
    if (!TakeWrites()) return ShuttingDown();
  }
  RETURN_IF_ERROR(status);
  NoteStoreHealth(status);
  spdlog::info("serving revision {} from {} after {:.2f} s", applier_.revision(),
               store_ == nullptr ? "memory" : store_->location(),
               std::chrono::duration<double>(Clock::now() - began).count());
  return status;
}

std::optional<std::vector<PendingWrite>> WritePipeline::TakeWrites() {
  const Clock::time_point next_tick = Clock::now() + kTick;
  const MutexLock lock(mutex_);
  while (queue_.empty() && !woken_ && !stopping_ && work_.WaitUntil(mutex_, next_tick)) {
  }
  if (stopping_) return std::nullopt;
  woken_ = false;
  std::vector<PendingWrite> writes;
  for (size_t bytes = 0; !queue_.empty() && bytes < kGroupBytes; queue_.pop_front()) {
    bytes += queue_.front().write.bytes();
    queued_bytes_ -= queue_.front().write.bytes();
    writes.push_back(std::move(queue_.front()));
  }
  return writes;
}

void WritePipeline::Commit(std::vector<PendingWrite> writes) {
  if (const absl::Status cause = outage(); !cause.ok()) return Refuse(writes, AsWriteError(cause));
  const auto group =
      std::make_shared<Group>(Group{.writes = std::move(writes), .began = Clock::now()});

  if (const absl::Status failure = Log(*group); !failure.ok()) {
    spdlog::error("a commit failed: {}", MessageOf(failure));
    // The record may have been stored after all. Find out before replying, so that memory and disk
    // agree; but callers should not wait for a database that is away.
    NoteStoreHealth(shared_ && absl::IsUnavailable(failure) ? failure : CatchUp());
    return Refuse(group->writes, AsWriteError(failure));
  }

  Changes changes = Changes::Of(group->record).value();
  const bool overlap = HasQueued();
  // Looking ids up here spares the apply thread, which is what limits a bulk load. But it holds on
  // to a state, and so to all that a removal replaces.
  const bool only_links = overlap && changes.only_links();
  if (std::exchange(applying_only_links_, only_links || !overlap) && only_links) {
    if (StatePtr recent = applier_.latest()) changes.LookUpIn(std::move(recent));
  }
  auto apply_and_reply = [this, group, changes = std::move(changes)]() mutable {
    Reply(*group, applier_.Apply(group->record, std::move(changes), group->began));
    applier_.Reclaim();
  };
  if (overlap) return apply_thread_.Start(std::move(apply_and_reply));
  apply_thread_.Wait();
  apply_and_reply();
}

absl::Status WritePipeline::Log(Group& group) {
  const stored::Record& record = group.record;
  const auto replay = [this](std::string_view missed) {
    absl::Status status = AwaitApplier().Replay(missed);
    NoteLogEnd();
    return status;
  };
  const auto compose = [&](const store::Position& tip,
                           uint64_t instance) -> absl::StatusOr<std::optional<store::Record>> {
    RETURN_IF_ERROR(Compose(tip, instance, group));
    if (record.writes().empty()) return std::nullopt;
    return store::Record{FromStored(record.position()),
                         store::EncodeBlob(record, FormatOf(record))};
  };
  RETURN_IF_ERROR(store_ == nullptr ? Compose(log_end_.position, log_end_.epoch.instance, group)
                                    : store_->Append(log_end_.position.sequence, replay, compose));
  if (record.writes().empty()) return absl::OkStatus();
  log_end_.position = FromStored(record.position());
  if (record.has_epoch()) {
    log_end_.epoch = FromStored(record.epoch());
    rollbacks_covered_ = applier_.rollbacks();
  }
  return absl::OkStatus();
}

// Runs with every other writer shut out, so what it checks still holds when the record is stored.
absl::Status WritePipeline::Compose(const store::Position& tip, uint64_t instance, Group& group) {
  RETURN_IF_ERROR(CheckTip(tip, log_end_.position));
  AdmissionState state = StateFor(group.writes);
  stored::Record& record = group.record;
  for (PendingWrite& pending : group.writes) {
    group.logged.push_back(admission_.Admit(pending, state));
    if (group.logged.back().value_or(false)) *record.add_writes() = std::move(pending.write.body);
  }
  *record.mutable_position() = ToStored(store::Position{tip.history, tip.sequence + 1, RandomId()});
  record.set_parent_stamp(tip.stamp);
  record.set_time(WallClockNow().time_since_epoch().count());
  if (const std::optional<Epoch> epoch = NextEpoch(instance))
    *record.mutable_epoch() = ToStored(*epoch);
  return absl::OkStatus();
}

// Feeds and label keys must be exact, so only a group that names one waits for the group before.
AdmissionState WritePipeline::StateFor(std::span<const PendingWrite> writes) {
  const auto any = [&](auto&& test) {
    return std::ranges::any_of(writes, test, &PendingWrite::write);
  };
  AdmissionState state = {applier_.spare_nodes(), applier_.has_cooldown()};
  if (any([](const Write& write) { return write.body.has_feed(); })) {
    state.feeds = AwaitApplier().machine().feeds();
  }
  if (any([](const Write& write) { return !write.label_keys.empty(); })) {
    for (const auto& column : AwaitApplier().machine().graph().labels().columns()) {
      state.label_keys.insert(column->key());
    }
  }
  return state;
}

// An epoch begins wherever records may have been lost: the store is another instance, or this
// replica has seen the log turn away from its graph.
std::optional<Epoch> WritePipeline::NextEpoch(uint64_t instance) const {
  const Epoch& last = log_end_.epoch;
  const bool rolled_back = applier_.rollbacks() != rollbacks_covered_;
  if (instance == last.instance && !rolled_back) return std::nullopt;
  // A shared log that names no instance yet keeps its id, since replicas that know nothing of
  // epochs may still be giving out revisions under it.
  const bool keeps_id = shared_ && last.instance == 0 && !rolled_back;
  return Epoch{keeps_id ? last.id : NewEpochId(log_end_.position.history),
               log_end_.position.sequence + 1, instance};
}

void WritePipeline::Reply(const Group& group, std::span<const uint32_t> changed_counts) {
  commit_seconds_.Observe(Clock::now() - group.began);
  auto next_count = changed_counts.begin();
  for (size_t i = 0; i < group.writes.size(); ++i) {
    if (!group.logged[i].ok()) {
      group.writes[i].done(group.logged[i].status());
      continue;
    }
    const uint32_t changed = *group.logged[i] ? *next_count++ : 0;
    changes_.Add(changed);
    group.writes[i].done(Receipt{changed, applier_.revision()});
  }
}

LogApplier& WritePipeline::AwaitApplier() {
  apply_thread_.Wait();
  return applier_;
}

void WritePipeline::NoteLogEnd() {
  log_end_ = {applier_.machine().position(), applier_.machine().epoch()};
}

absl::Status WritePipeline::CatchUp() {
  RETURN_IF_ERROR(AwaitApplier().CatchUp());
  NoteLogEnd();
  return absl::OkStatus();
}

void WritePipeline::NoteStoreHealth(const absl::Status& status) {
  absl::Status before;
  {
    const MutexLock lock(mutex_);
    if (stopping_) return;
    before = std::exchange(outage_, status);
  }
  if (status.code() == before.code()) return;
  if (status.ok()) {
    spdlog::info("the store is back");
  } else {
    spdlog::warn("cannot follow the store, and will keep trying: {}", MessageOf(status));
  }
}

absl::Status WritePipeline::outage() const {
  const MutexLock lock(mutex_);
  return outage_;
}

bool WritePipeline::HasQueued() const {
  const MutexLock lock(mutex_);
  return !queue_.empty();
}

}  // namespace mutuals::engine
