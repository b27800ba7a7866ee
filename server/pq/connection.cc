#include "server/pq/connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <memory>

#include <absl/strings/ascii.h>

namespace mutuals::pq {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

constexpr std::chrono::milliseconds kSilenceCheckInterval{100};
constexpr char kSqlStatePayload[] = "mutuals/sqlstate";

// The URL overrides these. A host that is down is given up in seconds, not the kernel's minutes.
constexpr std::pair<const char*, const char*> kDefaults[] = {
    {"fallback_application_name", "mutuals"},
    {"connect_timeout", "3"},
    {"keepalives_idle", "5"},
    {"keepalives_interval", "1"},
    {"tcp_user_timeout", "10000"},
};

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

// The keywords and the values that libpq's functions take.
struct Keywords {
  Keywords(const std::string& url, Connection::Options options) {
    options.insert(options.begin(), std::begin(kDefaults), std::end(kDefaults));
    options.insert(options.end(), {{"dbname", url.c_str()}, {nullptr, nullptr}});
    for (const auto& [name, value] : options) {
      names.push_back(name);
      values.push_back(value);
    }
  }

  std::vector<const char*> names;
  std::vector<const char*> values;
};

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

int Row::size() const { return PQnfields(result_); }

size_t Row::wire_bytes() const {
  size_t bytes = 7;
  for (int column = 0; column < size(); ++column) bytes += 4 + Bytes(column).size();
  return bytes;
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

std::string SqlState(const absl::Status& status) {
  return std::string(status.GetPayload(kSqlStatePayload).value_or(absl::Cord()));
}

bool Connection::IsUp(const std::string& url) {
  const Keywords keywords(url, {});
  return PQpingParams(keywords.names.data(), keywords.values.data(), /*expand_dbname=*/1) ==
         PQPING_OK;
}

absl::Status Connection::Connect(const std::string& url, const Options& options) {
  const Keywords keywords(url, options);
  Close();
  connection_ =
      PQconnectdbParams(keywords.names.data(), keywords.values.data(), /*expand_dbname=*/1);
  if (PQstatus(connection_) != CONNECTION_OK || PQsetnonblocking(connection_, 1) != 0) {
    const std::string cause = OneLine(PQerrorMessage(connection_));
    Close();
    return Error(Code::kUnavailable, "cannot connect to PostgreSQL: {}", cause);
  }
  standby_wait_cancelled_ = false;
  PQsetNoticeReceiver(connection_, NoteCancelledWait, &standby_wait_cancelled_);
  return absl::OkStatus();
}

void Connection::Close() {
  PQfinish(connection_);
  connection_ = nullptr;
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
  if (!PQenterPipelineMode(connection_)) return Lost();
  for (const Statement& statement : statements) RETURN_IF_ERROR(Send(statement));
  if (!PQpipelineSync(connection_)) return Lost();
  for (const Statement& statement : statements) {
    if (!statement.is_bounded) PQsetSingleRowMode(connection_);
    RETURN_IF_ERROR(ReceiveRows(statement.sink));
  }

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
  while (true) {
    RETURN_IF_ERROR(AwaitResult());
    const Result result(PQgetResult(connection_), PQclear);
    if (!result) return absl::OkStatus();
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind != PGRES_COMMAND_OK && kind != PGRES_SINGLE_TUPLE && kind != PGRES_TUPLES_OK) {
      return Failure(result.get());
    }
    for (int index = 0, rows = sink ? PQntuples(result.get()) : 0; index < rows; ++index) {
      RETURN_IF_ERROR(sink(Row(result.get(), index)));
    }
  }
}

absl::Status Connection::AwaitResult() {
  for (std::chrono::milliseconds silent_for{}; PQisBusy(connection_);) {
    const int unsent = PQflush(connection_);
    if (unsent < 0) return Lost();
    if (!PQisBusy(connection_)) break;  // Flushing reads too.
    ASSIGN_OR_RETURN(const bool ready, Poll(unsent > 0, kSilenceCheckInterval));
    silent_for = ready ? std::chrono::milliseconds() : silent_for + kSilenceCheckInterval;
    if (!ready) RETURN_IF_ERROR(check_silence_(silent_for));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Connection::Poll(bool for_writing, std::chrono::milliseconds timeout) {
  pollfd socket{PQsocket(connection_), static_cast<short>(for_writing ? POLLIN | POLLOUT : POLLIN)};
  if (socket.fd < 0) return Lost();
  const int ready = poll(&socket, 1, static_cast<int>(timeout.count()));
  if (!PQconsumeInput(connection_)) return Lost();
  return ready != 0;
}

absl::Status Connection::Failure(const PGresult* result) {
  // The rest of a server's error can quote stored rows. One from libpq itself has no fields.
  const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string_view sqlstate = Field(result, PG_DIAG_SQLSTATE);
  absl::Status status = Error(CodeOf(sqlstate), "PostgreSQL: {}",
                              OneLine(primary ? primary : PQresultErrorMessage(result)));
  status.SetPayload(kSqlStatePayload, absl::Cord(std::string(sqlstate)));
  return status;
}

absl::Status Connection::Lost() const {
  return Error(Code::kUnavailable, "PostgreSQL: {}", OneLine(PQerrorMessage(connection_)));
}

}  // namespace mutuals::pq
