#include "server/store/postgres/snapshot_writer.h"

#include <thread>

#include "server/base/random_id.h"
#include "server/store/errors.h"
#include "server/store/postgres/locks.h"

namespace mutuals::store::postgres {
namespace {

// An empty store's lease is that of a restore, which the next restore replaces at once.
constexpr const char* kSelectLease = R"(
  SELECT -generation, (SELECT max(number) FROM mutuals_chunks WHERE generation = -lease.generation)
  FROM mutuals_chunks AS lease, mutuals_tip WHERE generation < 0)";

constexpr const char* kInsertChunk = R"(
  INSERT INTO mutuals_chunks SELECT $1, $2, $3
  WHERE EXISTS (SELECT FROM mutuals_chunks WHERE generation = -$1) RETURNING 1::bigint)";

// The lease and the chunks.
constexpr const char* kCountOwnRows =
    "SELECT count(*) FROM mutuals_chunks WHERE generation IN ($1, -$1)";

// A record before the current snapshot does not count, though it may not be trimmed yet.
constexpr const char* kHolds = R"(
  SELECT count(*) FROM mutuals_tip AS tip, mutuals_snapshot AS snapshot
  WHERE tip.history = $1 AND snapshot.sequence <= $2 AND $3 IN (
    SELECT stamp FROM mutuals_log WHERE sequence = $2 UNION ALL
    SELECT stamp FROM mutuals_snapshot WHERE sequence = $2))";

// Deleting goes in steps of tens of megabytes, so that none comes near the silence limit.
constexpr const char* kDeleteUnusedChunks = R"(
  DELETE FROM mutuals_chunks WHERE (generation, number) IN (
    SELECT generation, number FROM mutuals_chunks
    WHERE generation > 0 AND generation NOT IN (
      SELECT generation FROM mutuals_snapshot UNION ALL
      SELECT -generation FROM mutuals_chunks WHERE generation < 0) LIMIT 32)
  RETURNING 1::bigint)";

// It deletes nothing once another snapshot has taken the place of this one.
constexpr const char* kDeleteOldRecords = R"(
  WITH oldest AS (
    SELECT sequence, bytes_before FROM mutuals_log
    WHERE sequence <= (SELECT sequence FROM mutuals_snapshot WHERE generation = $1)
    ORDER BY sequence LIMIT 10000),
  deleted AS (
    DELETE FROM mutuals_log WHERE sequence <= (
      SELECT max(sequence) FROM oldest
      WHERE bytes_before < (SELECT min(bytes_before) FROM oldest) + (32 << 20))
    RETURNING 1)
  SELECT count(*) FROM deleted)";

constexpr const char* kRecordAgeMs = R"(
  SELECT greatest(0, extract(epoch FROM clock_timestamp() - written_at) * 1000)::bigint
  FROM mutuals_log WHERE sequence = $1)";

absl::Status OvertakenError() {
  return Error(Code::kAborted, "another server or restore has taken over writing the snapshot");
}

class Writer final : public SnapshotWriter {
 public:
  explicit Writer(const Settings& settings) : connection_(settings) {}

  ~Writer() override {
    if (!leased_) return;
    // What this fails to delete, the next snapshot will.
    connection_.Write({{"DELETE FROM mutuals_chunks WHERE generation = -$1", {generation_}}})
        .IgnoreError();
    DeleteAll({kDeleteUnusedChunks}).IgnoreError();
  }

  absl::Status Begin(Schema& schema, StallDetector& rival) {
    RETURN_IF_ERROR(schema.ConnectAndCreate(connection_));
    RETURN_IF_ERROR(DisconnectStalledHolders(connection_));
    bool taken = false;
    const RowSink check_lease = [&](const Row& row) {
      taken = rival.Observe(row.Integer(0), row.Integer(1)) <
              connection_.settings().snapshot_stall_limit;
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(connection_.Begin({LockSnapshots(), {kSelectLease, {}, check_lease}}));
    if (taken) return GiveUp(SnapshotUnderWayError());
    RETURN_IF_ERROR(
        connection_.Commit({{"DELETE FROM mutuals_chunks WHERE generation < 0"},
                            {"INSERT INTO mutuals_chunks VALUES (-$1, 0, '')", {generation_}}}));
    leased_ = true;
    return DeleteAll({kDeleteUnusedChunks});
  }

  absl::Status AddChunk(std::string_view blob) override {
    bytes_ += blob.size();
    uint64_t added = 0;
    RETURN_IF_ERROR(
        connection_.Write({{kInsertChunk, {generation_, ++chunk_count_, blob}, Into(added)}}));
    return added != 0 ? absl::OkStatus() : OvertakenError();
  }

  absl::Status Commit(const Position& position, std::string_view manifest) override {
    uint64_t own_rows = 0;
    uint64_t tips = 0;
    uint64_t held = 0;
    RETURN_IF_ERROR(connection_.Begin(
        {LockSnapshots(),
         {kCountOwnRows, {generation_}, Into(own_rows)},
         {"SELECT count(*) FROM mutuals_tip", {}, Into(tips)},
         {kHolds, {position.history, position.sequence, position.stamp}, Into(held)}}));
    if (own_rows != chunk_count_ + 1) return GiveUp(OvertakenError());
    if (tips != 0 && held == 0) return GiveUp(ForeignPositionError());
    if (tips == 0) RETURN_IF_ERROR(connection_.Run(BeginHistory(position)));
    RETURN_IF_ERROR(connection_.Commit(ReplaceSnapshot(generation_, position, bytes_, manifest)));

    RETURN_IF_ERROR(DeleteAll({kDeleteUnusedChunks}));
    RETURN_IF_ERROR(LetFollowersRead(position.sequence));
    return DeleteAll({kDeleteOldRecords, {generation_}});
  }

 private:
  // Ends a transaction that has written nothing.
  absl::Status GiveUp(absl::Status reason) {
    RETURN_IF_ERROR(connection_.Commit({}));
    return reason;
  }

  absl::Status LetFollowersRead(uint64_t sequence) {
    const std::chrono::milliseconds lag = connection_.settings().trim_lag;
    uint64_t age_ms = lag.count();
    RETURN_IF_ERROR(connection_.Read({{kRecordAgeMs, {sequence}, Into(age_ms)}}));
    std::this_thread::sleep_for(lag - std::chrono::milliseconds(age_ms));
    return absl::OkStatus();
  }

  // Repeats `step` while it returns anything but 0.
  absl::Status DeleteAll(Statement step) {
    while (true) {
      uint64_t deleted = 0;
      step.sink = Into(deleted);
      RETURN_IF_ERROR(connection_.Write({LockSnapshots(), step}));
      if (deleted == 0) return absl::OkStatus();
    }
  }

  Connection connection_;
  // Positive as a bigint.
  const uint64_t generation_ = (RandomId() >> 2) + 2;
  bool leased_ = false;
  uint64_t chunk_count_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

std::chrono::steady_clock::duration StallDetector::Observe(uint64_t generation, uint64_t chunks) {
  const auto now = std::chrono::steady_clock::now();
  if (generation != generation_ || chunks != chunks_) since_ = now;
  generation_ = generation;
  chunks_ = chunks;
  return now - since_;
}

absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot(const Settings& settings,
                                                              Schema& schema,
                                                              StallDetector& rival) {
  auto writer = std::make_unique<Writer>(settings);
  RETURN_IF_ERROR(writer->Begin(schema, rival));
  return writer;
}

}  // namespace mutuals::store::postgres
