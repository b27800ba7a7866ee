#include "server/store/postgres/connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <memory>

#include <absl/strings/ascii.h>

namespace mutuals::store::postgres {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

// A host that takes no writes may be an old primary, whose successor has yet to be promoted.
constexpr std::chrono::seconds kReadOnlyStay{2};

// The URL overrides these. A host that is down is given up in seconds, not the kernel's minutes.
constexpr std::pair<const char*, const char*> kDefaults[] = {
    {"fallback_application_name", "mutuals"},
    {"connect_timeout", "3"},
    {"keepalives_idle", "5"},
    {"keepalives_interval", "1"},
    {"tcp_user_timeout", "10000"},
};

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

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

std::string_view Field(const PGresult* result, int code) {
  const char* value = PQresultErrorField(result, code);
  return value ? value : "";
}

std::string OneLine(const char* text) {
  std::string line = text;
  for (char& c : line) c = absl::ascii_isspace(c) ? ' ' : c;
  absl::RemoveExtraAsciiWhitespace(&line);
  return line;
}

Code CodeOf(std::string_view sqlstate) {
  if (sqlstate == "53100") return Code::kResourceExhausted;                // disk_full
  if (sqlstate == "XX001" || sqlstate == "XX002") return Code::kDataLoss;  // a corrupt page
  if (sqlstate == "42501") return Code::kPermissionDenied;
  // A missing table or schema.
  if (sqlstate.starts_with("42") || sqlstate.starts_with("3F")) return Code::kFailedPrecondition;
  return Code::kUnavailable;
}

absl::Status Failure(const PGresult* result) {
  // The rest of a server's error can quote stored rows. One from libpq itself has no fields.
  const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  return Error(CodeOf(Field(result, PG_DIAG_SQLSTATE)), "PostgreSQL: {}",
               OneLine(primary ? primary : PQresultErrorMessage(result)));
}

// A commit whose wait for a standby is cancelled reports success, with only a warning to tell.
void NoteCancelledWait(void* cancelled, const PGresult* notice) {
  if (Field(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN") {
    *static_cast<bool*>(cancelled) = true;
  }
}

}  // namespace

uint64_t Row::Integer(int column) const {
  uint64_t big_endian = 0;
  Bytes(column).copy(reinterpret_cast<char*>(&big_endian), sizeof(big_endian));
  return be64toh(big_endian);
}

std::string_view Row::Bytes(int column) const {
  return {PQgetvalue(result_, index_, column),
          static_cast<size_t>(PQgetlength(result_, index_, column))};
}

RowSink Into(uint64_t& target) {
  return [&target](const Row& row) {
    target = row.Integer(0);
    return absl::OkStatus();
  };
}

RowSink Into(std::string& target) {
  return [&target](const Row& row) {
    target = row.Bytes(0);
    return absl::OkStatus();
  };
}

absl::Status Connection::Open() {
  reopen_at_ = std::chrono::steady_clock::time_point::max();
  if (!ConnectTo("read-write")) {
    // A primary that has been made read-only, as for a full disk, can still be followed.
    if (!ConnectTo("primary")) {
      const std::string cause = OneLine(PQerrorMessage(connection_));
      Close();
      return Error(Code::kUnavailable, "cannot connect to PostgreSQL: {}", cause);
    }
    reopen_at_ = std::chrono::steady_clock::now() + kReadOnlyStay;
  }
  standby_wait_cancelled_ = false;
  PQsetNoticeReceiver(connection_, NoteCancelledWait, &standby_wait_cancelled_);

  // A pooler makes up the process id that it gives its client.
  uint64_t process = 0;
  RETURN_IF_ERROR(Run({{"SELECT pg_backend_pid()::bigint", {}, Into(process)}}));
  pooled_ = std::cmp_not_equal(process, PQbackendPID(connection_));
  return absl::OkStatus();
}

bool Connection::ConnectTo(const char* session_kind) {
  std::vector<const char*> keywords = {"target_session_attrs"};
  std::vector<const char*> values = {session_kind};
  for (const auto& [keyword, value] : kDefaults) {
    keywords.push_back(keyword);
    values.push_back(value);
  }
  keywords.insert(keywords.end(), {"dbname", nullptr});
  values.insert(values.end(), {settings_.url.c_str(), nullptr});

  Close();
  connection_ = PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1);
  return PQstatus(connection_) == CONNECTION_OK && PQsetnonblocking(connection_, 1) == 0 &&
         PQenterPipelineMode(connection_);
}

