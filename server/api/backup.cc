#include "server/engine/backup.h"

#include "server/api/rpcs.h"

namespace mutuals::api {

absl::Status Backup(Stream& stream) {
  constexpr size_t kBytesPerMessage = 1 << 20;
  v1::BackupRequest request;
  RETURN_IF_ERROR(stream.ReceiveRequest(request));
  ASSIGN_OR_RETURN(const engine::StatePtr state, stream.Pin({}));
  v1::BackupResponse reply;
  reply.set_revision(state->revision);
  return engine::WriteBackup(*state, [&](std::string_view bytes) {
    for (size_t start = 0; start < bytes.size(); start += kBytesPerMessage) {
      reply.mutable_data()->assign(bytes.substr(start, kBytesPerMessage));
      RETURN_IF_ERROR(stream.Send(reply));
    }
    return absl::OkStatus();
  });
}

}  // namespace mutuals::api
