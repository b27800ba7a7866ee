// A connection in PostgreSQL's logical replication mode. It takes one command at a time, and then
// carries a stream of messages each way. After a failure it is of no more use. Not thread-safe.
#pragma once

#include <memory>
#include <optional>

#include "server/pq/connection.h"

namespace mutuals::pq {

class ReplicationConnection : private Connection {
 public:
  explicit ReplicationConnection(SilenceCheck check_silence);

  absl::Status Connect(const std::string& url, Options options);
  // SQL or a replication command. Its rows are in text form.
  absl::Status Execute(const std::string& command, const RowSink& sink = {});

  // `command` is a START_REPLICATION.
  absl::Status StartStream(const std::string& command);
  // The next message, which lasts until the next call. Nothing if none comes within `timeout`.
  absl::StatusOr<std::optional<std::string_view>> Receive(std::chrono::milliseconds timeout);
  absl::Status Send(std::string_view message);

 private:
  std::unique_ptr<char, void (*)(void*)> message_;
};

}  // namespace mutuals::pq
