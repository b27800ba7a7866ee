#include "server/api/changes.h"
#include "server/api/rpcs.h"

namespace mutuals::api {

absl::StatusOr<engine::Write> ToWrite(const v1::RemoveEdgesRequest& request) {
  return WriteOfEdges(request.edges(), graph::Change::Action::kUnlink);
}

}  // namespace mutuals::api
