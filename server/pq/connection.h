// One libpq connection, which sends a batch of statements in a single round trip.
//
// Invariant: any failure closes the connection. The server then rolls back and frees its locks, so
// no caller has to clean up.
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

struct pg_conn;
struct pg_result;

namespace mutuals::pq {

// A row of a result. It and its bytes last until the sink that was given it returns.
class Row {
 public:
  Row(const pg_result* result, int index) : result_(result), index_(index) {}

  // The column must be a bigint, or bytes of which the first eight count. 0 if it is null.
  uint64_t Integer(int column) const;
  // Empty if it is null.
  std::string_view Bytes(int column) const;
  // False if it is null.
  bool Boolean(int column) const { return Bytes(column) == "\1"; }
  // How many columns it has.
  int size() const;
  // What it took to send.
  size_t wire_bytes() const;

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

// Each is a bigint, a bytea or a text.
using Parameters = std::vector<std::variant<uint64_t, std::string_view, Text>>;

struct Statement {
  const char* sql;
  Parameters parameters;
  // Gets the rows as they arrive, so a result of any size takes little memory.
  RowSink sink;
  // Says that the result is small enough to be gathered first, which takes less time for each row.
  bool is_bounded = false;
};

using Statements = std::vector<Statement>;

// The five characters by which the server named an error, or else nothing.
std::string SqlState(const absl::Status& status);
inline constexpr char kDuplicateObject[] = "42710";
inline constexpr char kLockNotAvailable[] = "55P03";

class Connection {
 public:
  // libpq's options, which a URL overrides.
  using Options = std::vector<std::pair<const char*, const char*>>;
  // Is called ten times a second while the server is silent. Its error ends the call.
  using SilenceCheck = std::function<absl::Status(std::chrono::milliseconds silent_for)>;

  explicit Connection(SilenceCheck check_silence) : check_silence_(std::move(check_silence)) {}
  Connection(const Connection&) = delete;
  ~Connection() { Close(); }

  // Whether a server at `url` takes connections, though perhaps not this user's.
  static bool IsUp(const std::string& url);

  absl::Status Connect(const std::string& url, const Options& options);
  void Close();
  bool is_open() const { return connection_ != nullptr; }

  // Sends the statements as they are.
  absl::Status Run(const Statements& statements);

  // The payloads of the notifications that have come, after waiting up to `timeout` for one.
  absl::StatusOr<std::vector<std::string>> AwaitNotifications(std::chrono::milliseconds timeout);

 protected:
  pg_conn* handle() const { return connection_; }

  // Sends and receives until PQgetResult would not block.
  absl::Status AwaitResult();
  // Waits for the socket and reads what has come. False after `timeout`.
  absl::StatusOr<bool> Poll(bool for_writing, std::chrono::milliseconds timeout);
  // Takes the results of one statement.
  absl::Status ReceiveRows(const RowSink& sink);
  static absl::Status Failure(const pg_result* result);
  absl::Status Lost() const;

 private:
  absl::Status Exchange(const Statements& statements);
  absl::Status Send(const Statement& statement);

  SilenceCheck check_silence_;
  pg_conn* connection_ = nullptr;
  bool standby_wait_cancelled_ = false;
};

}  // namespace mutuals::pq
