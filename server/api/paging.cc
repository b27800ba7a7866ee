#include "server/api/paging.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

namespace mutuals::api {

absl::StatusOr<Cursor> ParsePageToken(const std::string& token) {
  Cursor cursor;
  if (token.empty()) return cursor;
  const size_t dot = token.find('.');
  if (dot == std::string::npos || !absl::SimpleAtoi(token.substr(0, dot), &cursor.degree) ||
      !absl::WebSafeBase64Unescape(token.substr(dot + 1), &cursor.id) || cursor.id.empty()) {
    return Invalid("page_token is not the next_page_token of an earlier page");
  }
  return cursor;
}

std::string ToPageToken(const Cursor& cursor) {
  return fmt::format("{}.{}", cursor.degree, absl::WebSafeBase64Escape(cursor.id));
}

}  // namespace mutuals::api
