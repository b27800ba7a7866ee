// The fields that ListLinks and ListMutuals share.
//
// A page token names the last node of the page before, so it holds on any replica and across
// writes.
#pragma once

#include <string>

#include "server/api/page_cache.h"
#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::api {

absl::StatusOr<Cursor> ParsePageToken(const std::string& token);
std::string ToPageToken(const Cursor& cursor);

template <typename Request>
absl::Status ValidatePaging(const Request& request, engine::MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckAtMost("page_size", request.page_size(), limits::kPageSize));
  RETURN_IF_ERROR(ParsePageToken(request.page_token()).status());
  return min_revision.RaiseTo(request.min_revision());
}

// `request` is valid.
template <typename Request>
PageRange RangeOf(const Request& request) {
  return {*ParsePageToken(request.page_token()),
          request.page_size() == 0 ? limits::kDefaultPageSize : request.page_size()};
}

// `ids` is the list in `reply`.
template <typename Reply, typename Ids>
void FillPage(const Page& page, const engine::State& state, Reply& reply, Ids& ids) {
  reply.set_total_count(page.total);
  reply.set_revision(state.revision);
  for (const ListEntry entry : page.entries) ids.Add()->assign(state.view->Id(entry.node));
  if (page.more)
    reply.set_next_page_token(ToPageToken({page.entries.back().degree, *ids.rbegin()}));
}

}  // namespace mutuals::api
