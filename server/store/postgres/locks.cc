#include "server/store/postgres/locks.h"

namespace mutuals::store::postgres {
namespace {

// The first key of every advisory lock: "MUTL". The second is 0 for creation, and the OID of a
// table for snapshots, so that graphs in different schemas do not hold each other up.
constexpr uint64_t kLockClass = 0x4d55544c;

// One that waits for a standby or a disk is not at fault, and is left alone.
constexpr const char* kTerminateStalled = R"(
  SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE granted AND database = datid AND datname = current_database() AND usename = current_user
    AND wait_event_type = 'Client' AND state_change < now() - $2 * interval '1 ms'
    AND (relation = 'mutuals_tip'::regclass AND mode = 'RowShareLock'
         OR classid = $1 AND objid = 'mutuals_snapshot'::regclass AND state <> 'idle'))";

}  // namespace

Statement LockCreation() { return {"SELECT pg_advisory_xact_lock($1::int, 0)", {kLockClass}}; }

Statement LockSnapshots() {
  return {"SELECT pg_advisory_xact_lock($1::int, 'mutuals_snapshot'::regclass::int)", {kLockClass}};
}

absl::Status DisconnectStalledHolders(Connection& connection) {
  const uint64_t limit_ms = connection.settings().append_stall_limit.count();
  return connection.Read({{kTerminateStalled, {kLockClass, limit_ms}}});
}

}  // namespace mutuals::store::postgres
