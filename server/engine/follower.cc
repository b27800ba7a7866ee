#include "server/engine/follower.h"

#include "server/engine/snapshot.h"
#include "server/store/blob.h"
#include "server/store/errors.h"

namespace mutuals::engine {
namespace {

// A draft frees nothing until it is published, so a long replay publishes after this much log.
constexpr size_t kReplayBytesPerDraft = 1 << 20;

absl::Status CheckKind(const stored::Manifest& manifest, graph::Kind kind) {
  if (manifest.follows() == (kind == graph::Kind::kFollows)) return absl::OkStatus();
  return Error(Code::kFailedPrecondition, "the stored graph is a {} graph; start {} --follows",
               manifest.follows() ? "follows" : "friends", manifest.follows() ? "with" : "without");
}

}  // namespace

Follower::Follower(const Options& options, store::Store* store, Board& board,
                   const std::atomic<bool>& stopping, metrics::Registry& registry)
    : options_(options),
      store_(store),
      board_(board),
      stopping_(stopping),
      reloads_(registry.AddCounter(
          "mutuals_reloads_total",
          "Times that this replica dropped its graph because the log no longer led on from it.")) {
  registry.AddReading(
      "mutuals_replica_lag_seconds",
      "Time since this replica last knew that it had every change. Zero unless on PostgreSQL.",
      [this, shared = store != nullptr && store->shared()] {
        return shared ? std::chrono::duration<double>(Clock::now() - last_contact()).count() : 0;
      });
}

absl::Status Follower::CatchUp() {
  relay_.Wait();
  if (absl::Status status = machine_ ? ReadLog() : Recover(); !status.ok())
    return HandleFailure(status);
  Post();
  return absl::OkStatus();
}

absl::Status Follower::Recover() {
  absl::Status status = Load();
  if (status.ok()) {
    const store::Position snapshot = logged_ = machine_->position();
    status = ReadLog();
    // A replica may have trimmed the log meanwhile, but then the next snapshot is a later one.
    const bool again = stranded_snapshot_ == snapshot;
    stranded_snapshot_ = absl::IsAborted(status) ? std::optional(snapshot) : std::nullopt;
    if (stranded_snapshot_ && (again || !store_->shared())) {
      status = Error(Code::kDataLoss, "the store is damaged: {}", MessageOf(status));
    }
  }
  return store::WithRemedy(status);
}

absl::Status Follower::ReadLog() {
  const Clock::time_point began = Clock::now();
  if (store_ != nullptr) {
    ASSIGN_OR_RETURN(const store::Position tip,
                     store_->ReadLog(logged_.sequence, [this](auto blob) { return Replay(blob); }));
    RETURN_IF_ERROR(CheckTip(tip));
  }
  last_contact_ = began;
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const stored::Record>> Follower::Log(
    const std::function<void(stored::Record&)>& fill) {
  const Clock::time_point began = Clock::now();
  auto record = std::make_shared<stored::Record>();
  const auto compose =
      [&](const store::Position& tip) -> absl::StatusOr<std::optional<store::Record>> {
    RETURN_IF_ERROR(CheckTip(tip));
    fill(*record);
    const store::Position next = PositionAfter(tip);
    *record->mutable_position() = ToStored(next);
    record->set_parent_stamp(tip.stamp);
    if (store_ == nullptr || record->writes().empty()) return std::nullopt;
    return store::Record{next, store::EncodeBlob(*record)};
  };
  const auto missed = [this](std::string_view blob) { return Replay(blob); };
  const absl::Status status = store_ == nullptr ? compose(logged_).status()
                                                : store_->Append(logged_.sequence, missed, compose);
  if (!status.ok()) return HandleFailure(status);
  last_contact_ = began;
  if (!record->writes().empty()) logged_ = FromStored(record->position());
  return record;
}

void Follower::Apply(std::shared_ptr<const stored::Record> record, bool overlap, Applied applied) {
  // This server made the record, to follow the one before, so neither step can refuse it.
  Changes changes = Changes::Of(*record).value();
  if (overlap) changes.LookUpIn(board_.Peek());
  auto job = [this, record = std::move(record), changes = std::move(changes),
              applied = std::move(applied)]() mutable {
    const auto changed_counts = record->writes().empty()
                                    ? std::vector<uint32_t>()
                                    : machine_->Apply(*record, changes).value();
    changes = {};
    Post();
    applied(changed_counts, state_->revision);
    Reclaim();
  };
  if (overlap) return relay_.Hand(std::move(job));
  relay_.Wait();
  job();
}

void Follower::Tidy() {
  relay_.Wait();
  if (machine_) Reclaim();
}

const Feeds& Follower::feeds() {
  relay_.Wait();
  return machine_->feeds();
}

absl::Status Follower::Load() {
  if (store_ == nullptr) {
    machine_ = Machine::Create(options_.kind);
    return absl::OkStatus();
  }
  SnapshotDecoder decoder;
  const auto read_snapshot = [&] {
    return store_->ReadSnapshot(
        [&](std::string_view blob) {
          RETURN_IF_ERROR(decoder.ReadManifest(blob));
          return CheckKind(decoder.manifest(), options_.kind);
        },
        [&](std::string_view blob) {
          return stopping_ ? absl::CancelledError("the server is stopping")
                           : decoder.ReadChunk(blob);
        });
  };
  absl::Status status = read_snapshot();
  if (absl::IsNotFound(status)) {
    // Serving an empty graph in place of one that was there would be a silent loss.
    if (logged_ != store::Position()) {
      return absl::UnavailableError("the store has been emptied; restore a backup into it");
    }
    status = SaveSnapshot(*Machine::Create(options_.kind)->Publish(), *store_, [] { return true; });
    if (absl::IsAborted(status))
      return absl::UnavailableError("another server is creating the store");
    if (status.ok()) status = read_snapshot();
  }
  RETURN_IF_ERROR(status);
  ASSIGN_OR_RETURN(machine_, std::move(decoder).Finish());
  return absl::OkStatus();
}

absl::Status Follower::Replay(std::string_view blob) {
  if (stopping_) return absl::CancelledError("the server is stopping");
  relay_.Wait();
  if (absl::Status status = store::DecodeBlob(blob, replayed_); !status.ok()) {
    return Annotate(fmt::format("record {} of the log", machine_->position().sequence + 1), status);
  }
  ASSIGN_OR_RETURN(const Changes changes, Changes::Of(replayed_));
  RETURN_IF_ERROR(machine_->Apply(replayed_, changes).status());
  logged_ = machine_->position();
  unpublished_bytes_ += blob.size();
  if (unpublished_bytes_ < kReplayBytesPerDraft) return absl::OkStatus();
  unpublished_bytes_ = 0;
  // A replica that is serving shows its progress, which also lets go of the state before.
  if (state_) {
    Post();
  } else {
    machine_->Publish();
  }
  return absl::OkStatus();
}

absl::Status Follower::CheckTip(const store::Position& tip) const {
  if (tip == logged_) return absl::OkStatus();
  return Error(Code::kAborted, "the log, which ends at record {}, does not lead on from record {}",
               tip.sequence, logged_.sequence);
}

absl::Status Follower::HandleFailure(absl::Status status) {
  relay_.Wait();
  // A store that has been emptied is one more way for the log to have moved from under us.
  if (absl::IsNotFound(status)) status = absl::AbortedError("the store has been emptied");

  if (absl::IsAborted(status)) {
    board_.Withdraw("this replica is reloading its graph");
    state_.reset();
    machine_.reset();
    reloads_.Add();
  } else if (absl::IsDataLoss(status) || absl::IsFailedPrecondition(status)) {
    board_.Withdraw(fmt::format("this server cannot follow its log: {}", MessageOf(status)));
    state_.reset();
  } else if (state_) {
    // The records that did arrive are committed, and so may be served.
    Post();
  }
  return status;
}

void Follower::Post() {
  if (!state_ || state_->position != machine_->position()) {
    state_ = machine_->Publish();
    unpublished_bytes_ = 0;
  }
  board_.Post(state_, FreshUntil());
}

void Follower::Reclaim() {
  machine_->graph().Reclaim();
  retained_bytes_ = machine_->graph().retained_bytes();
  oldest_version_ = machine_->graph().oldest_version();
  spare_nodes_ = machine_->graph().spare_nodes();
}

Clock::time_point Follower::FreshUntil() const {
  if (store_ == nullptr || !store_->shared()) return Clock::time_point::max();
  const std::chrono::duration<double> allowed(options_.max_staleness_seconds);
  return last_contact() + std::chrono::duration_cast<Clock::duration>(allowed);
}

}  // namespace mutuals::engine
