#include "server/sync/change_stream.h"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "server/sync/database.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

constexpr auto kStopCheckInterval = 100ms;
constexpr auto kAcknowledgeInterval = 1s;

// The timeouts free the slot while it waits to be made, and if sync hangs before the stream starts
// or after.
const std::string kConfigure = fmt::format(R"(
  SELECT {}, count(set_config(name, value, false)) FROM (VALUES
    ('client_encoding', {}),
    ('idle_session_timeout', '15s'),
    ('wal_sender_timeout', '15s'),
    ('statement_timeout', '0'),
    ('lock_timeout', '5s'),
    ('transaction_timeout', '0')) AS settings (name, value)
  WHERE current_setting(name, true) IS NOT NULL)",
                                           kServerId, kClientEncoding);

absl::Status WithPoolerAdvice(const absl::Status& status) {
  if (!absl::IsFailedPrecondition(status)) return status;
  return Error(status.code(),
               "cannot replicate; if `database` names a pooler such as PgBouncer, name PostgreSQL "
               "itself. The cause: {}",
               MessageOf(status));
}

}  // namespace

ChangeStream::ChangeStream(metrics::Counter& skipped_rows)
    : connection_([](auto /*silent_for*/) { return absl::OkStatus(); }), decoder_(skipped_rows) {}

absl::Status ChangeStream::Start(const std::shared_ptr<const Schema>& schema) {
  const Config& config = *schema->config;
  absl::Status taken =
      Error(Code::kAlreadyExists, "standing by while another sync has the slot {}", config.name);
  if (schema->is_slot_taken) return taken;
  RETURN_IF_ERROR(WithPoolerAdvice(ConnectOrExplain(config.database, [&] {
    return connection_.Connect(config.database, {{"target_session_attrs", "primary"}});
  })));
  RETURN_IF_ERROR(connection_.Execute(kConfigure, pq::Into(server_id_)));
  RETURN_IF_ERROR(SetSchema(schema));

  const absl::Status created = connection_.Execute(fmt::format(
      R"(CREATE_REPLICATION_SLOT "{}" TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT)", config.name));
  if (pq::SqlState(created) == pq::kDuplicateObject) return taken;
  if (pq::SqlState(created) == pq::kLockNotAvailable) {
    return absl::OutOfRangeError(
        "cannot follow until a long write transaction ends; reconciling meanwhile");
  }
  RETURN_IF_ERROR(WithPoolerAdvice(created));
  RETURN_IF_ERROR(connection_.StartStream(fmt::format(
      R"(START_REPLICATION SLOT "{0}" LOGICAL 0/0 (proto_version '1', publication_names '"{0}"'))",
      config.name)));

  thread_ = std::jthread([this](const std::stop_token& stop) {
    absl::Status status = Run(stop);
    const MutexLock lock(mutex_);
    failure_ = std::move(status);
    advanced_.Signal();
  });
  return absl::OkStatus();
}

absl::Status ChangeStream::SetSchema(std::shared_ptr<const Schema> schema) {
  if (schema->server_id != server_id_) {
    return absl::UnavailableError("the database has restarted or failed over");
  }
  const MutexLock lock(mutex_);
  decoder_.SetSchema(std::move(schema));
  return absl::OkStatus();
}

absl::StatusOr<bool> ChangeStream::AwaitKeys(Clock::duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const MutexLock lock(mutex_);
  while (!has_keys_ && failure_.ok() && advanced_.WaitUntil(mutex_, deadline)) {
  }
  RETURN_IF_ERROR(failure_);
  return has_keys_;
}

absl::StatusOr<bool> ChangeStream::AwaitPosition(uint64_t position, Clock::duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const MutexLock lock(mutex_);
  while (position_ < position && failure_.ok() && advanced_.WaitUntil(mutex_, deadline)) {
  }
  RETURN_IF_ERROR(failure_);
  return position_ >= position;
}

uint64_t ChangeStream::key_count() {
  const MutexLock lock(mutex_);
  return keys_.size();
}

Spool ChangeStream::TakeKeys() {
  const MutexLock lock(mutex_);
  has_keys_ = false;
  return std::exchange(keys_, {});
}

absl::Status ChangeStream::Run(const std::stop_token& stop) {
  for (Clock::time_point acknowledge_at; !stop.stop_requested();) {
    ASSIGN_OR_RETURN(const auto message, connection_.Receive(kStopCheckInterval));
    ASSIGN_OR_RETURN(const bool is_asked, message ? Handle(*message) : false);
    if (!is_asked && Clock::now() < acknowledge_at) continue;
    RETURN_IF_ERROR(Acknowledge());
    acknowledge_at = Clock::now() + kAcknowledgeInterval;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> ChangeStream::Handle(std::string_view bytes) {
  WireReader message(bytes);
  std::optional<uint64_t> reached;
  bool is_asked = false;
  const MutexLock lock(mutex_);
  if (message.Read<char>() == 'k') {  // A keepalive, which is how other tables' writes move us on.
    reached = message.Read<uint64_t>();
    message.Bytes(8);
    is_asked = message.Read<char>() != 0;
  } else {
    message.Bytes(24);  // Two places in the log, and a time.
    ASSIGN_OR_RETURN(reached, decoder_.Decode(message, keys_));
    has_keys_ |= reached && !keys_.empty();
  }
  if (!message.ok()) return absl::UnavailableError("PostgreSQL sent a malformed message");
  if (reached) {
    position_ = std::max(position_, *reached);
    advanced_.Signal();
  }
  return is_asked;
}

// The places written, flushed and applied, then a time and a request for an answer, both left 0.
absl::Status ChangeStream::Acknowledge() {
  std::array<char, 1 + 4 * 8 + 1> message = {'r'};
  {
    const MutexLock lock(mutex_);
    const uint64_t position = htobe64(position_);
    for (size_t i = 0; i < 3; ++i) std::memcpy(&message[1 + 8 * i], &position, 8);
  }
  return connection_.Send({message.data(), message.size()});
}

}  // namespace mutuals::sync