void Connection::Close() {
  PQfinish(connection_);
  connection_ = nullptr;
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

absl::Status Connection::Run(const Statements& statements) {
  if (!is_open()) return Error(Code::kUnavailable, "PostgreSQL: the connection was lost");
  absl::Status status = Exchange(statements);
  if (!status.ok()) Close();
  return status;
}

absl::StatusOr<std::vector<std::string>> Connection::AwaitNotifications(
    std::chrono::milliseconds timeout) {
  std::vector<std::string> payloads;
  const auto collect = [&] {
    while (PGnotify* notification = PQnotifies(connection_)) {
      payloads.emplace_back(notification->extra);
      PQfreemem(notification);
    }
  };
  collect();
  if (!payloads.empty()) return payloads;
  if (const auto polled = Poll(/*for_writing=*/false, timeout); !polled.ok()) {
    Close();
    return polled.status();
  }
  collect();
  return payloads;
}

absl::Status Connection::Exchange(const Statements& statements) {
  for (const Statement& statement : statements) RETURN_IF_ERROR(Send(statement));
  if (!PQpipelineSync(connection_)) return Lost();
  for (const Statement& statement : statements) RETURN_IF_ERROR(ReceiveRows(statement.sink));

  // A transaction that has no COMMIT of its own commits here.
  RETURN_IF_ERROR(AwaitResult());
  const Result end(PQgetResult(connection_), PQclear);
  if (PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) return Failure(end.get());
  if (standby_wait_cancelled_) {
    return Error(Code::kUnavailable, "PostgreSQL: no synchronous standby confirmed the commit");
  }
  return absl::OkStatus();
}

absl::Status Connection::Send(const Statement& statement) {
  const size_t count = statement.parameters.size();
  std::vector<uint64_t> integers(count);
  std::vector<Oid> types(count, kBigint);
  std::vector<const char*> values(count);
  std::vector<int> lengths(count, sizeof(uint64_t));
  const std::vector<int> formats(count, kBinary);
  for (size_t i = 0; i < count; ++i) {
    const auto& parameter = statement.parameters[i];
    if (const auto* integer = std::get_if<uint64_t>(&parameter)) {
      integers[i] = htobe64(*integer);
      values[i] = reinterpret_cast<const char*>(&integers[i]);
      continue;
    }
    const auto* text = std::get_if<Text>(&parameter);
    const std::string_view bytes = text ? text->value : std::get<std::string_view>(parameter);
    types[i] = text ? kText : kBytea;
    values[i] = bytes.empty() ? "" : bytes.data();  // A null pointer would send NULL.
    lengths[i] = static_cast<int>(bytes.size());
  }
  const bool sent =
      PQsendQueryParams(connection_, statement.sql, static_cast<int>(count), types.data(),
                        values.data(), lengths.data(), formats.data(), kBinary);
  return sent ? absl::OkStatus() : Lost();
}

absl::Status Connection::ReceiveRows(const RowSink& sink) {
  PQsetSingleRowMode(connection_);
  while (true) {
    RETURN_IF_ERROR(AwaitResult());
    const Result result(PQgetResult(connection_), PQclear);
    if (!result) return absl::OkStatus();
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind != PGRES_COMMAND_OK && kind != PGRES_SINGLE_TUPLE && kind != PGRES_TUPLES_OK) {
      return Failure(result.get());
    }
    for (int index = 0; sink && index < PQntuples(result.get()); ++index) {
      RETURN_IF_ERROR(sink(Row(result.get(), index)));
    }
  }
}

// Sends and receives until PQgetResult would not block.
absl::Status Connection::AwaitResult() {
  while (PQisBusy(connection_)) {
    const int unsent = PQflush(connection_);
    if (unsent < 0) return Lost();
    if (!PQisBusy(connection_)) break;  // Flushing reads too.
    ASSIGN_OR_RETURN(const bool ready, Poll(unsent > 0, settings_.silence_limit));
    if (!ready) {
      return Error(Code::kUnavailable, "PostgreSQL: no answer in {} ms",
                   settings_.silence_limit.count());
    }
  }
  return absl::OkStatus();
}

// Waits for the socket and reads what has come. False after `timeout`.
absl::StatusOr<bool> Connection::Poll(bool for_writing, std::chrono::milliseconds timeout) {
  pollfd socket{PQsocket(connection_), static_cast<short>(for_writing ? POLLIN | POLLOUT : POLLIN)};
  if (socket.fd < 0) return Lost();
  const int ready = poll(&socket, 1, static_cast<int>(timeout.count()));
  if (!PQconsumeInput(connection_)) return Lost();
  return ready != 0;
}

absl::Status Connection::Lost() const {
  return Error(Code::kUnavailable, "PostgreSQL: {}", OneLine(PQerrorMessage(connection_)));
}

}  // namespace mutuals::store::postgres
