#include "server/api/changes.h"
#include "server/api/rpcs.h"

namespace mutuals::api {

absl::StatusOr<engine::Write> ToWrite(const v1::AddEdgesRequest& request) {
  return WriteOfEdges(request.edges(), graph::Change::Action::kLink);
}

}  // namespace mutuals::api
