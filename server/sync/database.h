// Reads the application's database, in ways that cannot hold the application up.
//
// A reader's locks block only DDL, but every later write queues behind DDL that waits. So a
// transaction gives way as soon as anything waits for it. And in case this process hangs, rows come
// in pieces that fit a socket's buffer, which leaves the database idle and free to time it out.
//
// A failure ends the transaction. ABORTED means that it is worth trying again at once. Not
// thread-safe.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "server/base/caller.h"
#include "server/pq/connection.h"
#include "server/sync/schema.h"

namespace mutuals::sync {

// SQL for Schema::server_id.
inline constexpr char kServerId[] = "extract(epoch FROM pg_postmaster_start_time())::text";
// SQL for the encoding to ask for. A database that has none would fail a whole query on one bad id.
inline constexpr char kClientEncoding[] =
    "CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END";

// SQL for whether the slot named $1 keeps too much of the log. A slot keeps all since the start of
// the oldest open write transaction, whatever it has acknowledged.
inline constexpr char kSlotKeepsTooMuch[] = R"(
  EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND temporary
          AND CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_lsn() - restart_lsn END
              > greatest(4 * pg_size_bytes(current_setting('max_wal_size')), 2 ^ 30)))";

// Calls `connect`. If the server is up and refuses, the error is FAILED_PRECONDITION.
absl::Status ConnectOrExplain(const std::string& url, absl::FunctionRef<absl::Status()> connect);

// Which transactions a reader sees.
struct Snapshot {
  // `xid` has committed, as the replication stream says. 0 is in every snapshot.
  bool Includes(uint32_t xid) const;

  // By this machine's clock, from just before.
  graph::Time time;
  // Every commit that it includes is before this place in the log.
  uint64_t log_position = 0;
  uint32_t first_unfinished = 0;
  std::vector<uint32_t> running;  // Sorted.
};

class Database {
 public:
  enum class Access { kAllRows, kByKey };

  // `config` must outlive this.
  explicit Database(const Config& config, std::stop_token stop = {});

  bool is_open() const { return reader_.is_open(); }
  void Close();

  // Each connects if need be, to a primary if there is one.
  absl::Status BeginInspection();
  // ABORTED if the catalog no longer matches `schema`.
  absl::StatusOr<Snapshot> BeginSnapshot(const Schema& schema, Access access);
  absl::Status End();

  // For a short result.
  absl::Status Query(const std::string& sql, pq::Parameters parameters = {}, pq::RowSink sink = {});
  // For a result of any length. `sink` may not use this database.
  absl::Status Scan(const std::string& sql, pq::Parameters parameters, const pq::RowSink& sink);
  absl::StatusOr<std::string> ReadFingerprint(const Schema& schema);

  // Call this while the transaction is left idle. It ends it, and fails, if it is in the way.
  absl::Status GiveWay();
  // Keeps the transaction alive while its owner waits for the stream to reach `snapshot`. It also
  // has the log flushed that far, as the stream carries only what is on disk.
  absl::Status HurryStreamTo(const Snapshot& snapshot);

 private:
  absl::Status Connect(pq::Connection& connection) const;
  absl::Status Begin(const std::string& lock, Access access, pq::Statements first_reads);
  absl::Status Run(const pq::Statements& statements);
  absl::Status RunAside(const pq::Statements& statements);
  absl::Status CheckIsInTheWay();

  const Config& config_;
  const std::stop_token stop_;
  pq::Connection reader_;
  // For what cannot be done inside the reader's transaction, or while it is busy.
  pq::Connection helper_;
  // Of the reader's session, while it is in a transaction.
  uint64_t process_ = 0;
  Clock::time_point next_check_;
};

}  // namespace mutuals::sync
