// Reads a list that the server hands out in pages.
#pragma once

#include <algorithm>
#include <string>

#include "server/base/limits.h"
#include "server/client/client.h"

namespace mutuals::client {

// The accessor of the list in a reply.
template <typename Response>
using IdList = const google::protobuf::RepeatedPtrField<std::string>& (Response::*)() const;

// Up to `limit` ids from the request's page token on, merged into one reply.
template <typename Request, typename Response>
absl::StatusOr<Response> ReadPages(const Client& client, UnaryMethod<Request, Response> method,
                                   Request request, IdList<Response> ids, size_t limit) {
  Response merged;
  do {
    request.set_page_size(std::min<size_t>(limit, limits::kPageSize));
    ASSIGN_OR_RETURN(const Response page, client.Call(method, request));
    limit -= (page.*ids)().size();
    merged.MergeFrom(page);
    merged.set_next_page_token(page.next_page_token());
    request.set_page_token(page.next_page_token());
  } while (limit > 0 && !merged.next_page_token().empty());
  return merged;
}

}  // namespace mutuals::client
