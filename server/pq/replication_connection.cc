#include "server/pq/replication_connection.h"

#include <libpq-fe.h>

namespace mutuals::pq {

ReplicationConnection::ReplicationConnection(SilenceCheck check_silence)
    : Connection(std::move(check_silence)), message_(nullptr, PQfreemem) {}

absl::Status ReplicationConnection::Connect(const std::string& url, Options options) {
  options.emplace_back("replication", "database");
  return Connection::Connect(url, options);
}

absl::Status ReplicationConnection::Execute(const std::string& command, const RowSink& sink) {
  return PQsendQuery(handle(), command.c_str()) ? ReceiveRows(sink) : Lost();
}

absl::Status ReplicationConnection::StartStream(const std::string& command) {
  if (!PQsendQuery(handle(), command.c_str())) return Lost();
  RETURN_IF_ERROR(AwaitResult());
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(handle()), PQclear);
  return PQresultStatus(result.get()) == PGRES_COPY_BOTH ? absl::OkStatus() : Failure(result.get());
}

absl::StatusOr<std::optional<std::string_view>> ReplicationConnection::Receive(
    std::chrono::milliseconds timeout) {
  while (true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(handle(), &bytes, /*async=*/1);
    message_.reset(bytes);
    if (size > 0) return std::optional(std::string_view(bytes, size));
    if (size == -1) {
      RETURN_IF_ERROR(ReceiveRows({}));
      return absl::UnavailableError("PostgreSQL ended the replication stream");
    }
    if (size < 0 || PQflush(handle()) < 0) return Lost();
    ASSIGN_OR_RETURN(const bool ready, Poll(/*for_writing=*/false, timeout));
    if (!ready) return std::optional<std::string_view>();
  }
}

absl::Status ReplicationConnection::Send(std::string_view message) {
  const bool sent = PQputCopyData(handle(), message.data(), static_cast<int>(message.size())) == 1;
  return sent && PQflush(handle()) >= 0 ? absl::OkStatus() : Lost();
}

}  // namespace mutuals::pq
