#include "server/engine/log_applier.h"

#include "server/base/wall_clock.h"
#include "server/engine/snapshot.h"
#include "server/store/blob.h"
#include "server/store/errors.h"

namespace mutuals::engine {
namespace {

// A replica that is catching up shows its progress after this much log.
constexpr size_t kReplayBytesPerState = 1 << 20;
// As many as a write can remove, so that snoozes end as fast as they can be made.
constexpr size_t kExpiriesPerState = 10'000;

absl::Status CheckKind(const stored::Manifest& manifest, graph::Kind kind) {
  if (manifest.follows() == (kind == graph::Kind::kFollows)) return absl::OkStatus();
  return Error(Code::kFailedPrecondition, "the stored graph is a {} graph; start {} --follows",
               manifest.follows() ? "follows" : "friends", manifest.follows() ? "with" : "without");
}

stored::Manifest EmptyGraph(graph::Kind kind, const store::Position& start, uint64_t instance) {
  stored::Manifest manifest;
  manifest.set_follows(kind == graph::Kind::kFollows);
  BeginHistory(start, instance, manifest);
  return manifest;
}

}  // namespace

absl::Status CheckTip(const store::Position& tip, const store::Position& last) {
  if (tip == last) return absl::OkStatus();
  return Error(Code::kAborted, "the log, which ends at record {}, does not lead on from record {}",
               tip.sequence, last.sequence);
}

LogApplier::LogApplier(const Options& options, store::Store* store, StatePublisher& publisher,
                       metrics::Registry& registry)
    : options_(options),
      store_(store),
      publisher_(publisher),
      reloads_(registry.AddCounter(
          "mutuals_reloads_total",
          "Times that this replica dropped its graph because the log no longer led on from it.")) {}

absl::Status LogApplier::CatchUp() {
  absl::Status status = machine_ ? ReadLog() : Recover();
  if (status.ok()) {
    Publish();
  } else {
    HandleFailure(status);
  }
  return status;
}

absl::Status LogApplier::Replay(std::string_view blob) {
  RETURN_IF_ERROR(CheckInterrupted());
  if (absl::Status status = store::DecodeBlob(blob, replayed_); !status.ok()) {
    return Annotate(fmt::format("record {} of the log", machine_->position().sequence + 1), status);
  }
  found_gap_ = replayed_.position().sequence() > machine_->position().sequence + 1;
  ASSIGN_OR_RETURN(const Changes changes, Changes::Of(replayed_));
  RETURN_IF_ERROR(ApplyToMachine(replayed_, changes).status());
  unpublished_bytes_ += blob.size();
  // After a pause, reads are waiting.
  if (serving_ && (!state_ || unpublished_bytes_ >= kReplayBytesPerState)) Publish();
  return absl::OkStatus();
}

std::vector<uint32_t> LogApplier::Apply(const stored::Record& record, Changes changes,
                                        Clock::time_point synced_at) {
  std::vector<uint32_t> changed_counts;
  // This server made the record to follow the one before, so the machine cannot refuse it.
  if (!record.writes().empty()) changed_counts = ApplyToMachine(record, changes).value();
  // Publishing can free the state before only once this has let go of it.
  changes.looked_up_in.reset();
  synced_at_ = synced_at;
  Publish();
  return changed_counts;
}

void LogApplier::ExpireSnoozes() {
  if (state_ && state_->view->snooze_times().earliest() <= WallClockNow()) Publish();
}

void LogApplier::Reclaim() {
  if (!machine_) return;
  graph::Graph& graph = machine_->graph();
  graph.Reclaim();
  retained_bytes_ = graph.retained_bytes();
  oldest_version_ = graph.oldest_version();
  spare_nodes_ = graph.spare_nodes();
}

absl::Status LogApplier::Recover() {
  if (store_ == nullptr) {
    machine_ = std::make_unique<StateMachine>(std::make_shared<graph::Graph>(options_.kind),
                                              EmptyGraph(options_.kind, StartOfNewHistory(), 0));
    return absl::OkStatus();
  }
  absl::Status status = LoadSnapshot();
  if (absl::IsNotFound(status)) {
    RETURN_IF_ERROR(FillEmptyStore());
    status = LoadSnapshot();
  }
  RETURN_IF_ERROR(store::WithRemedy(status));

  const store::Position snapshot = machine_->position();
  status = ReadLog();
  // A replica may have trimmed the log meanwhile, but then the next snapshot is a later one.
  const bool again = stranded_snapshot_ == snapshot;
  stranded_snapshot_ = absl::IsAborted(status) ? std::optional(snapshot) : std::nullopt;
  if (stranded_snapshot_ && (again || !store_->shared())) {
    status = Error(Code::kDataLoss, "the store is damaged: {}", MessageOf(status));
  }
  return store::WithRemedy(status);
}

absl::Status LogApplier::LoadSnapshot() {
  SnapshotDecoder decoder;
  const auto read_manifest = [&](std::string_view blob) {
    RETURN_IF_ERROR(decoder.ReadManifest(blob));
    return CheckKind(decoder.manifest(), options_.kind);
  };
  const auto read_chunk = [&](std::string_view blob) {
    RETURN_IF_ERROR(CheckInterrupted());
    return decoder.ReadChunk(blob);
  };
  RETURN_IF_ERROR(store_->ReadSnapshot(read_manifest, read_chunk));
  ASSIGN_OR_RETURN(machine_, std::move(decoder).Finish());
  ever_loaded_ = true;
  return absl::OkStatus();
}

absl::Status LogApplier::FillEmptyStore() {
  // Serving an empty graph in place of one that was there would be a silent loss, and so would
  // letting a replica that has only just started do so.
  if (ever_loaded_) {
    store_->AwaitRestore().IgnoreError();
    return absl::UnavailableError("the store has been emptied; restore a backup into it");
  }
  const store::Position start = StartOfNewHistory();
  const absl::Status created = store_->Create(start, [&](uint64_t instance) {
    return store::EncodeBlob(EmptyGraph(options_.kind, start, instance));
  });
  // ABORTED means that another replica came first.
  return absl::IsAborted(created) ? absl::OkStatus() : created;
}

absl::Status LogApplier::ReadLog() {
  if (store_ == nullptr) return absl::OkStatus();
  const Clock::time_point began = Clock::now();
  found_gap_ = false;
  const absl::StatusOr<store::Position> tip = store_->ReadLog(
      machine_->position().sequence, [this](std::string_view blob) { return Replay(blob); });
  // That is one more way for the log to have moved from under us.
  if (absl::IsNotFound(tip.status())) return absl::AbortedError("the log is gone");
  RETURN_IF_ERROR(tip.status());
  found_gap_ = tip->sequence > machine_->position().sequence;
  RETURN_IF_ERROR(CheckTip(*tip, machine_->position()));
  synced_at_ = began;
  return absl::OkStatus();
}

void LogApplier::HandleFailure(const absl::Status& status) {
  const auto withdraw = [this](std::string_view reason) {
    publisher_.Withdraw(reason);
    state_.reset();
    serving_ = false;
  };
  if (absl::IsAborted(status)) {
    withdraw("this replica is reloading its graph");
    machine_.reset();
    reloads_.Add();
    if (!found_gap_) ++rollbacks_;
  } else if (store_->shared() && (absl::IsDataLoss(status) || absl::IsFailedPrecondition(status))) {
    // Other replicas may be writing blocks that this one will never see.
    withdraw(fmt::format("this server cannot follow its log: {}", MessageOf(status)));
  } else if (serving_) {
    // The records that did arrive are committed, and so may be served.
    Publish();
  }
}

absl::StatusOr<std::vector<uint32_t>> LogApplier::ApplyToMachine(const stored::Record& record,
                                                                 const Changes& changes) {
  return machine_->Apply(record, changes, [this] { FreeReplacedMemory(); });
}

// Reads go on during a write because all that it replaces is kept, which for a large deletion can
// be most of the graph. When there is no room for that, they wait instead.
void LogApplier::FreeReplacedMemory() {
  if (state_) {
    if (options_.memory_in_use() <= options_.memory_limit_bytes) return;
    publisher_.Pause();
    state_.reset();
  }
  // Nobody sees this version, which has only part of a write.
  machine_->graph().Publish();
  Reclaim();
}

void LogApplier::Publish() {
  // Reads check a snooze's time themselves, so each server may drop it when it likes.
  const size_t expired =
      machine_->graph().DropExpiredSnoozes(WallClockNow(), serving_ ? kExpiriesPerState : SIZE_MAX);
  if (!state_ || state_->position != machine_->position() || expired > 0) {
    state_ = machine_->Publish();
    has_cooldown_ = state_->view->policy().removal_cooldown > graph::Duration::zero();
    unpublished_bytes_ = 0;
  }
  serving_ = true;
  publisher_.Publish(state_, synced_at_);
}

absl::Status LogApplier::CheckInterrupted() const {
  return interrupted_ ? absl::CancelledError("the server is stopping") : absl::OkStatus();
}

}  // namespace mutuals::engine
