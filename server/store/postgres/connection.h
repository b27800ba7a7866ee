// One libpq connection, which sends a batch of statements in a single round trip.
//
// Invariant: any failure closes the connection. The server then rolls back and frees its locks, so
// no caller has to clean up, and the next Open finds whichever host is writable by then.
//
// Behind a pooler, each transaction may run in another session, which strangers use too. So every
// transaction makes its own settings, and nothing outlasts it.
//
// Not thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "server/base/status.h"
#include "server/store/postgres/settings.h"

struct pg_conn;
struct pg_result;

namespace mutuals::store::postgres {

// A row of a result. It and its bytes last until the sink that was given it returns.
class Row {
 public:
  Row(const pg_result* result, int index) : result_(result), index_(index) {}

  // The column must be a bigint, or bytes of which the first eight count. 0 if it is null.
  uint64_t Integer(int column) const;
  std::string_view Bytes(int column) const;

 private:
  const pg_result* result_;
  int index_;
};

using RowSink = std::function<absl::Status(const Row&)>;

// Stores the first column in `target`.
RowSink Into(uint64_t& target);
RowSink Into(std::string& target);

struct Text {
  std::string_view value;
};

struct Statement {
  const char* sql;
  // Each is a bigint, a bytea or a text.
  std::vector<std::variant<uint64_t, std::string_view, Text>> parameters;
  // Gets the rows as they arrive, so a result of any size takes little memory.
  RowSink sink;
};

using Statements = std::vector<Statement>;

class Connection {
 public:
  // `settings` must outlive this.
  explicit Connection(const Settings& settings) : settings_(settings) {}
  Connection(const Connection&) = delete;
  ~Connection() { Close(); }

  const Settings& settings() const { return settings_; }
  bool is_open() const { return connection_ != nullptr; }

  // Whether a pooler stands between this and the server.
  bool pooled() const { return pooled_; }
  // Whether it is time to look again for a host that takes writes, as none did at Open.
  bool should_reopen() const { return std::chrono::steady_clock::now() > reopen_at_; }

  absl::Status Open();
  void Close();

  // Later transactions look for tables in this schema alone. The name is quoted as SQL needs.
  void UseSchema(std::string quoted_name) { schema_ = std::move(quoted_name); }

  // Each of these is one round trip. A commit that succeeds is durable, on the synchronous standbys
  // too.

  // A whole transaction that writes nothing, and sees the database as of one moment.
  absl::Status Read(Statements statements);
  // A whole transaction, in which each statement sees all that was committed before it.
  absl::Status Write(Statements statements);
  // The two halves of such a transaction.
  absl::Status Begin(Statements statements);
  absl::Status Commit(Statements statements);
  // Sends the statements as they are.
  absl::Status Run(const Statements& statements);

  // The payloads of the notifications that have come, after waiting up to `timeout` for one.
  absl::StatusOr<std::vector<std::string>> AwaitNotifications(std::chrono::milliseconds timeout);

 private:
  bool ConnectTo(const char* session_kind);
  Statements AfterBegin(const char* begin, Statements statements) const;
  absl::Status Exchange(const Statements& statements);
  absl::Status Send(const Statement& statement);
  absl::Status ReceiveRows(const RowSink& sink);
  absl::Status AwaitResult();
  absl::StatusOr<bool> Poll(bool for_writing, std::chrono::milliseconds timeout);
  absl::Status Lost() const;

  const Settings& settings_;
  pg_conn* connection_ = nullptr;
  std::string schema_;
  bool pooled_ = false;
  std::chrono::steady_clock::time_point reopen_at_;
  bool standby_wait_cancelled_ = false;
};

}  // namespace mutuals::store::postgres
