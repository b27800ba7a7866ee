#include "server/store/postgres/store.h"

#include <optional>
#include <utility>

#include "server/base/random_id.h"
#include "server/pq/url.h"
#include "server/store/errors.h"
#include "server/store/open.h"
#include "server/store/postgres/listener.h"
#include "server/store/postgres/locks.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/snapshot_writer.h"

namespace mutuals::store {
namespace postgres {
namespace {

// A snapshot counts only once there is a tip, which a dump loads last.
constexpr const char* kSelectManifest = "SELECT manifest FROM mutuals_snapshot, mutuals_tip";
constexpr const char* kSelectChunks = R"(
  SELECT blob FROM mutuals_chunks
  WHERE generation = (SELECT generation FROM mutuals_snapshot, mutuals_tip) ORDER BY number)";

constexpr const char* kInsertRecord = R"(
  WITH tip AS (
    UPDATE mutuals_tip SET sequence = $1, stamp = $2, log_bytes = log_bytes + length($3)
    RETURNING log_bytes)
  INSERT INTO mutuals_log (sequence, stamp, bytes_before, blob)
  SELECT $1, $2, log_bytes - length($3), $3 FROM tip)";

// The snapshot's age, not its time, so that the two machines' clocks need not agree.
constexpr const char* kSelectUsage = R"(
  SELECT snapshot.sequence, (extract(epoch FROM now() - written_at) * 1000)::bigint, bytes,
         log_bytes - (SELECT bytes_before FROM mutuals_log ORDER BY sequence LIMIT 1)
  FROM mutuals_snapshot AS snapshot, mutuals_tip)";

RowSink FirstColumnTo(const BlobSink& sink) {
  return [&sink](const Row& row) { return sink(row.Bytes(0)); };
}

RowSink IntoPosition(std::optional<Position>& position) {
  return [&position](const Row& row) {
    position = {row.Integer(0), row.Integer(1), row.Integer(2)};
    return absl::OkStatus();
  };
}

Statement SelectRecords(uint64_t after, const BlobSink& record) {
  return {"SELECT blob FROM mutuals_log WHERE sequence > $1 ORDER BY sequence",
          {after},
          FirstColumnTo(record)};
}

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(Settings settings) : settings_(std::move(settings)) {}

  absl::Status Create(const Position& position, const ManifestFor& manifest) override {
    return schema_.CreateGraph(log_, position, manifest);
  }

  absl::Status AwaitRestore() override { return schema_.AwaitRestore(log_); }

  absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) override {
    RETURN_IF_ERROR(schema_.Connect(log_));
    bool found = false;
    const RowSink pass_manifest = [&](const Row& row) {
      found = true;
      return manifest(row.Bytes(0));
    };
    RETURN_IF_ERROR(log_.Read(
        {{kSelectManifest, {}, pass_manifest}, {kSelectChunks, {}, FirstColumnTo(chunk)}}));
    return found ? absl::OkStatus() : EmptyStoreError();
  }

  absl::StatusOr<Position> ReadLog(uint64_t after, const BlobSink& record) override {
    RETURN_IF_ERROR(schema_.Connect(log_));
    std::optional<Position> tip;
    RETURN_IF_ERROR(
        log_.Read({{"SELECT history, sequence, stamp FROM mutuals_tip", {}, IntoPosition(tip)},
                   SelectRecords(after, record)}));
    if (!tip) return EmptyStoreError();
    return *tip;
  }

  absl::Status Append(uint64_t after, const BlobSink& missed, const Composer& compose) override {
    RETURN_IF_ERROR(schema_.Connect(log_));
    // A stalled replica may be why the last one failed.
    if (std::exchange(append_failed_, true)) RETURN_IF_ERROR(DisconnectStalledHolders(log_));

    std::optional<Position> tip;
    uint64_t instance = 0;
    // The second SELECT starts once the lock is held, so it sees all that earlier holders wrote.
    RETURN_IF_ERROR(log_.Begin(
        {{"SELECT history, sequence, stamp FROM mutuals_tip FOR UPDATE", {}, IntoPosition(tip)},
         SelectRecords(after, missed),
         SelectInstance(instance)}));
    const absl::StatusOr<std::optional<Record>> composed =
        tip ? compose(*tip, instance) : EmptyStoreError();
    if (!composed.ok()) {
      log_.Run({{"ROLLBACK"}}).IgnoreError();
      return composed.status();
    }
    if (const std::optional<Record>& record = *composed) {
      RETURN_IF_ERROR(log_.Commit(
          {{kInsertRecord, {record->position.sequence, record->position.stamp, record->blob}},
           Announce(id_)}));
    } else {
      // The caller may acknowledge a retry on the strength of a record that no standby has yet. The
      // row lock is a write, so this commit waits until they have all before it.
      RETURN_IF_ERROR(log_.Commit({}));
    }
    append_failed_ = false;
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot() override {
    return postgres::BeginSnapshot(settings_, schema_, rival_snapshot_);
  }

  absl::StatusOr<Usage> Describe() override {
    RETURN_IF_ERROR(schema_.Connect(usage_));
    std::optional<Usage> usage;
    const RowSink read_usage = [&](const Row& row) {
      usage = {row.Integer(0), std::chrono::milliseconds(row.Integer(1)), row.Integer(2),
               row.Integer(3)};
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(usage_.Read({{kSelectUsage, {}, read_usage}}));
    if (!usage) return EmptyStoreError();
    return *usage;
  }

  std::string location() const override { return "the PostgreSQL schema " + schema_.name(); }

  bool shared() const override { return true; }

  void Watch(std::function<void()> wake) override {
    listener_ = Listen(settings_, id_, std::move(wake));
  }

 private:
  const Settings settings_;
  const uint64_t id_ = RandomId();
  Schema schema_;
  // One for each of the two calling threads.
  Connection log_{settings_};
  Connection usage_{settings_};
  bool append_failed_ = false;
  StallDetector rival_snapshot_;
  std::jthread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Open(Settings settings) {
  RETURN_IF_ERROR(pq::CheckUrl(settings.url));
  return std::make_unique<PostgresStore>(std::move(settings));
}

}  // namespace postgres

absl::StatusOr<std::unique_ptr<Store>> OpenPostgres(const std::string& url) {
  return postgres::Open({.url = url});
}

}  // namespace mutuals::store
