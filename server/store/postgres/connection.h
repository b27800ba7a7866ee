// One libpq connection, which sends a batch of statements in a single round trip.
//
// Invariant: any failure closes the connection. The server then rolls back and frees its locks, so
// no caller has to clean up, and the next Open finds whichever host is writable by then.
//
// Not thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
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

  // The column must be a bigint. 0 if it is null.
  uint64_t Integer(int column) const;
  std::string_view Bytes(int column) const;

 private:
  const pg_result* result_;
  int index_;
};

using RowSink = std::function<absl::Status(const Row&)>;

// Stores the first column in `target`.
RowSink Into(uint64_t& target);

struct Statement {
  const char* sql;
  // Each is a bigint or a bytea.
  std::vector<std::variant<uint64_t, std::string_view>> parameters;
  // Gets the rows as they arrive, so a result of any size takes little memory.
  RowSink sink;
};

class Connection {
 public:
  // `settings` must outlive this.
  explicit Connection(const Settings& settings) : settings_(settings) {}
  Connection(const Connection&) = delete;
  ~Connection() { Close(); }

  const Settings& settings() const { return settings_; }
  bool is_open() const { return connection_ != nullptr; }

  absl::Status Open();
  void Close();

  // The statements form one transaction, unless they say otherwise. OK means that whatever they
  // committed is durable, on the synchronous standbys too.
  absl::Status Run(std::initializer_list<Statement> statements);

  // The payloads of the notifications that have come, after waiting up to `timeout` for one.
  absl::StatusOr<std::vector<std::string>> AwaitNotifications(std::chrono::milliseconds timeout);

 private:
  absl::Status Exchange(std::initializer_list<Statement> statements);
  absl::Status Send(const Statement& statement);
  absl::Status ReceiveRows(const RowSink& sink);
  absl::Status AwaitResult();
  absl::StatusOr<bool> Poll(bool for_writing, std::chrono::milliseconds timeout);
  absl::Status Lost() const;

  const Settings& settings_;
  pg_conn* connection_ = nullptr;
  bool standby_wait_cancelled_ = false;
};

}  // namespace mutuals::store::postgres
