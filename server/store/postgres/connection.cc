#include "server/store/postgres/connection.h"

#include <libpq-fe.h>

namespace mutuals::store::postgres {
namespace {

// A host that takes no writes may be an old primary, whose successor has yet to be promoted.
constexpr std::chrono::seconds kReadOnlyStay{2};

// These override the database's own defaults until the transaction ends, if it knows them. The last
// makes it drop a replica that is cut off.
constexpr const char* kConfigureTransaction = R"(
  SELECT count(set_config(name, value, true)) FROM (VALUES
    ('search_path', $1),
    ('synchronous_commit', 'on'),
    ('client_min_messages', 'warning'),
    ('statement_timeout', '0'),
    ('transaction_timeout', '0'),
    ('lock_timeout', $2::text),
    ('idle_in_transaction_session_timeout', $3::text),
    ('tcp_user_timeout', '30000')) AS settings (name, value)
  WHERE current_setting(name, true) IS NOT NULL)";

}  // namespace

Connection::Connection(const Settings& settings)
    : pq::Connection([&settings](std::chrono::milliseconds silent_for) {
        if (silent_for < settings.silence_limit) return absl::OkStatus();
        return Error(Code::kUnavailable, "PostgreSQL: no answer in {} ms",
                     settings.silence_limit.count());
      }),
      settings_(settings) {}

absl::Status Connection::Open() {
  reopen_at_ = std::chrono::steady_clock::time_point::max();
  if (!Connect(settings_.url, {{"target_session_attrs", "read-write"}}).ok()) {
    // A primary that has been made read-only, as for a full disk, can still be followed.
    RETURN_IF_ERROR(Connect(settings_.url, {{"target_session_attrs", "primary"}}));
    reopen_at_ = std::chrono::steady_clock::now() + kReadOnlyStay;
  }

  // A pooler makes up the process id that it gives its client.
  uint64_t process = 0;
  RETURN_IF_ERROR(Run({{"SELECT pg_backend_pid()::bigint", {}, Into(process)}}));
  pooled_ = std::cmp_not_equal(process, PQbackendPID(handle()));
  return absl::OkStatus();
}

absl::Status Connection::Read(Statements statements) {
  return Commit(
      AfterBegin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", std::move(statements)));
}

absl::Status Connection::Write(Statements statements) {
  statements.push_back({"COMMIT"});
  return Begin(std::move(statements));
}

absl::Status Connection::Begin(Statements statements) {
  return Run(AfterBegin("BEGIN ISOLATION LEVEL READ COMMITTED", std::move(statements)));
}

absl::Status Connection::Commit(Statements statements) {
  statements.push_back({"COMMIT"});
  return Run(statements);
}

Statements Connection::AfterBegin(const char* begin, Statements statements) const {
  const Statement configure = {kConfigureTransaction,
                               {Text{schema_}, static_cast<uint64_t>(settings_.lock_wait.count()),
                                static_cast<uint64_t>(settings_.append_stall_limit.count())}};
  statements.insert(statements.begin(), {{begin}, configure});
  return statements;
}

}  // namespace mutuals::store::postgres
