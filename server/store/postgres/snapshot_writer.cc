#include "server/store/postgres/snapshot_writer.h"

#include <thread>

#include "server/store/errors.h"
#include "server/store/postgres/schema.h"

namespace mutuals::store::postgres {
namespace {

// Deleting goes in steps of tens of megabytes, so that none comes near the silence limit.
constexpr const char* kDeleteOtherChunks = R"(
  DELETE FROM mutuals_chunks WHERE (generation, number) IN (
    SELECT generation, number FROM mutuals_chunks
    WHERE generation NOT IN (SELECT generation FROM mutuals_snapshot) LIMIT 32)
  RETURNING 1::bigint)";

constexpr const char* kDeleteOldRecords = R"(
  WITH oldest AS (
    SELECT sequence, bytes_before FROM mutuals_log
    WHERE sequence <= (SELECT sequence FROM mutuals_snapshot) ORDER BY sequence LIMIT 10000),
  deleted AS (
    DELETE FROM mutuals_log WHERE sequence <= (
      SELECT max(sequence) FROM oldest
      WHERE bytes_before < (SELECT min(bytes_before) FROM oldest) + (32 << 20))
    RETURNING 1)
  SELECT count(*) FROM deleted)";

// A record before the current snapshot does not count, though it may not be trimmed yet.
constexpr const char* kHolds = R"(
  SELECT (NOT EXISTS (SELECT FROM mutuals_tip) OR EXISTS (
    SELECT FROM mutuals_tip AS tip, mutuals_snapshot AS snapshot
    WHERE tip.history = $1 AND snapshot.sequence <= $2 AND $3 IN (
      SELECT stamp FROM mutuals_log WHERE sequence = $2 UNION ALL
      SELECT stamp FROM mutuals_snapshot WHERE sequence = $2)))::int::bigint)";

constexpr const char* kCreateTip = R"(
  INSERT INTO mutuals_tip (history, sequence, stamp)
  SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM mutuals_tip))";

constexpr const char* kInsertSnapshot = R"(
  INSERT INTO mutuals_snapshot (generation, sequence, stamp, bytes, manifest)
  VALUES ($1, $2, $3, $4, $5))";

constexpr const char* kRecordAgeMs = R"(
  SELECT greatest(0, extract(epoch FROM clock_timestamp() - written_at) * 1000)::bigint
  FROM mutuals_log WHERE sequence = $1)";

class Writer final : public SnapshotWriter {
 public:
  explicit Writer(const Settings& settings) : connection_(settings) {}

  ~Writer() override {
    if (!locked_) return;
    // What this fails to delete, the next snapshot will.
    DeleteAll(kDeleteOtherChunks).IgnoreError();
    // Closing unlocks too, but only some time after it returns.
    UnlockSnapshots(connection_).IgnoreError();
  }

  absl::Status Begin() {
    RETURN_IF_ERROR(Connect(connection_));
    ASSIGN_OR_RETURN(locked_, TryLockSnapshots(connection_));
    if (!locked_) return SnapshotUnderWayError();
    RETURN_IF_ERROR(DeleteAll(kDeleteOtherChunks));
    return connection_.Run(
        {{"SELECT generation + 1 FROM mutuals_snapshot", {}, Into(generation_)}});
  }

  absl::Status AddChunk(std::string_view blob) override {
    bytes_ += blob.size();
    return connection_.Run(
        {{"INSERT INTO mutuals_chunks VALUES ($1, $2, $3)", {generation_, ++chunk_count_, blob}}});
  }

  absl::Status Commit(const Position& position, std::string_view manifest) override {
    const auto [history, sequence, stamp] = position;
    // Only the holder of the snapshot lock could make this untrue before the commit.
    uint64_t held = 0;
    RETURN_IF_ERROR(connection_.Run({{kHolds, {history, sequence, stamp}, Into(held)}}));
    if (held == 0) return ForeignPositionError();
    RETURN_IF_ERROR(connection_.Run(
        {{kCreateTip, {history, sequence, stamp}},
         {"DELETE FROM mutuals_snapshot"},
         {kInsertSnapshot, {generation_, sequence, stamp, bytes_ + manifest.size(), manifest}}}));

    RETURN_IF_ERROR(DeleteAll(kDeleteOtherChunks));
    RETURN_IF_ERROR(LetFollowersRead(sequence));
    return DeleteAll(kDeleteOldRecords);
  }

 private:
  absl::Status LetFollowersRead(uint64_t sequence) {
    const std::chrono::milliseconds lag = connection_.settings().trim_lag;
    uint64_t age_ms = lag.count();
    RETURN_IF_ERROR(connection_.Run({{kRecordAgeMs, {sequence}, Into(age_ms)}}));
    std::this_thread::sleep_for(lag - std::chrono::milliseconds(age_ms));
    return absl::OkStatus();
  }

  // Repeats `step` while it returns anything but 0.
  absl::Status DeleteAll(const char* step) {
    while (true) {
      uint64_t deleted = 0;
      RETURN_IF_ERROR(connection_.Run({{step, {}, Into(deleted)}}));
      if (deleted == 0) return absl::OkStatus();
    }
  }

  Connection connection_;
  bool locked_ = false;
  uint64_t generation_ = 1;
  uint64_t chunk_count_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot(const Settings& settings) {
  auto writer = std::make_unique<Writer>(settings);
  RETURN_IF_ERROR(writer->Begin());
  return writer;
}

}  // namespace mutuals::store::postgres
