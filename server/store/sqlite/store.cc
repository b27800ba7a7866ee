// The embedded store: one SQLite connection, which appends and snapshots take turns to use.
#include "server/store/store.h"

#include <atomic>
#include <utility>

#include "server/base/random_id.h"
#include "server/store/errors.h"
#include "server/store/open.h"
#include "server/store/sqlite/data_directory.h"
#include "server/store/sqlite/fair_mutex.h"

namespace mutuals::store {
namespace sqlite {
namespace {

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(DataDirectory directory) : directory_(std::move(directory)) {}

  // Finishes a trim that was interrupted. On a full disk that is left to the next snapshot.
  absl::Status Recover() {
    const absl::Status trimmed = Trim();
    if (!absl::IsResourceExhausted(trimmed)) RETURN_IF_ERROR(trimmed);
    return CountLogBytes();
  }

  absl::Status Create(const Position& position, const ManifestFor& manifest) override {
    RETURN_IF_ERROR(CheckEmpty());
    RETURN_IF_ERROR(directory_.CheckNotRestoring());
    ASSIGN_OR_RETURN(const auto writer, BeginSnapshot());
    return writer->Commit(position, manifest(instance_));
  }

  absl::Status AwaitRestore() override {
    RETURN_IF_ERROR(CheckEmpty());
    return directory_.BeginRestore();
  }

  absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) override {
    const MutexLock turn(mutex_);
    RETURN_IF_ERROR(DurableTip().status());
    return tables().ReadSnapshot(manifest, chunk);
  }

  absl::StatusOr<Position> ReadLog(uint64_t after, const BlobSink& record) override {
    const MutexLock turn(mutex_);
    return CatchUp(after, record);
  }

  absl::Status Append(uint64_t after, const BlobSink& missed, const Composer& compose) override {
    const MutexLock turn(mutex_);
    ASSIGN_OR_RETURN(const Position tip, CatchUp(after, missed));
    ASSIGN_OR_RETURN(const std::optional<Record> record, compose(tip, instance_));
    if (!record) return absl::OkStatus();
    RETURN_IF_ERROR(tables().Append(*record));
    log_bytes_ += record->blob.size();
    return directory_.mark->Advance(record->position);
  }

  absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot() override {
    if (writing_snapshot_.exchange(true)) return SnapshotUnderWayError();
    auto writer = std::make_unique<Writer>(*this);
    RETURN_IF_ERROR(Trim());
    return writer;
  }

  absl::StatusOr<Usage> Describe() override {
    const MutexLock turn(mutex_);
    ASSIGN_OR_RETURN(std::optional<Usage> usage, tables().SnapshotUsage());
    if (!usage) return EmptyStoreError();
    usage->log_bytes = log_bytes_;
    return *usage;
  }

  std::string location() const override {
    return fmt::format("the directory {}", directory_.path.string());
  }

  bool shared() const override { return false; }

  void Watch(std::function<void()> /*wake*/) override {}

 private:
  class Writer final : public SnapshotWriter {
   public:
    explicit Writer(SqliteStore& store) : store_(store) {}

    ~Writer() override {
      // What this fails to erase, the next snapshot or start-up will.
      if (has_loose_chunks_) store_.Trim().IgnoreError();
      store_.writing_snapshot_ = false;
    }

    absl::Status AddChunk(std::string_view blob) override {
      const MutexLock turn(store_.mutex_);
      has_loose_chunks_ = true;
      return store_.tables().AddChunk(blob);
    }

    absl::Status Commit(const Position& position, std::string_view manifest) override {
      RETURN_IF_ERROR(store_.CommitSnapshot(position, manifest));
      has_loose_chunks_ = false;
      RETURN_IF_ERROR(store_.Trim());
      return store_.CountLogBytes();
    }

   private:
    SqliteStore& store_;
    bool has_loose_chunks_ = false;
  };

  Tables& tables() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return directory_.tables; }

  absl::Status CheckEmpty() {
    const MutexLock turn(mutex_);
    ASSIGN_OR_RETURN(const std::optional<Position> tip, tables().Tip());
    return tip ? NotEmptyError() : absl::OkStatus();
  }

  absl::StatusOr<Position> DurableTip() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    RETURN_IF_ERROR(tables().database().EraseFailedCommit());
    ASSIGN_OR_RETURN(const std::optional<Position> tip, tables().Tip());
    if (!tip) return EmptyStoreError();
    return *tip;
  }

  absl::StatusOr<Position> CatchUp(uint64_t after, const BlobSink& record)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    ASSIGN_OR_RETURN(const Position tip, DurableTip());
    if (after < tip.sequence) RETURN_IF_ERROR(tables().ReadLog(after, record));
    return tip;
  }

  absl::Status CommitSnapshot(const Position& position, std::string_view manifest) {
    const MutexLock turn(mutex_);
    ASSIGN_OR_RETURN(const std::optional<Position> tip, tables().Tip());
    ASSIGN_OR_RETURN(const bool held, tables().Holds(position));
    if (tip && !held) return ForeignPositionError();
    RETURN_IF_ERROR(tables().CommitSnapshot(position, manifest));
    RETURN_IF_ERROR(directory_.mark->Advance(tip.value_or(position)));
    return tip ? absl::OkStatus() : directory_.EndRestore();
  }

  absl::Status Trim() {
    for (bool more = true; more;) {
      const MutexLock turn(mutex_);
      ASSIGN_OR_RETURN(more, tables().TrimStep());
    }
    return absl::OkStatus();
  }

  absl::Status CountLogBytes() {
    const MutexLock turn(mutex_);
    ASSIGN_OR_RETURN(log_bytes_, tables().LogBytes());
    return absl::OkStatus();
  }

  // While the store was closed, its files may have been swapped for an older copy.
  const uint64_t instance_ = RandomId();
  FairMutex mutex_;
  DataDirectory directory_;
  uint64_t log_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::atomic<bool> writing_snapshot_ = false;
};

}  // namespace
}  // namespace sqlite

absl::StatusOr<std::unique_ptr<Store>> OpenSqlite(const std::filesystem::path& directory) {
  const std::string context = fmt::format("data directory {}", directory.string());
  absl::StatusOr<sqlite::DataDirectory> opened = sqlite::DataDirectory::Open(directory);
  RETURN_IF_ERROR(Annotate(context, opened.status()));
  auto store = std::make_unique<sqlite::SqliteStore>(*std::move(opened));
  RETURN_IF_ERROR(Annotate(context, store->Recover()));
  return store;
}

}  // namespace mutuals::store
