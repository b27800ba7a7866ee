#include "server/store/postgres/store.h"

#include <optional>
#include <random>
#include <utility>

#include "server/store/errors.h"
#include "server/store/open.h"
#include "server/store/postgres/listener.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/snapshot_writer.h"

namespace mutuals::store {
namespace postgres {
namespace {

constexpr const char* kBeginRead = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

constexpr const char* kSelectChunks = R"(
  SELECT blob FROM mutuals_chunks
  WHERE generation = (SELECT generation FROM mutuals_snapshot) ORDER BY number)";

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

uint64_t RandomId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>()(random);
}

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(Settings settings) : settings_(std::move(settings)) {}

  absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) override {
    RETURN_IF_ERROR(Connect(log_));
    bool found = false;
    const RowSink pass_manifest = [&](const Row& row) {
      found = true;
      return manifest(row.Bytes(0));
    };
    RETURN_IF_ERROR(log_.Run({{kBeginRead},
                              {"SELECT manifest FROM mutuals_snapshot", {}, pass_manifest},
                              {kSelectChunks, {}, FirstColumnTo(chunk)},
                              {"COMMIT"}}));
    return found ? absl::OkStatus() : EmptyStoreError();
  }

  absl::StatusOr<Position> ReadLog(uint64_t after, const BlobSink& record) override {
    RETURN_IF_ERROR(Connect(log_));
    // The session that was cut off may be committing still.
    if (last_append_ == Outcome::kInDoubt) RETURN_IF_ERROR(Settle());
    std::optional<Position> tip;
    RETURN_IF_ERROR(
        log_.Run({{kBeginRead},
                  {"SELECT history, sequence, stamp FROM mutuals_tip", {}, IntoPosition(tip)},
                  SelectRecords(after, record),
                  {"COMMIT"}}));
    if (!tip) return EmptyStoreError();
    return *tip;
  }

  absl::Status Append(uint64_t after, const BlobSink& missed, const Composer& compose) override {
    RETURN_IF_ERROR(Connect(log_));
    // A stalled replica may be why the last one failed.
    if (last_append_ != Outcome::kSucceeded) RETURN_IF_ERROR(Settle());

    last_append_ = Outcome::kNotSent;
    std::optional<Position> tip;
    // The second SELECT starts once the lock is held, so it sees all that earlier holders wrote.
    RETURN_IF_ERROR(log_.Run(
        {{"BEGIN"},
         {"SELECT history, sequence, stamp FROM mutuals_tip FOR UPDATE", {}, IntoPosition(tip)},
         SelectRecords(after, missed)}));
    const absl::StatusOr<std::optional<Record>> composed = tip ? compose(*tip) : EmptyStoreError();
    if (!composed.ok()) {
      log_.Run({{"ROLLBACK"}}).IgnoreError();
      return composed.status();
    }
    if (const std::optional<Record>& record = *composed) {
      last_append_ = Outcome::kInDoubt;
      RETURN_IF_ERROR(log_.Run(
          {{kInsertRecord, {record->position.sequence, record->position.stamp, record->blob}},
           Announce(id_),
           {"COMMIT"}}));
    } else {
      // The caller may acknowledge a retry on the strength of a record that no standby has yet. The
      // row lock is a write, so this commit waits until they have all before it.
      RETURN_IF_ERROR(log_.Run({{"COMMIT"}}));
    }
    last_append_ = Outcome::kSucceeded;
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot() override {
    return postgres::BeginSnapshot(settings_);
  }

  absl::StatusOr<Usage> Describe() override {
    RETURN_IF_ERROR(Connect(usage_));
    std::optional<Usage> usage;
    const RowSink read_usage = [&](const Row& row) {
      const std::chrono::milliseconds age(row.Integer(1));
      usage = {row.Integer(0), std::chrono::system_clock::now() - age, row.Integer(2),
               row.Integer(3)};
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(usage_.Run({{kSelectUsage, {}, read_usage}}));
    if (!usage) return EmptyStoreError();
    return *usage;
  }

  bool shared() const override { return true; }

  void Watch(std::function<void()> wake) override {
    listener_ = Listen(settings_, id_, std::move(wake));
  }

 private:
  enum class Outcome { kSucceeded, kNotSent, kInDoubt };

  absl::Status Settle() {
    RETURN_IF_ERROR(AwaitTipLock(log_));
    last_append_ = Outcome::kSucceeded;
    return absl::OkStatus();
  }

  const Settings settings_;
  const uint64_t id_ = RandomId();
  // One for each of the two calling threads.
  Connection log_{settings_};
  Connection usage_{settings_};
  Outcome last_append_ = Outcome::kSucceeded;
  std::jthread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Open(Settings settings) {
  RETURN_IF_ERROR(CheckUrl(settings.url));
  return std::make_unique<PostgresStore>(std::move(settings));
}

}  // namespace postgres

absl::StatusOr<std::unique_ptr<Store>> OpenPostgres(const std::string& url) {
  return postgres::Open({.url = url});
}

}  // namespace mutuals::store
