// The store's connection, and its transactions. After a failure, the next Open finds whichever host
// is writable by then.
//
// Behind a pooler, each transaction may run in another session, which strangers use too. So every
// transaction makes its own settings, and nothing outlasts it.
//
// Not thread-safe.
#pragma once

#include <chrono>
#include <string>
#include <utility>

#include "server/pq/connection.h"
#include "server/store/postgres/settings.h"

namespace mutuals::store::postgres {

using pq::Into;
using pq::Row;
using pq::RowSink;
using pq::Statement;
using pq::Statements;
using pq::Text;

class Connection : public pq::Connection {
 public:
  // `settings` must outlive this.
  explicit Connection(const Settings& settings);

  const Settings& settings() const { return settings_; }

  // Whether a pooler stands between this and the server.
  bool pooled() const { return pooled_; }
  // Whether it is time to look again for a host that takes writes, as none did at Open.
  bool should_reopen() const { return std::chrono::steady_clock::now() > reopen_at_; }

  absl::Status Open();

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

 private:
  Statements AfterBegin(const char* begin, Statements statements) const;

  const Settings& settings_;
  std::string schema_;
  bool pooled_ = false;
  std::chrono::steady_clock::time_point reopen_at_;
};

}  // namespace mutuals::store::postgres
