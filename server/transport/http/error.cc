#include "server/transport/http/error.h"

#include <nlohmann/json.hpp>

namespace mutuals::transport {
namespace {

struct ConnectCode {
  const char* name;
  unsigned http_status;
};

// In the order of gRPC's numbers. OK is no error, so it has no name.
constexpr ConnectCode kCodes[] = {
    {"unknown", 500},
    {"canceled", 499},
    {"unknown", 500},
    {"invalid_argument", 400},
    {"deadline_exceeded", 504},
    {"not_found", 404},
    {"already_exists", 409},
    {"permission_denied", 403},
    {"resource_exhausted", 429},
    {"failed_precondition", 400},
    {"aborted", 409},
    {"out_of_range", 400},
    {"unimplemented", 501},
    {"internal", 500},
    {"unavailable", 503},
    {"data_loss", 500},
    {"unauthenticated", 401},
};

}  // namespace

HttpReply ErrorReply(const absl::Status& error) {
  const auto [name, http_status] = kCodes[static_cast<size_t>(error.code())];
  const nlohmann::json body = {{"code", name}, {"message", MessageOf(error)}};
  return {http_status, kJsonType,
          body.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace),
          absl::IsUnauthenticated(error) ? "WWW-Authenticate: Bearer\r\n" : ""};
}

}  // namespace mutuals::transport
