#include "server/api/paging.h"
#include "server/api/rpcs.h"
#include "server/base/wall_clock.h"

namespace mutuals::api {

absl::Status Validate(const v1::ListLinksRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  RETURN_IF_ERROR(ToRelation(request.relation()).status());
  return ValidatePaging(request, min_revision);
}

absl::Status Answer(const v1::ListLinksRequest& request, Read& read, v1::ListLinksResponse& reply) {
  Page page;
  const bool of_group = request.incoming() && request.relation() == v1::RELATION_MEMBERSHIP;
  const graph::View& view = read.view();
  if (const auto node = of_group ? view.FindGroup(request.node()) : view.Find(request.node())) {
    const LinkList list = {
        *node, *ToRelation(request.relation()),
        request.incoming() ? graph::Direction::kIncoming : graph::Direction::kOutgoing};
    page =
        read.service.page_cache.PageOfLinks(read.state, list, RangeOf(request), read.worker.meter);
    for (size_t i = 0; list.relation == graph::Relation::kSnooze && i < page.entries.size(); ++i) {
      graph::Pair pair = {*node, page.entries[i].node};
      if (request.incoming()) std::swap(pair.first, pair.second);
      *reply.add_until() = ToTimestamp(view.snooze_times().Until(pair));
    }
  }
  FillPage(page, read.state, reply, *reply.mutable_nodes());
  return absl::OkStatus();
}

}  // namespace mutuals::api
