// One SQLite connection, with cached statements and errors as the store reports them.
//
// Not thread-safe.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "server/base/status.h"

struct sqlite3;
struct sqlite3_stmt;

namespace mutuals::store::sqlite {

absl::Status DamagedDatabaseError(std::string_view cause);

// A row of a result. It and its bytes last until the sink that was given it returns.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  uint64_t Integer(int column) const;
  std::string_view Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  using Parameters = std::initializer_list<std::variant<uint64_t, std::string_view>>;
  using RowSink = std::function<absl::Status(const Row&)>;

  // The file must exist. It is locked against other connections from its first use.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& path);
  ~Database();

  // Runs any number of statements, and caches none.
  absl::Status Script(const std::string& sql);
  absl::Status Run(std::string_view sql, Parameters parameters = {}, const RowSink& sink = nullptr);
  // The first column of the last row, or 0 if it is null or there is no row.
  absl::StatusOr<uint64_t> Integer(std::string_view sql, Parameters parameters = {});

  // Commits what `body` does, or else rolls it back.
  absl::Status Transact(const std::function<absl::Status()>& body);

  // A commit whose sync failed is gone for this connection, yet may be whole in the WAL, where
  // recovery would find it. Once this succeeds, no such commit can come back.
  absl::Status EraseFailedCommit();

  // Moves the WAL's content into the main file, and empties the WAL.
  absl::Status Checkpoint();

  // Until this is called, closing leaves the files as they are, so that a damaged WAL is kept.
  void CheckpointOnClose();

 private:
  Database() = default;

  absl::Status Check(int result) const;
  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql);

  sqlite3* connection_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
  bool commit_in_doubt_ = false;
};

}  // namespace mutuals::store::sqlite
